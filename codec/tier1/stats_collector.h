// Runs CoefficientStatsKernel and MagnitudeHistogramKernel for a block encoder, and reads their results back.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "codec/layout/block_kernel.h"
#include "codec/layout/encode_plan.h"
#include "codec/runtime/clear_list.h"
#include "codec/runtime/scratch_plan.h"
#include "codec/tier1/coefficient_stats.h"

namespace j2k {

class StatsCollector {
 public:
  struct Outputs {
    bool histogram = false, block_stats = false, magnitude_histogram = false;
  };

  StatsCollector(const EncodePlan& plan, DeviceBlockTable blocks);

  void begin_frame(size_t slot, Outputs outputs, ScratchPlan& scratch, ScratchPlan& readback);
  void add_frame(size_t slot, const EncoderCoefficients& coefficients, const Requantiser* requantisers,
                 ClearList& clear_list);
  // Computes the magnitude histogram, whose first bin starts at the base step `min_quant_step`.
  void add_magnitude_frame(size_t slot, const EncoderCoefficients& coefficients, const Requantiser* requantisers,
                           double min_quant_step, ClearList& clear_list);
  void add_tables(TableUploader& tables);
  void enqueue_round(Stream& stream, bool low_latency);

  // These are valid after the round, and empty if the output was not requested.
  std::span<const u32> get_histogram(size_t slot) const;
  std::span<const u32> get_magnitude_histogram(size_t slot) const;
  std::span<const BlockStats> get_block_stats(size_t slot) const;

 private:
  // A pointer is null if its output was not requested.
  struct Slot {
    u32* device_histogram = nullptr;
    u32* host_histogram = nullptr;
    u32* device_magnitude_histogram = nullptr;
    u32* host_magnitude_histogram = nullptr;
    BlockStats* device_block_stats = nullptr;
    BlockStats* host_block_stats = nullptr;
  };

  DeviceBlockTable blocks_;
  u32 blocks_per_warp_, magnitude_stride_;
  std::deque<Slot> slots_;
  FrameTable<CoefficientStatsFrame> frames_;
  FrameTable<MagnitudeHistogramFrame> magnitude_frames_;
  std::vector<size_t> round_slots_, magnitude_slots_;
};

}  // namespace j2k
