#include <deque>
#include <optional>

#include "codec/ht/block_coder.h"
#include "codec/ht/cleanup_kernel.h"
#include "codec/ht/rate_control.h"
#include "codec/ht/terminate_kernel.h"
#include "codec/tier1/stats_collector.h"

namespace j2k {
namespace {

class HtBlockEncoder final : public BlockEncoder {
 public:
  HtBlockEncoder(const RateControlContext& context, DeviceBlockTable blocks, TableUploader& plan_tables)
      : context_(context), blocks_(blocks), stats_collector_(context.plan, blocks) {
    static const HtEncodeTables kCleanupTables = HtEncodeTables::make();
    static const MelTable kMelTable = MelTable::make();
    cleanup_tables_ = plan_tables.add_object(kCleanupTables);
    mel_table_ = plan_tables.add_object(kMelTable);
  }

  void begin_frame(size_t slot, const RatePlan& rate) override {
    if (slot == slots_.size()) slots_.emplace_back();
    slots_[slot].rate_control.emplace(context_, rate);
  }

  u64 plan_memory(size_t slot_index, const FrameMemory& memory) override {
    Slot& slot = slots_[slot_index];
    const RatePlan& rate = slot.rate_control->get_rate_plan();
    slot.has_worst_case_capacities = memory.demand.has_worst_case_blocks || context_.plan.is_reversible();
    slot.capacities = slot.has_worst_case_capacities ? &rate.worst_case_capacities : &rate.natural_capacities;
    memory.scratch.add_alias(memory.transform_region, slot.frame.streams, slot.capacities->bytes);
    memory.scratch.add(slot.frame.stream_sizes, blocks_.block_count);
    memory.readback.add(slot.frame.overflow_flag, 1);
    stats_collector_.begin_frame(slot_index, {.histogram = true, .magnitude_histogram = true}, memory.scratch,
                                 memory.readback);
    return slot.capacities->bytes;
  }

  const RateControl& get_rate_control(size_t slot) const override { return *slots_[slot].rate_control; }

  void add_frame(size_t slot, const EncoderCoefficients& coefficients, const EncodedBlockSink& sink,
                 const Round& round) override {
    const HtRateControl& rate_control = *slots_[slot].rate_control;
    const QuantisationPlan& quantisation = rate_control.get_quantisation();
    const Requantiser* requantisers = round.tables.add(quantisation.requantisers);
    if (rate_control.get_phase() == Phase::statistics) {
      return stats_collector_.add_frame(slot, coefficients, requantisers, round.clear_list);
    }
    if (rate_control.get_phase() == Phase::magnitudes) {
      return stats_collector_.add_magnitude_frame(slot, coefficients, requantisers, rate_control.get_min_counted_step(),
                                                  round.clear_list);
    }
    HtEncodeFrame& frame = slots_[slot].frame;
    frame.coefficients = coefficients;
    frame.requantisers = requantisers;
    frame.discard_offsets_q16 = round.tables.add(quantisation.discard_offsets_q16);
    frame.discarded_planes_q16 = rate_control.get_discarded_planes_q16();
    frame.previous_discarded_planes_q16 = rate_control.get_previous_discarded_planes_q16();
    frame.selection = rate_control.get_block_selection();
    frame.capacities = round.tables.add(slots_[slot].capacities->subbands);
    frame.sink = sink;
    *frame.overflow_flag = 0;
    (rate_control.get_phase() == Phase::initial ? fixed_step_frames_ : rate_controlled_frames_).push_back(frame);
    all_frames_.push_back(frame);
  }

  const u8* get_coded_bytes(size_t slot) const override { return slots_[slot].frame.streams; }

  void add_tables(TableUploader& tables) override {
    stats_collector_.add_tables(tables);
    for (auto* frames : {&fixed_step_frames_, &rate_controlled_frames_, &all_frames_}) frames->add_to(tables);
  }

  void enqueue_round(Stream& stream, bool low_latency) override {
    enqueue_cleanup<false>(stream, fixed_step_frames_);
    enqueue_cleanup<true>(stream, rate_controlled_frames_);
    launch(stream, HtTerminateKernel{blocks_.bind_frames(all_frames_.get_device_frames()), mel_table_},
           ceil_div(blocks_.block_count, kWarpSize), all_frames_.size());
    stats_collector_.enqueue_round(stream, low_latency);
    for (auto* frames : {&fixed_step_frames_, &rate_controlled_frames_, &all_frames_}) frames->clear();
  }

  MemoryStatus finish_round(size_t slot_index, const CodestreamSize& size, ScratchDemand& demand) override {
    Slot& slot = slots_[slot_index];
    HtRateControl& rate_control = *slot.rate_control;
    if (rate_control.get_phase() == Phase::statistics) {
      rate_control.add_histogram(stats_collector_.get_histogram(slot_index));
      // Graphics often overflow, which would cost them a whole encoding.
      if (rate_control.has_peaks() && !slot.has_worst_case_capacities) {
        demand.has_worst_case_blocks = true;
        return MemoryStatus::insufficient;
      }
    } else if (rate_control.get_phase() == Phase::magnitudes) {
      rate_control.add_magnitude_histogram(stats_collector_.get_magnitude_histogram(slot_index));
    } else if (*slot.frame.overflow_flag != 0) {
      if (slot.has_worst_case_capacities) rate_control.throw_bit_plane_overflow();
      demand.has_worst_case_blocks = true;
      return MemoryStatus::overflowed;
    } else {
      rate_control.add_measurement(size.bytes);
    }
    return MemoryStatus::sufficient;
  }

 private:
  using Phase = HtRateControl::Phase;

  struct Slot {
    std::optional<HtRateControl> rate_control;
    bool has_worst_case_capacities = false;
    const CapacityPlan* capacities = nullptr;
    HtEncodeFrame frame = {};
  };

  template <bool RateControlled>
  void enqueue_cleanup(Stream& stream, const FrameTable<HtEncodeFrame>& frames) const {
    launch(stream, HtCleanupKernel<RateControlled>{blocks_.bind_frames(frames.get_device_frames()), cleanup_tables_},
           blocks_.block_count, frames.size());
  }

  const RateControlContext& context_;
  DeviceBlockTable blocks_;
  const HtEncodeTables* cleanup_tables_;
  const MelTable* mel_table_;
  StatsCollector stats_collector_;
  std::deque<Slot> slots_;
  FrameTable<HtEncodeFrame> fixed_step_frames_, rate_controlled_frames_;
  FrameTable<HtEncodeFrame> all_frames_;  // The frames of both tables above.
};

}  // namespace

std::unique_ptr<BlockEncoder> make_ht_block_encoder(const RateControlContext& context, DeviceBlockTable blocks,
                                                    TableUploader& plan_tables) {
  return std::make_unique<HtBlockEncoder>(context, blocks, plan_tables);
}

}  // namespace j2k
