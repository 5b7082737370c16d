// Streams from other encoders, in the directory that CUDAJ2K_VECTORS names. Skipped if it is unset.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/support/gst/element_harness.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

const char* get_vector_directory() { return g_getenv("CUDAJ2K_VECTORS"); }

struct VectorCase {
  std::string file;
  int reduce = 0;
  bool has_over_four_components = false;
};

// The manifest is a JSON list. In each case, the key "file" precedes "reduce" and "total_components".
std::vector<VectorCase> read_manifest() {
  std::ifstream manifest(std::filesystem::path(get_vector_directory()) / "manifest.json");
  std::vector<VectorCase> cases;
  for (std::string token; std::getline(manifest, token, '"');) {
    if (token == "file") {
      for (int quote_index = 0; quote_index < 2; ++quote_index) std::getline(manifest, token, '"');
      cases.push_back({token});
    } else if (token == "reduce") {
      manifest.ignore(1) >> cases.back().reduce;
    } else if (token == "total_components") {
      cases.back().has_over_four_components = true;
    }
  }
  return cases;
}

std::string get_vector_path(const std::string& file) { return std::filesystem::path(get_vector_directory()) / file; }

PipelineResult play_file(const std::string& file, int reduce = 0) {
  return play_pipeline("filesrc location=\"" + get_vector_path(file) +
                       "\" ! cudaj2kdec strict=true reduce=" + std::to_string(reduce));
}

GST_START_TEST(every_case_of_up_to_four_components_plays) {
  const std::vector<VectorCase> cases = read_manifest();
  fail_if(cases.empty());
  for (const auto& [file, reduce, has_over_four_components] : cases) {
    const PipelineResult result = play_file(file, reduce);
    if (has_over_four_components) {
      expect_substring(result.error, "components; raw video supports at most 4");
    } else {
      fail_unless(result.frames.size() == 1 && result.error.empty(), "%s: %zu frames. %s", file.c_str(),
                  result.frames.size(), result.error.c_str());
    }
  }
}
GST_END_TEST

GST_START_TEST(palettes_channel_orders_and_sycc_agree_with_openjpeg) {
  const std::pair<const char*, const char*> cases[] = {
      {"file9", "format=RGB, colorimetry=sRGB"},
      {"file2", "format=Y444, colorimetry=1:4:7:1"},
      {"basn6a08", "format=RGBA, colorimetry=sRGB"},
      {"file3", "format=I420, colorimetry=1:4:7:1"},
      {"issue411-ycc420", "format=I420, colorimetry=1:4:7:1"},
      {"issue411-ycc444", "format=Y444, colorimetry=1:4:7:1"},
  };
  for (const auto& [name, caps] : cases) {
    const std::string file = std::string("jp2-file/") + name + ".jp2";
    const PipelineResult result = play_file(file);
    fail_unless_equals_int(result.frames.size(), 1);
    // The two issue411 files use the 9/7 wavelet, which decoders may round differently.
    const int tolerance = g_str_has_prefix(name, "issue411") ? 1 : 0;
    const auto is_within_tolerance = [&](const std::vector<int>& actual, const std::vector<int>& expected) {
      return std::ranges::equal(actual, expected, [&](int a, int b) { return std::abs(a - b) <= tolerance; });
    };
    fail_unless(std::ranges::equal(result.frames[0], decode_file_with_openjpeg(get_vector_path(file)).samples,
                                   is_within_tolerance),
                "%s differs", name);
    expect_fields(result.caps, (std::string("video/x-raw, ") + caps).c_str());
  }
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  if (!get_vector_directory()) skip_program("CUDAJ2K_VECTORS is not set");
  tcase_add_test(tests, every_case_of_up_to_four_components_plays);
  tcase_add_test(tests, palettes_channel_orders_and_sycc_agree_with_openjpeg);
}

}  // namespace j2k::test
