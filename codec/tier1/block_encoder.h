// The encoder's step from coefficients to coded blocks, with its rate control. HT and Part 1 implement it.
#pragma once

#include "codec/dwt/coefficient_buffer.h"
#include "codec/runtime/clear_list.h"
#include "codec/runtime/scratch_plan.h"
#include "codec/tier1/rate_control.h"
#include "codec/tier1/scratch_demand.h"

namespace j2k {

// A frame takes one or more rounds. A round calls `add_frame` for each unfinished frame, `add_tables`, `enqueue_round`,
// and, once the stream has completed, `finish_round` for each of those frames.
class BlockEncoder {
 public:
  struct Round {
    TableUploader& tables;
    ClearList& clear_list;
    bool low_latency;
  };

  struct FrameMemory {
    ScratchPlan& scratch;   // Device memory.
    ScratchPlan& readback;  // Pinned host memory.
    // The encoder may use this region of `scratch` for data that a round with a transform writes anew.
    ScratchPlan::Region transform_region;
    ScratchDemand demand;
  };

  enum class MemoryStatus : u8 {
    sufficient,
    insufficient,  // The next round needs a new `plan_memory`, and then the transform again.
    overflowed,    // The round's result is invalid, so the frame must begin again.
  };

  virtual ~BlockEncoder() = default;

  // `rate` must outlive the batch.
  virtual void begin_frame(size_t slot, const RatePlan& rate) = 0;
  // Follows `begin_frame`. Returns an upper bound on the size of the coded blocks.
  virtual u64 plan_memory(size_t slot, const FrameMemory& memory) = 0;
  virtual const RateControl& get_rate_control(size_t slot) const = 0;

  virtual void add_frame(size_t slot, const EncoderCoefficients& coefficients, const EncodedBlockSink& sink,
                         const Round& round) = 0;
  // The buffer from which the offsets in the frame's EncodedBlocks count. `add_frame` may change it.
  virtual const u8* get_coded_bytes(size_t slot) const = 0;
  virtual void add_tables(TableUploader& tables) = 0;
  virtual void enqueue_round(Stream& stream, bool low_latency) = 0;
  // `size` is valid if the round measured the frame. Throws Error if the frame cannot be encoded within its limits.
  // Unless the status is `sufficient`, it has raised `demand`.
  virtual MemoryStatus finish_round(size_t slot, const CodestreamSize& size, ScratchDemand& demand) = 0;
};

}  // namespace j2k
