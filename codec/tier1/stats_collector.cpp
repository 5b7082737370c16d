#include "codec/tier1/stats_collector.h"

#include <algorithm>

#include "codec/tier1/magnitude_histogram_kernel.h"
#include "codec/tier1/stats_kernel.h"

namespace j2k {

// From 12 M samples on, a frame has enough code-blocks to fill the GPU with four to a warp. The magnitude
// histogram needs about 200,000 samples.
StatsCollector::StatsCollector(const EncodePlan& plan, DeviceBlockTable blocks)
    : blocks_(blocks),
      blocks_per_warp_(plan.format.get_sample_count() >= 12'000'000 ? 4 : 1),
      magnitude_stride_(std::clamp<u64>(plan.format.get_sample_count() / 200'000, 1, 256)) {}

void StatsCollector::begin_frame(size_t slot_index, Outputs outputs, ScratchPlan& scratch, ScratchPlan& readback) {
  if (slot_index == slots_.size()) slots_.emplace_back();
  Slot& slot = slots_[slot_index] = {};
  if (outputs.histogram) {
    scratch.add(slot.device_histogram, kHistogramWords);
    readback.add(slot.host_histogram, kHistogramWords);
  }
  if (outputs.magnitude_histogram) {
    scratch.add(slot.device_magnitude_histogram, kMagnitudeHistogramWords);
    readback.add(slot.host_magnitude_histogram, kMagnitudeHistogramWords);
  }
  if (outputs.block_stats) {
    scratch.add(slot.device_block_stats, blocks_.block_count);
    readback.add(slot.host_block_stats, blocks_.block_count);
  }
}

void StatsCollector::add_frame(size_t slot_index, const EncoderCoefficients& coefficients,
                               const Requantiser* requantisers, ClearList& clear_list) {
  const Slot& slot = slots_[slot_index];
  if (slot.device_histogram != nullptr) clear_list.add(slot.device_histogram, kHistogramWords);
  frames_.push_back({coefficients, requantisers, slot.device_histogram, slot.device_block_stats});
  round_slots_.push_back(slot_index);
}

void StatsCollector::add_magnitude_frame(size_t slot_index, const EncoderCoefficients& coefficients,
                                         const Requantiser* requantisers, double min_quant_step,
                                         ClearList& clear_list) {
  u32* const histogram = slots_[slot_index].device_magnitude_histogram;
  clear_list.add(histogram, kMagnitudeHistogramWords);
  magnitude_frames_.push_back({coefficients, requantisers, static_cast<float>(1 / min_quant_step), histogram});
  magnitude_slots_.push_back(slot_index);
}

void StatsCollector::add_tables(TableUploader& tables) {
  frames_.add_to(tables);
  magnitude_frames_.add_to(tables);
}

void StatsCollector::enqueue_round(Stream& stream, bool low_latency) {
  launch(stream, CoefficientStatsKernel{blocks_.bind_frames(frames_.get_device_frames()), blocks_per_warp_},
         ceil_div(blocks_.block_count, blocks_per_warp_), frames_.size());
  for (const size_t slot_index : round_slots_) {
    const Slot& slot = slots_[slot_index];
    if (slot.host_block_stats != nullptr) {
      enqueue_download(stream, slot.host_block_stats, slot.device_block_stats, blocks_.block_count, low_latency);
    }
    if (slot.host_histogram != nullptr) {
      enqueue_download(stream, slot.host_histogram, slot.device_histogram, kHistogramWords, low_latency);
    }
  }
  launch(stream,
         MagnitudeHistogramKernel{blocks_.bind_frames(magnitude_frames_.get_device_frames()), magnitude_stride_},
         blocks_.block_count, magnitude_frames_.size());
  for (const size_t slot_index : magnitude_slots_) {
    const Slot& slot = slots_[slot_index];
    enqueue_download(stream, slot.host_magnitude_histogram, slot.device_magnitude_histogram, kMagnitudeHistogramWords,
                     low_latency);
  }
  frames_.clear();
  magnitude_frames_.clear();
  round_slots_.clear();
  magnitude_slots_.clear();
}

std::span<const u32> StatsCollector::get_magnitude_histogram(size_t slot) const {
  const u32* histogram = slots_[slot].host_magnitude_histogram;
  return {histogram, histogram != nullptr ? kMagnitudeHistogramWords : 0};
}

std::span<const u32> StatsCollector::get_histogram(size_t slot) const {
  const u32* histogram = slots_[slot].host_histogram;
  return {histogram, histogram != nullptr ? kHistogramWords : 0};
}

std::span<const BlockStats> StatsCollector::get_block_stats(size_t slot) const {
  const BlockStats* block_stats = slots_[slot].host_block_stats;
  return {block_stats, block_stats != nullptr ? blocks_.block_count : 0};
}

}  // namespace j2k
