// A device or pinned buffer that is reused from frame to frame, and reallocated only to grow.
#pragma once

#include <atomic>

#include "codec/runtime/device.h"
#include "codec/runtime/int_math.h"

namespace j2k {

// The largest capacity among the arenas of one purpose. An allocation stalls the whole GPU, so each of these arenas
// starts at this capacity.
using PeakCapacity = std::atomic<size_t>;

class Arena {
 public:
  enum class Kind : u8 { device, pinned };

  explicit Arena(Device& device, Kind kind = Kind::device) : device_(&device), kind_(kind) {}
  // For sizes that depend on a frame's content.
  Arena(Device& device, PeakCapacity& shared_peak) : device_(&device), shared_peak_(&shared_peak) {}

  // The contents are lost if the arena has to grow.
  u8* reserve(size_t bytes) {
    if (bytes > capacity_ || !memory_) {
      const size_t capacity = choose_capacity(bytes);
      memory_.reset();
      memory_ = kind_ == Kind::pinned ? device_->allocate_pinned(capacity) : device_->allocate(capacity);
      capacity_ = capacity;
      if (shared_peak_ != nullptr) *shared_peak_ = capacity;
    }
    return memory_.get();
  }

 private:
  // Adds a margin if sizes vary, since the next frame may be slightly larger again.
  size_t choose_capacity(size_t bytes) const {
    const size_t peak = shared_peak_ != nullptr ? shared_peak_->load() : 0;
    if (peak > bytes) return peak;
    const size_t margin_bytes = shared_peak_ != nullptr ? bytes / 4 : memory_ ? bytes / 16 : 0;
    return round_up(bytes + margin_bytes + 1, 65536);
  }

  Device* device_;
  Kind kind_ = Kind::device;
  PeakCapacity* shared_peak_ = nullptr;
  Allocation memory_;
  size_t capacity_ = 0;
};

// Shared by the workers of one encoder or decoder.
struct PeakCapacities {
  PeakCapacity tables = 0;
  PeakCapacity codestream = 0;
  PeakCapacity part1_scratch = 0;
};

}  // namespace j2k
