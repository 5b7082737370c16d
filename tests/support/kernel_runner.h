// Launches single kernels on the device under test, with arrays that the test fills and reads.
#pragma once

#include <span>
#include <vector>

#include "codec/runtime/kernel.h"
#include "tests/support/backend.h"

namespace j2k::test {

// Each array is an allocation of its own, and lives as long as the runner.
class KernelRunner {
 public:
  Device& get_device() const { return *device_; }
  Stream& get_stream() const { return *stream_; }

  // The items are not initialised.
  template <class T>
  T* allocate(size_t count) {
    return reinterpret_cast<T*>(allocations_.emplace_back(device_->allocate(count * sizeof(T) + 1)).get());
  }

  template <class T>
  T* upload(const std::vector<T>& items) {
    T* device_items = allocate<T>(items.size());
    if (!items.empty()) stream_->copy({.to = device_items, .from = items.data(), .bytes = items.size() * sizeof(T)});
    stream_->synchronize(true);
    return device_items;
  }

  // Waits for all launches.
  template <class T>
  std::vector<T> download(const T* device_items, size_t count) {
    std::vector<T> items(count);
    if (count != 0) enqueue_download(*stream_, items.data(), device_items, count, false);
    stream_->synchronize(true);
    return items;
  }

  template <class K>
  void launch(const K& kernel, size_t work_item_count, size_t frame_count = 1) {
    j2k::launch(*stream_, kernel, work_item_count, frame_count);
  }

 private:
  std::shared_ptr<Device> device_ = get_test_device();
  Stats stats_;
  std::vector<Allocation> allocations_;
  std::unique_ptr<Stream> stream_ = device_->make_stream(stats_);
};

}  // namespace j2k::test
