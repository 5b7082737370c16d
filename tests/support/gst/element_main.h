// The `main` of every gst-check program. It runs the tests in one process, because a CUDA context is unusable after a
// fork, and exits at the first failure.
#pragma once

#include <gst/check/gstcheck.h>
#undef fail  // This macro conflicts with std::ios::fail.

#include <span>
#include <string>

namespace j2k::test {

using Arguments = std::span<char* const>;

// Each program defines this function. It is called after GStreamer is initialised.
void add_tests(TCase* tests, Arguments arguments);

// Prints `reason` and exits with the code of a skipped test.
[[noreturn]] void skip_program(const std::string& reason);

}  // namespace j2k::test
