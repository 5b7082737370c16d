#include "codec/runtime/codestream_pool.h"

#include <algorithm>
#include <bit>

namespace j2k {
namespace {

constexpr size_t kMaxPinnedBytes = size_t{1} << 30;

}  // namespace

Allocation CodestreamPool::acquire_buffer(size_t bytes) {
  bytes += headroom_bytes_;
  if (Allocation pinned = acquire_pinned(std::bit_ceil(std::max<size_t>(bytes, 65536))))
    return {pinned, pinned.get() + headroom_bytes_};
  const auto memory = std::make_shared_for_overwrite<uint8_t[]>(bytes);
  return {memory, memory.get() + headroom_bytes_};
}

// Pinning stalls every stream of the process, so small buffers are pinned several at a time. All but the returned one
// become idle.
Allocation CodestreamPool::allocate_buffers(size_t capacity) {
  constexpr size_t kMaxSlabBuffers = 4, kMaxSlabBytes = size_t{4} << 20;
  const size_t count = std::min({std::max<size_t>(kMaxSlabBytes / capacity, 1), kMaxSlabBuffers,
                                 max_buffer_count_ - buffer_count_, (kMaxPinnedBytes - total_bytes_) / capacity});
  Allocation slab = device_->allocate_pinned(count * capacity);
  for (size_t index = 1; index < count; ++index)
    idle_buffers_.emplace(capacity, Allocation(slab, slab.get() + index * capacity));
  buffer_count_ += count;
  total_bytes_ += count * capacity;
  return slab;
}

Allocation CodestreamPool::acquire_pinned(size_t capacity) {
  const std::scoped_lock lock(mutex_);
  Allocation memory;
  if (const auto idle_entry = idle_buffers_.lower_bound(capacity); idle_entry != idle_buffers_.end()) {
    capacity = idle_entry->first;
    memory = std::move(idle_buffers_.extract(idle_entry).mapped());
  } else {
    const auto is_full = [&] {
      return buffer_count_ == max_buffer_count_ || total_bytes_ + capacity > kMaxPinnedBytes;
    };
    for (; is_full() && !idle_buffers_.empty(); idle_buffers_.erase(idle_buffers_.begin())) {
      --buffer_count_;
      total_bytes_ -= idle_buffers_.begin()->first;
    }
    if (is_full()) return nullptr;
    memory = allocate_buffers(capacity);
  }
  return {memory.get(), [pool = weak_from_this(), capacity, memory](uint8_t*) {
            if (const auto live_pool = pool.lock()) {
              const std::scoped_lock pool_lock(live_pool->mutex_);
              live_pool->idle_buffers_.emplace(capacity, memory);
            }
          }};
}

}  // namespace j2k
