// A Device with a limit on the memory that is allocated through it.
#pragma once

#include <memory>

#include "codec/runtime/device.h"

namespace j2k {

// An allocation that would exceed `max_bytes` throws Error with ErrorCode::out_of_device_memory, so codecs run with as
// many frames in flight as fit. Pinned host memory does not count. A limit of 0 returns `device` itself.
std::shared_ptr<Device> limit_device_memory(std::shared_ptr<Device> device, uint64_t max_bytes);

}  // namespace j2k
