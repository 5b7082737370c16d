// Host buffers for finished codestreams.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "codec/runtime/device.h"
#include "codec/runtime/int_math.h"

namespace j2k {

// Buffers are pinned and reused, up to `max_buffer_count` buffers and 1 GiB. Beyond these limits the pool returns
// pageable memory, so it never blocks.
class CodestreamPool : public std::enable_shared_from_this<CodestreamPool> {
 public:
  CodestreamPool(std::shared_ptr<Device> device, size_t max_buffer_count, size_t headroom_bytes = 0)
      : device_(std::move(device)),
        max_buffer_count_(max_buffer_count),
        headroom_bytes_(round_up(headroom_bytes, kAlignment)) {}

  // At least `headroom_bytes` before the result belong to the buffer too.
  Allocation acquire_buffer(size_t bytes);

 private:
  static constexpr size_t kAlignment = 256;

  Allocation allocate_buffers(size_t capacity);
  Allocation acquire_pinned(size_t capacity);

  std::shared_ptr<Device> device_;
  size_t max_buffer_count_, headroom_bytes_;
  std::mutex mutex_;
  std::multimap<size_t, Allocation> idle_buffers_;  // The key is the capacity.
  size_t buffer_count_ = 0, total_bytes_ = 0;       // Both include the pinned buffers that are in use.
};

}  // namespace j2k
