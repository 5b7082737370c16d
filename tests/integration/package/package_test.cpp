// dcpsink, imfsink and compositionsrc. The argument selects a group of tests.
#include "tests/integration/package/package_support.h"

namespace j2k::test {

void add_tests(TCase* tests, Arguments arguments) {
  const std::map<std::string, void (*)(TCase*)> groups = {{"source", add_source_tests},
                                                          {"sink", add_sink_tests},
                                                          {"clairmeta", add_clairmeta_tests},
                                                          {"ffmpeg", add_ffmpeg_tests}};
  if (arguments.size() != 1 || !groups.contains(arguments[0])) g_error("usage: package_test GROUP");
  require_elements("videotestsrc audiotestsrc rawaudioparse multifilesrc playbin3");
  enter_temporary_directory();
  groups.at(arguments[0])(tests);
}

}  // namespace j2k::test
