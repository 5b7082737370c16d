// The Device that runs kernels on host threads.
#pragma once

#include <memory>

#include "codec/runtime/device.h"

namespace j2k {

std::shared_ptr<Device> make_cpu_device();

}  // namespace j2k
