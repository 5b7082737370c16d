#include <algorithm>
#include <deque>
#include <optional>

#include "codec/part1/block_coder.h"
#include "codec/part1/encode_slot.h"
#include "codec/part1/rate_control.h"
#include "codec/part1/truncation_kernels.h"
#include "codec/runtime/stopwatch.h"
#include "codec/tier1/stats_collector.h"

namespace j2k {
namespace {

class Part1BlockEncoder final : public BlockEncoder {
 public:
  Part1BlockEncoder(Stats& stats, const RateControlContext& context, u64 coefficient_bytes, DeviceBlockTable blocks,
                    TableUploader& plan_tables)
      : stats_(stats),
        context_(context),
        coefficient_bytes_(coefficient_bytes),
        blocks_(blocks),
        mq_tables_(plan_tables.add_object(MqTables::get())),
        stats_collector_(context.plan, blocks) {}

  void begin_frame(size_t slot_index, const RatePlan& rate) override {
    if (slot_index == slots_.size()) slots_.emplace_back();
    Slot& slot = slots_[slot_index];
    slot.rate_control.emplace(context_, rate);
    slot.job_list.has_bit_plane_overflow = false;
    slot.frame.has_size_limit = slot.rate_control->needs_slopes();
  }

  u64 plan_memory(size_t slot_index, const FrameMemory& memory) override {
    const auto& [scratch, readback, transform_region, demand] = memory;
    Slot& slot = slots_[slot_index];
    const RatePlan& rate = slot.rate_control->get_rate_plan();
    slot.job_memory_bytes = std::max<u64>(demand.part1_bytes, scratch.get_region_bytes(transform_region));
    scratch.add_alias(transform_region, slot.job_memory, slot.job_memory_bytes);
    scratch.add(slot.frame.slope_histogram, kSlopeHistogramWords);
    readback.add(slot.host_slope_histogram, kSlopeHistogramWords);
    readback.add(slot.frame.overflow_flag, 1);
    stats_collector_.begin_frame(slot_index, {.histogram = rate.defers_quantisation, .block_stats = true}, scratch,
                                 readback);
    return slot.job_memory_bytes / 2;
  }

  const RateControl& get_rate_control(size_t slot) const override { return *slots_[slot].rate_control; }

  void add_frame(size_t slot_index, const EncoderCoefficients& coefficients, const EncodedBlockSink& sink,
                 const Round& round) override {
    Slot& slot = slots_[slot_index];
    const Phase phase = slot.rate_control->get_phase();
    const QuantisationPlan& quantisation = slot.rate_control->get_quantisation();
    Part1EncodeFrame& frame = slot.frame;
    slot.low_latency = round.low_latency;
    frame.requantisers = round.tables.add(quantisation.requantisers);
    if (phase == Phase::statistics) {
      *frame.overflow_flag = 0;
      return stats_collector_.add_frame(slot_index, coefficients, frame.requantisers, round.clear_list);
    }

    frame.coefficients = coefficients;
    frame.slope_params = round.tables.add(quantisation.slope_params);
    frame.sink = sink;
    for (u32 index = 0; index <= kLimitedTilePartCount; ++index) {
      frame.slope_thresholds[index] = slot.rate_control->get_slope_threshold(index);
    }
    const std::span<const u32> layer_thresholds = slot.rate_control->get_layer_thresholds();
    frame.last_layer = layer_thresholds.size();
    frame.layer_thresholds = layer_thresholds.empty() ? nullptr : round.tables.add(layer_thresholds);
    frame.filler_threshold = slot.rate_control->get_filler_threshold();
    frame.max_filler_bytes = slot.rate_control->get_max_filler_bytes();
    if (phase == Phase::truncation) {
      frame.schedule = {.jobs = round.tables.add(slot.job_list.jobs), .order = {}, .groups = {}, .bitmaps = {}};
    } else {
      slot.job_buffers.assign_addresses(slot.job_memory);
      slot.add_schedule_tables(round.tables);
      // No kernel writes the entries of a block that has no job.
      round.clear_list.add(sink.blocks, size_t{blocks_.block_count} * context_.plan.settings.layer_count);
      encoded_frames_.push_back(frame);
      schedules_.push_back(&slot.schedule);
    }
    if (phase == Phase::slopes) {
      round.clear_list.add(frame.slope_histogram, kSlopeHistogramWords);
      slope_frames_.push_back(frame);
      slope_slots_.push_back(&slot);
    } else {
      truncated_frames_.push_back(frame);
    }
  }

  const u8* get_coded_bytes(size_t slot) const override { return slots_[slot].frame.coded_bytes; }

  void add_tables(TableUploader& tables) override {
    stats_collector_.add_tables(tables);
    group_batches_.build(schedules_, tables);
    for (auto* frames : {&encoded_frames_, &slope_frames_, &truncated_frames_}) frames->add_to(tables);
  }

