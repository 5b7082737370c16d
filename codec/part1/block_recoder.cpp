#include <deque>
#include <vector>

#include "codec/part1/block_coder.h"
#include "codec/part1/encode_slot.h"
#include "codec/part1/truncation_kernels.h"
#include "codec/runtime/stopwatch.h"
#include "codec/tier1/stats_kernel.h"

namespace j2k {
namespace {

// The encoder's kernels take the coefficients as they are: the fractional bit counts as one more bit-plane, which no
// pass reaches. An HT block does not signal its top bit-plane, so the host reads each block's maximum back first.
class Part1BlockRecoder final : public BlockRecoder {
 public:
  explicit Part1BlockRecoder(const Part1Resources& resources) : resources_(resources) {}

  bool has_readback() const override { return true; }

  void set_plan(const Layout& layout, DeviceBlockTable blocks, TableUploader& plan_tables) override {
    layout_ = &layout;
    blocks_ = blocks;
    mq_tables_ = plan_tables.add_object(MqTables::get());
    magnitude_bounds_ = plan_tables.add(kMagnitudeBounds);
    requantisers_ = plan_tables.add(std::vector<Requantiser>(layout.bands.size()));
    slope_params_ = plan_tables.add(std::vector<SlopeParams>(layout.bands.size()));
  }

  u64 begin_frame(size_t slot_index, std::span<const SourceBlock> blocks,
                  std::span<const SubbandParams> subbands) override {
    if (slot_index == slots_.size()) slots_.emplace_back(resources_);
    Slot& slot = slots_[slot_index];
    slot.blocks.assign(blocks.begin(), blocks.end());
    slot.subbands.assign(subbands.begin(), subbands.end());
    for (SubbandParams& subband : slot.subbands) ++subband.bit_plane_count;
    slot.bound_indices.assign(blocks_.block_count, kEmptyBoundIndex);
    u64 max_coded_bytes = 0;
    for (const SourceBlock& source : blocks) {
      slot.bound_indices[source.block] = kUnknownBoundIndex;
      max_coded_bytes +=
          Part1EncodeJob::get_worst_case_capacity(layout_->blocks[source.block], source.bit_plane_count + 1U);
    }
    return max_coded_bytes;
  }

  void begin_batch() override {
    stats_frames_.clear();
    frames_.clear();
    schedules_.clear();
  }

  void plan_memory(size_t slot_index, ScratchPlan& scratch, ScratchPlan& readback) override {
    Slot& slot = slots_[slot_index];
    scratch.add(slot.device_stats, blocks_.block_count);
    readback.add(slot.host_stats, blocks_.block_count);
    readback.add(slot.frame.overflow_flag, 1);
  }

  void add_frame(size_t slot_index, const CoefficientBuffer& coefficients, const EncodedBlockSink& sink,
                 TableUploader& tables) override {
    Slot& slot = slots_[slot_index];
    Part1EncodeFrame& frame = slot.frame;
    frame.coefficients = {coefficients.data, tables.add(slot.subbands)};
    frame.requantisers = requantisers_;
    frame.slope_params = slope_params_;
    frame.sink = sink;
    *frame.overflow_flag = 0;
    stats_frames_.push_back({{frame.coefficients, magnitude_bounds_, tables.add(slot.bound_indices)},
                             requantisers_,
                             nullptr,
                             slot.device_stats});
  }

  void add_tables(TableUploader& tables) override { stats_frames_.add_to(tables); }

  void enqueue_sub_batch(Stream& stream, size_t first_slot, size_t frame_count, bool low_latency) const override {
    launch(stream, CoefficientStatsKernel{blocks_.bind_frames(stats_frames_.get_device_frames() + first_slot), 1},
           blocks_.block_count, frame_count);
    for (size_t slot = first_slot; slot < first_slot + frame_count; ++slot)
      enqueue_download(stream, slots_[slot].host_stats, slots_[slot].device_stats, blocks_.block_count, low_latency);
  }

