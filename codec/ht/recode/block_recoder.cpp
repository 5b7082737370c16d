#include <algorithm>
#include <deque>
#include <vector>

#include "codec/ht/block_coder.h"
#include "codec/ht/recode/cleanup_kernels.h"
#include "codec/ht/recode/refinement_encode_kernel.h"

namespace j2k {
namespace {

// The packet headers give all that the kernels need, so the host never waits for the coefficients.
class HtBlockRecoder final : public BlockRecoder {
 public:
  HtBlockRecoder(Device& device, PeakCapacity& scratch_peak) : device_(device), scratch_peak_(scratch_peak) {}

  bool has_readback() const override { return false; }

  void set_plan(const Layout& layout, DeviceBlockTable blocks, TableUploader& plan_tables) override {
    static const HtEncodeTables kCleanupTables = HtEncodeTables::make();
    static const MelTable kMelTable = MelTable::make();
    cleanup_tables_ = plan_tables.add_object(kCleanupTables);
    mel_table_ = plan_tables.add_object(kMelTable);
    layout_ = &layout;
    blocks_ = blocks;
  }

  u64 begin_frame(size_t slot_index, std::span<const SourceBlock> blocks,
                  std::span<const SubbandParams> /*subbands*/) override {
    if (slot_index == slots_.size()) slots_.push_back({Arena(device_, scratch_peak_)});
    Slot& slot = slots_[slot_index];
    slot.jobs.resize(blocks.size());
    u64 stream_bytes = 0;
    for (HtRecodeJob* job = slot.jobs.data(); const SourceBlock& source : blocks) {
      const CodeBlock& block = layout_->blocks[source.block];
      *job = {source.block, 0, source.bit_plane_count, source.cleanup_bit_plane,
              static_cast<u8>(1 + source.refinement_pass_count)};
      stream_bytes += job->get_refinement_capacity(block);
      job->stream_offset = stream_bytes;
      stream_bytes += BlockCapacity::get_block_bytes(block, job->get_quad_group_bytes());
      ++job;
    }
    slot.has_refinement = std::ranges::any_of(blocks, &SourceBlock::refinement_pass_count);
    return slot.stream_bytes = stream_bytes;
  }

  void begin_batch() override { frames_.clear(); }

  void plan_memory(size_t slot_index, ScratchPlan& scratch, ScratchPlan& readback) override {
    Slot& slot = slots_[slot_index];
    slot.frame.streams = slot.stream_arena.reserve(slot.stream_bytes);
    scratch.add(slot.frame.stream_sizes, blocks_.block_count);
    scratch.add(slot.frame.refinement_sizes, blocks_.block_count);
    readback.add(slot.frame.overflow_flag, 1);
  }

  void add_frame(size_t slot, const CoefficientBuffer& coefficients, const EncodedBlockSink& sink,
                 TableUploader& tables) override {
    HtRecodeFrame& frame = slots_[slot].frame;
    frame.coefficients = coefficients;
    frame.jobs = tables.add(slots_[slot].jobs);
    frame.job_count = slots_[slot].jobs.size();
    frame.sink = sink;
    *frame.overflow_flag = 0;
    frames_.push_back(frame);
  }

  void add_tables(TableUploader& tables) override { frames_.add_to(tables); }

  void enqueue_sub_batch(Stream& stream, size_t first_slot, size_t frame_count, bool /*low_latency*/) const override {
    const auto arguments = blocks_.bind_frames(frames_.get_device_frames() + first_slot);
    const u32 job_count = get_max_job_count(first_slot, frame_count);
    if (std::ranges::any_of(slots_.begin() + first_slot, slots_.begin() + first_slot + frame_count,
                            &Slot::has_refinement))
      launch(stream, HtRefinementEncodeKernel{arguments}, job_count, frame_count);
    launch(stream, HtRecodeCleanupKernel{arguments, cleanup_tables_}, job_count, frame_count);
  }

  const u8* add_output(size_t slot, const BlockEncoder::Round& /*round*/) override {
    return slots_[slot].frame.streams;
  }
  void add_output_tables(TableUploader& /*tables*/) override {}

  void enqueue_output(Stream& stream) const override {
    launch(stream, HtRecodeTerminateKernel{blocks_.bind_frames(frames_.get_device_frames()), mel_table_},
           ceil_div(get_max_job_count(0, frames_.size()), kWarpSize), frames_.size());
  }

  void finish_frame(size_t slot) const override {
    if (*slots_[slot].frame.overflow_flag != 0) throw_magnitude_overflow();
  }

 private:
  struct Slot {
    Arena stream_arena;
    std::vector<HtRecodeJob> jobs = {};
    u64 stream_bytes = 0;
    bool has_refinement = false;
    HtRecodeFrame frame = {};
  };

  u32 get_max_job_count(size_t first_slot, size_t frame_count) const {
    return std::ranges::max(frames_.get_host_frames().subspan(first_slot, frame_count), {}, &HtRecodeFrame::job_count)
        .job_count;
  }

  Device& device_;
  PeakCapacity& scratch_peak_;
  const Layout* layout_ = nullptr;
  DeviceBlockTable blocks_;
  const HtEncodeTables* cleanup_tables_ = nullptr;
  const MelTable* mel_table_ = nullptr;
  std::deque<Slot> slots_;
  FrameTable<HtRecodeFrame> frames_;
};

}  // namespace

std::unique_ptr<BlockRecoder> make_ht_block_recoder(Device& device, PeakCapacity& scratch_peak) {
  return std::make_unique<HtBlockRecoder>(device, scratch_peak);
}

}  // namespace j2k