  void enqueue_round(Stream& stream, bool low_latency) override {
    const auto bind_frames = [&](const FrameTable<Part1EncodeFrame>& frames) {
      return blocks_.bind_frames(frames.get_device_frames());
    };
    enqueue_part1_encoding(stream, blocks_, encoded_frames_, group_batches_, mq_tables_);
    const u32 warp_count = ceil_div(blocks_.block_count, kWarpSize);
    launch(stream, ComputeRdSlopesKernel{bind_frames(slope_frames_)}, warp_count, slope_frames_.size());
    launch(stream, SelectTruncationKernel{bind_frames(truncated_frames_)}, warp_count, truncated_frames_.size());
    stats_collector_.enqueue_round(stream, low_latency);
    for (const Slot* slot : slope_slots_) {
      enqueue_download(stream, slot->host_slope_histogram, slot->frame.slope_histogram, kSlopeHistogramWords,
                       low_latency);
    }
    for (auto* frames : {&encoded_frames_, &slope_frames_, &truncated_frames_}) frames->clear();
    schedules_.clear();
    slope_slots_.clear();
  }

  MemoryStatus finish_round(size_t slot_index, const CodestreamSize& size, ScratchDemand& demand) override {
    Slot& slot = slots_[slot_index];
    if (slot.job_list.has_bit_plane_overflow) slot.rate_control->throw_bit_plane_overflow();
    if (*slot.frame.overflow_flag != 0 && slot.job_list.trusts_estimates) {
      demand.has_worst_case_blocks = true;
      return MemoryStatus::overflowed;
    }
    if (*slot.frame.overflow_flag != 0) {
      throw Error(ErrorCode::internal, "internal error: a Part 1 code-block overflowed its output buffer (",
                  context_.plan.format.width, "x", context_.plan.format.height, " frame, ",
                  slot.rate_control->get_quantisation().max_bit_plane_count, " bit-planes); please report this");
    }
    switch (slot.rate_control->get_phase()) {
      case Phase::statistics:
        slot.rate_control->add_histogram(stats_collector_.get_histogram(slot_index));
        break;
      case Phase::slopes:
        slot.rate_control->add_slope_histogram({slot.host_slope_histogram, kSlopeHistogramWords});
        break;
      case Phase::unlimited:
      case Phase::truncation:
        slot.rate_control->add_measurement(size);
    }
    if (slot.rate_control->get_request().is_finished || slot.rate_control->get_phase() == Phase::truncation)
      return MemoryStatus::sufficient;
    return schedule_jobs(slot, stats_collector_.get_block_stats(slot_index), demand);
  }

 private:
  using Phase = Part1RateControl::Phase;

  struct Slot : Part1EncodeSlot {
    std::optional<Part1RateControl> rate_control;
    u32* host_slope_histogram = nullptr;
    // The buffers whose size depends on the jobs. The coded bytes take at most half, which bounds the codestream.
    ScratchPlan job_buffers;
    u8* job_memory = nullptr;
    u64 job_memory_bytes = 0;
    bool low_latency = false;
  };

  // Builds the frame's jobs for its current step, and plans their buffers.
  MemoryStatus schedule_jobs(Slot& slot, std::span<const BlockStats> block_stats, ScratchDemand& demand) const {
    const Stopwatch stopwatch(stats_, "sort");
    slot.job_list.trusts_estimates = !demand.has_worst_case_blocks;
    slot.job_list.build(context_.plan.layout, block_stats, slot.rate_control->get_quantisation(),
                        slot.rate_control->get_min_log_slope());
    slot.job_buffers = slot.schedule_jobs(coefficient_bytes_, slot.low_latency);
    const u64 bytes = std::max<u64>(slot.job_buffers.get_total_bytes(), u64{2} * slot.job_list.output_capacity);
    if (bytes <= slot.job_memory_bytes) return MemoryStatus::sufficient;
    // The next frame may be slightly larger again.
    demand.part1_bytes = std::max(demand.part1_bytes, bytes + bytes / 16);
    return MemoryStatus::insufficient;
  }

  Stats& stats_;
  const RateControlContext& context_;
  u64 coefficient_bytes_;
  DeviceBlockTable blocks_;
  const MqTables* mq_tables_;
  StatsCollector stats_collector_;
  std::deque<Slot> slots_;

  // The frames of the current round, by the kernels that they need.
  FrameTable<Part1EncodeFrame> encoded_frames_, slope_frames_, truncated_frames_;
  std::vector<const BlockSchedule*> schedules_;  // Those of `encoded_frames_`.
  std::vector<const Slot*> slope_slots_;         // Those of `slope_frames_`.
  GroupBatchTable group_batches_;
};

}  // namespace

std::unique_ptr<BlockEncoder> make_part1_block_encoder(Stats& stats, const RateControlContext& context,
                                                       u64 coefficient_bytes, DeviceBlockTable blocks,
                                                       TableUploader& plan_tables) {
  return std::make_unique<Part1BlockEncoder>(stats, context, coefficient_bytes, blocks, plan_tables);
}

}  // namespace j2k
