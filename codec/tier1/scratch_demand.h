// The scratch memory that a block encoder's frames have needed so far.
#pragma once

#include <algorithm>
#include <mutex>

#include "codec/runtime/int_math.h"

namespace j2k {

// A frame that needs more than it began with raises the demand.
struct ScratchDemand {
  bool has_worst_case_blocks = false;  // The blocks need more than the capacity for natural pictures.
  u64 part1_bytes = 0;                 // The buffers whose size depends on a Part 1 frame's jobs.
};

// The maximum over the workers of one encoder.
class SharedScratchDemand {
 public:
  // Returns the maximum of `demand` and the stored demand.
  ScratchDemand get_maximum(const ScratchDemand& demand) const {
    const std::scoped_lock lock(mutex_);
    return combine(demand_, demand);
  }
  // Call this only once `demand` has been allocated, so that a frame which does not fit fails alone.
  void raise_to(const ScratchDemand& demand) {
    const std::scoped_lock lock(mutex_);
    demand_ = combine(demand_, demand);
  }

 private:
  static ScratchDemand combine(const ScratchDemand& a, const ScratchDemand& b) {
    return {a.has_worst_case_blocks || b.has_worst_case_blocks, std::max(a.part1_bytes, b.part1_bytes)};
  }

  mutable std::mutex mutex_;
  ScratchDemand demand_;
};

}  // namespace j2k
