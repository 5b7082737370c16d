#include "tests/support/gst/element_main.h"

#include <cstdio>
#include <cstdlib>
#include <print>

// Defined only in the programs that link the plugin statically.
extern "C" [[gnu::weak]] void gst_plugin_cudaj2k_register();

namespace j2k::test {
namespace {

SRunner* runner = nullptr;

// A failed assertion leaves its test by longjmp with threads still running, and GStreamer would wait for them at exit.
void exit_if_failed() {
  if (srunner_ntests_failed(runner) == 0) return;
  srunner_print(runner, CK_NORMAL);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

void skip_program(const std::string& reason) {
  constexpr int kSkipExitCode = 77;  // Meson reports this exit code as a skipped test.
  std::println("skipped: {}", reason);
  std::exit(kSkipExitCode);
}

}  // namespace j2k::test

int main(int argc, char** argv) {
  using namespace j2k::test;
  gst_check_init(&argc, &argv);
  if (gst_plugin_cudaj2k_register) gst_plugin_cudaj2k_register();
  Suite* suite = suite_create(g_get_prgname());
  TCase* tests = tcase_create("all");
  suite_add_tcase(suite, tests);
  tcase_add_checked_fixture(tests, exit_if_failed, nullptr);
  add_tests(tests, Arguments(argv + 1, argc - 1));

  runner = srunner_create(suite);
  srunner_set_fork_status(runner, CK_NOFORK);
  srunner_run_all(runner, CK_SILENT);
  exit_if_failed();
  srunner_print(runner, CK_NORMAL);
  srunner_free(runner);
}
