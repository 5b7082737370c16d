#include <deque>

#include "codec/part1/block_coder.h"
#include "codec/part1/block_scheduler.h"
#include "codec/part1/decode_kernel.h"
#include "codec/part1/reconstruction_kernel.h"
#include "codec/runtime/kernel.h"
#include "codec/runtime/stopwatch.h"

namespace j2k {
namespace {

class Part1BlockDecoder final : public BlockDecoder {
 public:
  explicit Part1BlockDecoder(const Part1Resources& resources) : resources_(resources) {}

  void set_plan(const Layout& /*layout*/, u64 coefficient_bytes, DeviceBlockTable blocks,
                TableUploader& plan_tables) override {
    mq_tables_ = plan_tables.add_object(MqTables::get());
    coefficient_bytes_ = coefficient_bytes;
    blocks_ = blocks;
  }

  void begin_batch() override {
    frames_.clear();
    schedules_.clear();
  }

  void begin_frame(size_t slot_index, const BlockList& blocks, bool low_latency, ScratchPlan& /*scratch*/) override {
    if (slot_index == slots_.size()) slots_.emplace_back(resources_);
    Slot& slot = slots_[slot_index];
    slot.jobs = blocks.part1_jobs;
    slot.has_mode_switches = blocks.part1_has_mode_switches;
    {
      const Stopwatch stopwatch(resources_.stats, "parse");
      slot.schedule.build(slot.jobs, CodecDirection::decode, coefficient_bytes_, low_latency);
    }
    if (slot.jobs.empty()) return;
    ScratchPlan scratch;
    scratch.add(slot.bitmaps, slot.schedule.bitmap_vector_count);
    scratch.add(slot.unstuffed_words, blocks.unstuffed_word_count);
    scratch.add(slot.results, slot.jobs.size());
    scratch.allocate(slot.arena);
  }

  void add_frame(size_t slot_index, const BlockDecodeFrame& frame, TableUploader& tables) override {
    const Slot& slot = slots_[slot_index];
    frames_.push_back(
        {frame, slot.schedule.add_to(tables, slot.jobs, slot.bitmaps), slot.unstuffed_words, slot.results});
    schedules_.push_back(&slot.schedule);
  }

  void add_tables(TableUploader& tables) override {
    frames_.add_to(tables);
    group_batches_.build(schedules_, tables);
  }

  void enqueue_entropy_decoding(Stream& stream) const override {
    if (group_batches_.get_batch_count() != 0) enqueue_passes(stream, 0, 0, frames_.size());
  }

  void enqueue_reconstruction(Stream& stream, size_t first_slot, size_t frame_count) const override {
    for (size_t batch = 0; batch < group_batches_.get_batch_count(); ++batch) {
      // A later group batch reuses the bitmaps, which are free only after the reconstruction of the previous one.
      if (batch != 0) enqueue_passes(stream, batch, first_slot, frame_count);
      const auto range = group_batches_.get_launch_range(batch, first_slot, frame_count);
      launch(stream, ReconstructCoefficientsKernel{bind_frames(first_slot), range.device_batches},
             range.max_block_count, frame_count);
    }
  }

 private:
  struct Slot {
    explicit Slot(const Part1Resources& resources) : arena(resources.device, resources.scratch_peak) {}

    Arena arena;
    std::span<const Part1DecodeJob> jobs;
    bool has_mode_switches = false;
    BlockSchedule schedule;
    BitmapVector* bitmaps = nullptr;
    u32* unstuffed_words = nullptr;
    Part1DecodeResult* results = nullptr;
  };

  BlockKernel<Part1DecodeFrame> bind_frames(size_t first_slot) const {
    return blocks_.bind_frames(frames_.get_device_frames() + first_slot);
  }

  void enqueue_passes(Stream& stream, size_t batch, size_t first_slot, size_t frame_count) const {
    bool has_mode_switches = false;
    for (size_t slot = first_slot; slot < first_slot + frame_count; ++slot)
      has_mode_switches |= slots_[slot].has_mode_switches;
    const auto range = group_batches_.get_launch_range(batch, first_slot, frame_count);
    const auto launch_kernel = [&](const auto& kernel) { launch(stream, kernel, range.max_group_count, frame_count); };
    has_mode_switches
        ? launch_kernel(Part1DecodeKernel<true>{bind_frames(first_slot), range.device_batches, mq_tables_})
        : launch_kernel(Part1DecodeKernel<false>{bind_frames(first_slot), range.device_batches, mq_tables_});
  }

  Part1Resources resources_;
  const MqTables* mq_tables_ = nullptr;
  u64 coefficient_bytes_ = 0;
  DeviceBlockTable blocks_;
  std::deque<Slot> slots_;
  FrameTable<Part1DecodeFrame> frames_;
  std::vector<const BlockSchedule*> schedules_;
  GroupBatchTable group_batches_;
};

}  // namespace

std::unique_ptr<BlockDecoder> make_part1_block_decoder(const Part1Resources& resources) {
  return std::make_unique<Part1BlockDecoder>(resources);
}

}  // namespace j2k
