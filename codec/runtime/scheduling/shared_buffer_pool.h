// Scratch buffers that the workers of one codec use in turn.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "codec/runtime/device.h"
#include "codec/runtime/int_math.h"

namespace j2k {

// A device buffer that holds no data between two calls of `enqueue_exclusive`. Events order the streams that use it, so
// a thread waits only while another one enqueues its work.
class SharedBuffer {
 public:
  SharedBuffer(Device& device, size_t size) : memory_(device.allocate(size)), size_(size) {}

  u8* get_data() const { return memory_.get(); }
  size_t get_size() const { return size_; }

  // The work that `enqueue` adds to `stream` runs after that of all earlier calls.
  template <class Enqueue>
  void enqueue_exclusive(Stream& stream, Enqueue enqueue) {
    const std::scoped_lock lock(mutex_);
    if (last_use_) stream.wait_for_event(last_use_);
    try {
      enqueue();
      last_use_ = stream.record_event();
    } catch (...) {
      stream.synchronize(false);  // No event covers the work that was enqueued before the error.
      throw;
    }
  }

 private:
  Allocation memory_;
  size_t size_;
  std::mutex mutex_;
  StreamEvent last_use_;
};

// Any thread may use it.
class SharedBufferPool {
 public:
  SharedBufferPool(Device& device, size_t max_buffer_count) : device_(device), max_buffer_count_(max_buffer_count) {}

  // Returns the buffer with the fewest users, of at least `size` bytes. The pool grows only if all buffers are in use.
  // The caller holds the buffer until its stream has finished with it.
  std::shared_ptr<SharedBuffer> acquire_buffer(size_t size) {
    const std::scoped_lock lock(mutex_);
    const auto min_use_entry = std::ranges::min_element(buffers_, {}, &std::shared_ptr<SharedBuffer>::use_count);
    std::shared_ptr<SharedBuffer> buffer;
    if (min_use_entry != buffers_.end() && (min_use_entry->use_count() == 1 || buffers_.size() == max_buffer_count_)) {
      buffer = std::move(*min_use_entry);
      buffers_.erase(min_use_entry);
    }
    if (!buffer || buffer->get_size() < size) {
      buffer.reset();
      buffer = std::make_shared<SharedBuffer>(device_, size);
    }
    return buffers_.emplace_back(std::move(buffer));  // Among equals, the least recently acquired is first.
  }

  // Frees each buffer as soon as it has no user.
  void clear() {
    const std::scoped_lock lock(mutex_);
    buffers_.clear();
  }

 private:
  Device& device_;
  size_t max_buffer_count_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<SharedBuffer>> buffers_;
};

}  // namespace j2k
