#include <algorithm>
#include <deque>

#include "codec/ht/block_coder.h"
#include "codec/ht/magsgn_kernel.h"
#include "codec/ht/vlc_kernel.h"
#include "codec/runtime/kernel.h"

namespace j2k {
namespace {

class HtBlockDecoder final : public BlockDecoder {
 public:
  void set_plan(const Layout& layout, u64 /*coefficient_bytes*/, DeviceBlockTable blocks,
                TableUploader& plan_tables) override {
    static const HtDecodeTables kTables = HtDecodeTables::make();
    tables_ = plan_tables.add_object(kTables);
    blocks_ = blocks;
    quad_word_count_ = u64{4} * layout.quad_group_count;
  }

  void begin_batch() override { frames_.clear(); }

  void begin_frame(size_t slot_index, const BlockList& blocks, bool /*low_latency*/, ScratchPlan& scratch) override {
    if (slot_index == slots_.size()) slots_.emplace_back();
    Slot& slot = slots_[slot_index];
    slot.jobs = blocks.ht_jobs;
    slot.has_refinement_or_roi = blocks.ht_has_refinement_or_roi;
    scratch.add(slot.quads, slot.jobs.empty() ? 0 : quad_word_count_);
    scratch.add(slot.refinements, slot.has_refinement_or_roi ? quad_word_count_ : 0);
  }

  void add_frame(size_t slot_index, const BlockDecodeFrame& frame, TableUploader& tables) override {
    const Slot& slot = slots_[slot_index];
    frames_.push_back({frame, tables.add(slot.jobs), static_cast<u32>(slot.jobs.size()), slot.quads, slot.refinements});
  }

  void add_tables(TableUploader& tables) override { frames_.add_to(tables); }

  void enqueue_entropy_decoding(Stream& stream) const override {
    const auto [max_job_count, has_refinement_or_roi] = summarise_slots(0, frames_.size());
    const auto arguments = blocks_.bind_frames(frames_.get_device_frames());
    const size_t warp_count = ceil_div(max_job_count, kWarpSize);
    launch(stream, HtVlcKernel{arguments, tables_}, warp_count, frames_.size());
    if (has_refinement_or_roi) launch(stream, HtRefinementKernel{arguments}, warp_count, frames_.size());
  }

  void enqueue_reconstruction(Stream& stream, size_t first_slot, size_t frame_count) const override {
    const auto [max_job_count, has_refinement_or_roi] = summarise_slots(first_slot, frame_count);
    const auto arguments = blocks_.bind_frames(frames_.get_device_frames() + first_slot);
    has_refinement_or_roi ? launch(stream, HtMagSgnKernel<true>{arguments}, max_job_count, frame_count)
                          : launch(stream, HtMagSgnKernel<false>{arguments}, max_job_count, frame_count);
  }

 private:
  struct Slot {
    std::span<const HtDecodeJob> jobs;
    bool has_refinement_or_roi = false;
    u32* quads = nullptr;
    u32* refinements = nullptr;
  };
  struct SlotSummary {
    size_t max_job_count = 0;
    bool has_refinement_or_roi = false;
  };

  SlotSummary summarise_slots(size_t first_slot, size_t frame_count) const {
    SlotSummary summary;
    for (size_t slot = first_slot; slot < first_slot + frame_count; ++slot) {
      summary.max_job_count = std::max(summary.max_job_count, slots_[slot].jobs.size());
      summary.has_refinement_or_roi |= slots_[slot].has_refinement_or_roi;
    }
    return summary;
  }

  const HtDecodeTables* tables_ = nullptr;
  DeviceBlockTable blocks_;
  u64 quad_word_count_ = 0;
  std::deque<Slot> slots_;
  FrameTable<HtDecodeFrame> frames_;
};

}  // namespace

std::unique_ptr<BlockDecoder> make_ht_block_decoder() { return std::make_unique<HtBlockDecoder>(); }

}  // namespace j2k
