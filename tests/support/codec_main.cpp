// Runs the registered tests on the CPU backend, or on the GPU if the first argument is `--cuda`.
#include <glib.h>

#include <map>
#include <print>
#include <string>
#include <string_view>

#include "cuda/cuda_device.h"
#include "tests/support/backend.h"
#include "tests/support/poisoned_device.h"

namespace j2k::test {
namespace {

std::map<std::string, void (*)()>& get_test_cases() {
  static std::map<std::string, void (*)()> test_cases;
  return test_cases;
}

}  // namespace

TestCase::TestCase(const char* path, void (*body)()) { get_test_cases().emplace(path, body); }

}  // namespace j2k::test

int main(int argc, char** argv) {
  using namespace j2k;
  const bool use_cuda = argc > 1 && std::string_view(argv[1]) == "--cuda";
  try {
    test::get_test_device() = use_cuda ? make_cuda_device(0) : test::make_poisoned_cpu_device(0xFF);
  } catch (const Error& error) {
    std::println("1..0 # SKIP {}", error.what());
    return 0;
  }
  g_test_init(&argc, &argv, nullptr);
  for (const auto& [path, body] : test::get_test_cases()) g_test_add_func(path.c_str(), body);
  const int status = g_test_run();
  test::get_test_device().reset();
  return status;
}
