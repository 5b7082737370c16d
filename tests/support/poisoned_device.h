// The CPU backend, with each allocation filled with the byte `poison`. A result that depends on `poison` reveals a read
// of uninitialised memory.
#pragma once

#include <cstring>

#include "codec/runtime/cpu/cpu_device.h"

namespace j2k::test {

class PoisonedDevice final : public Device {
 public:
  explicit PoisonedDevice(uint8_t poison) : poison_(poison) {}

  bool is_host() const override { return true; }
  unsigned get_optimal_stream_count() const override { return inner_->get_optimal_stream_count(); }
  Allocation allocate(size_t bytes) override {
    Allocation memory = inner_->allocate(bytes);
    std::memset(memory.get(), poison_, bytes);
    return memory;
  }
  Allocation allocate_pinned(size_t bytes) override { return allocate(bytes); }
  std::unique_ptr<Stream> make_stream(Stats& stats) override { return inner_->make_stream(stats); }

 private:
  std::shared_ptr<Device> inner_ = make_cpu_device();
  uint8_t poison_;
};

inline std::shared_ptr<Device> make_poisoned_cpu_device(uint8_t poison) {
  return std::make_shared<PoisonedDevice>(poison);
}

}  // namespace j2k::test
