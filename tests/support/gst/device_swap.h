// For tests that link the plugin statically. The linker's --wrap option redirects the plugin's calls of make_cpu_device
// to make_test_device.
#pragma once

#include <memory>

#include "codec/runtime/device.h"

namespace j2k::test {

std::shared_ptr<Device> make_real_device() asm("__real__ZN3j2k15make_cpu_deviceEv");
// Each test program defines this function.
std::shared_ptr<Device> make_test_device() asm("__wrap__ZN3j2k15make_cpu_deviceEv");

}  // namespace j2k::test
