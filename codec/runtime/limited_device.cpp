#include "codec/runtime/limited_device.h"

#include <atomic>
#include <utility>

#include "codec/runtime/error.h"
#include "codec/runtime/int_math.h"

namespace j2k {
namespace {

class LimitedDevice final : public Device {
 public:
  LimitedDevice(std::shared_ptr<Device> device, u64 max_bytes) : device_(std::move(device)), max_bytes_(max_bytes) {}

  bool is_host() const override { return device_->is_host(); }
  unsigned get_optimal_stream_count() const override { return device_->get_optimal_stream_count(); }
  u64 get_total_memory() const override { return device_->get_total_memory(); }
  u64 get_free_memory() const override { return device_->get_free_memory(); }
  u64 get_memory_limit() const override { return max_bytes_; }
  MemoryBudget* get_memory_budget() const override { return device_->get_memory_budget(); }

  Allocation allocate(size_t bytes) override {
    auto counted = std::make_shared<CountedAllocation>(allocated_bytes_, bytes);
    if (counted->total_bytes > max_bytes_) {
      throw Error(ErrorCode::out_of_device_memory, "cannot allocate ", bytes,
                  " bytes of device memory: ", counted->total_bytes - bytes, " are in use, and max-device-memory is ",
                  max_bytes_);
    }
    counted->memory = device_->allocate(bytes);
    return {counted, counted->memory.get()};
  }
  Allocation allocate_pinned(size_t bytes) override { return device_->allocate_pinned(bytes); }

  std::unique_ptr<Stream> make_stream(Stats& stats) override { return device_->make_stream(stats); }
  StreamEvent record_event(void* cuda_stream) override { return device_->record_event(cuda_stream); }

 private:
  struct CountedAllocation {
    CountedAllocation(std::shared_ptr<std::atomic<u64>> counter, u64 bytes)
        : counter(std::move(counter)), bytes(bytes), total_bytes(*this->counter += bytes) {}
    CountedAllocation(const CountedAllocation&) = delete;
    CountedAllocation& operator=(const CountedAllocation&) = delete;
    ~CountedAllocation() {
      memory.reset();
      *counter -= bytes;
    }

    std::shared_ptr<std::atomic<u64>> counter;
    u64 bytes;
    u64 total_bytes;  // The counter's value with this allocation.
    Allocation memory;
  };

  std::shared_ptr<Device> device_;
  u64 max_bytes_;
  std::shared_ptr<std::atomic<u64>> allocated_bytes_ = std::make_shared<std::atomic<u64>>(0);
};

}  // namespace

std::shared_ptr<Device> limit_device_memory(std::shared_ptr<Device> device, uint64_t max_bytes) {
  if (max_bytes == 0) return device;
  return std::make_shared<LimitedDevice>(std::move(device), max_bytes);
}

}  // namespace j2k
