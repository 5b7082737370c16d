// A device that injects a failure into a chosen allocation, kernel launch, copy or synchronisation.
#pragma once

#include <atomic>
#include <utility>

#include "codec/runtime/device.h"
#include "codec/runtime/error.h"
#include "codec/runtime/int_math.h"

namespace j2k::test {

inline constexpr const char* kInjectedFault = "the injected fault";

// Counts device calls, and throws from the one that follows `successful_call_count` calls. Devices may share it.
class FaultInjector {
 public:
  // If `is_persistent`, every later call fails too, as in a CUDA context after a failed launch.
  explicit FaultInjector(i32 successful_call_count, bool is_persistent = false)
      : remaining_call_count_(successful_call_count), is_persistent_(is_persistent) {}

  bool was_injected() const { return remaining_call_count_ < 0; }
  void fail_next_call() { remaining_call_count_ = 0; }
  void count_call() {
    if (const i32 remaining = remaining_call_count_--; remaining == 0 || (remaining < 0 && is_persistent_))
      throw Error(ErrorCode::device_failure, kInjectedFault);
  }

 private:
  std::atomic<i32> remaining_call_count_;
  bool is_persistent_;
};

// is_host() is always false, so the codec and the elements treat this device as a GPU. The device and each of its
// allocations hold a reference to the injector, whose use count therefore reveals leaks.
class FaultyDevice final : public Device {
 public:
  FaultyDevice(std::shared_ptr<Device> inner, std::shared_ptr<FaultInjector> injector, unsigned stream_count = 1)
      : inner_(std::move(inner)), injector_(std::move(injector)), stream_count_(stream_count) {}

  bool is_host() const override { return false; }
  unsigned get_optimal_stream_count() const override { return stream_count_; }
  Allocation allocate(size_t bytes) override { return track_allocation(count_call_on(*inner_).allocate(bytes)); }
  Allocation allocate_pinned(size_t bytes) override {
    return track_allocation(count_call_on(*inner_).allocate_pinned(bytes));
  }
  std::unique_ptr<Stream> make_stream(Stats& stats) override {
    return std::make_unique<FaultyStream>(*this, count_call_on(*inner_).make_stream(stats));
  }

  StreamEvent record_event(void* cuda_stream) override { return inner_->record_event(cuda_stream); }

 private:
  class FaultyStream final : public Stream {
   public:
    FaultyStream(FaultyDevice& device, std::unique_ptr<Stream> inner) : device_(device), inner_(std::move(inner)) {}

    void copy(const Transfer& transfer) override { device_.count_call_on(*inner_).copy(transfer); }
    void fill(void* destination, u8 value, size_t bytes, size_t row_count, size_t pitch) override {
      device_.count_call_on(*inner_).fill(destination, value, bytes, row_count, pitch);
    }
    void launch_kernel(const KernelInfo& kernel, const void* arguments, u32 work_item_count, u32 frame_count) override {
      device_.count_call_on(*inner_).launch_kernel(kernel, arguments, work_item_count, frame_count);
    }
    StreamEvent record_event() override { return inner_->record_event(); }
    void wait_for_event(const StreamEvent& event) override { inner_->wait_for_event(event); }
    void synchronize(bool low_latency) override {
      inner_->synchronize(low_latency);
      device_.injector_->count_call();
    }

   private:
    FaultyDevice& device_;
    std::unique_ptr<Stream> inner_;
  };

  template <class T>
  T& count_call_on(T& inner) {
    injector_->count_call();
    return inner;
  }
  Allocation track_allocation(const Allocation& memory) {
    return {std::make_shared<std::pair<Allocation, std::shared_ptr<FaultInjector>>>(memory, injector_), memory.get()};
  }

  std::shared_ptr<Device> inner_;
  std::shared_ptr<FaultInjector> injector_;
  unsigned stream_count_;
};

}  // namespace j2k::test