  const u8* add_output(size_t slot_index, const BlockEncoder::Round& round) override {
    const Stopwatch stopwatch(resources_.stats, "sort");
    Slot& slot = slots_[slot_index];
    build_jobs(slot);
    slot.schedule_jobs(layout_->subband_bytes, round.low_latency).allocate(slot.arena);
    slot.add_schedule_tables(round.tables);
    frames_.push_back(slot.frame);
    schedules_.push_back(&slot.schedule);
    return slot.frame.coded_bytes;
  }

  void add_output_tables(TableUploader& tables) override {
    group_batches_.build(schedules_, tables);
    frames_.add_to(tables);
  }

  void enqueue_output(Stream& stream) const override {
    enqueue_part1_encoding(stream, blocks_, frames_, group_batches_, mq_tables_);
    // The slope thresholds are 0, so every pass is kept.
    launch(stream, SelectTruncationKernel{blocks_.bind_frames(frames_.get_device_frames())},
           ceil_div(blocks_.block_count, kWarpSize), frames_.size());
  }

  void finish_frame(size_t slot) const override {
    if (slots_[slot].job_list.has_bit_plane_overflow) throw_magnitude_overflow();
    if (*slots_[slot].frame.overflow_flag != 0) {
      throw Error(ErrorCode::internal,
                  "internal error: a transcoded Part 1 code-block overflowed its output buffer; please report this");
    }
  }

 private:
  // See EncoderCoefficients. A block without data is not written by the block decoders, and must not be read.
  static constexpr u32 kMagnitudeBounds[] = {0, 1}, kUnknownBoundIndex = 0, kEmptyBoundIndex = 1;

  struct Slot : Part1EncodeSlot {
    explicit Slot(const Part1Resources& resources) : arena(resources.device, resources.scratch_peak) {}

    Arena arena;
    std::vector<SourceBlock> blocks;
    std::vector<SubbandParams> subbands;
    std::vector<u32> bound_indices;
    BlockStats* device_stats = nullptr;
    BlockStats* host_stats = nullptr;
  };

  void build_jobs(Slot& slot) const {
    Part1EncodeJobList& list = slot.job_list;
    list.clear();
    for (const SourceBlock& source : slot.blocks) {
      const i32 top_bit_plane = find_msb(slot.host_stats[source.block].max_magnitude);
      const i32 cleanup_bit_plane = source.cleanup_bit_plane + 1;
      if (top_bit_plane < cleanup_bit_plane) continue;
      if (top_bit_plane > source.bit_plane_count) {
        list.has_bit_plane_overflow = true;
        continue;
      }
      const u32 pass_count = kPassesPerPlane * (top_bit_plane - cleanup_bit_plane) + 1 + source.refinement_pass_count;
      const CodeBlock& block = layout_->blocks[source.block];
      list.add_job(source.block, block, layout_->precinct_bands[block.precinct_band], top_bit_plane + 1, pass_count,
                   source.bytes);
    }
  }

  Part1Resources resources_;
  const Layout* layout_ = nullptr;
  DeviceBlockTable blocks_;
  const MqTables* mq_tables_ = nullptr;
  const u32* magnitude_bounds_ = nullptr;
  const Requantiser* requantisers_ = nullptr;  // Zeros, which leave the coefficients as they are.
  const SlopeParams* slope_params_ = nullptr;
  std::deque<Slot> slots_;
  FrameTable<CoefficientStatsFrame> stats_frames_;
  FrameTable<Part1EncodeFrame> frames_;
  std::vector<const BlockSchedule*> schedules_;
  GroupBatchTable group_batches_;
};

}  // namespace

std::unique_ptr<BlockRecoder> make_part1_block_recoder(const Part1Resources& resources) {
  return std::make_unique<Part1BlockRecoder>(resources);
}

}  // namespace j2k
