#include "codec/dwt/inverse_transform.h"

#include <algorithm>

#include "codec/runtime/kernel.h"

namespace j2k {

void InverseTransform::set_plan(const DwtPlan& plan, DeviceBlockTable blocks, TableUploader& plan_tables) {
  launcher_.emplace(plan, plan_tables);
  blocks_ = blocks;
}

void InverseTransform::begin_batch() {
  frames_.clear();
  zero_frames_.clear();
}

void InverseTransform::add_frame(const CoefficientBuffer& coefficients, u64 subband_bytes, const PictureView& picture,
                                 std::span<const u8> occupancy, std::span<const u32> empty_blocks,
                                 TableUploader& tables) {
  frames_.push_back({coefficients, picture, tables.add(occupancy), static_cast<u32>(subband_bytes / 4)});
  zero_frames_.push_back({coefficients, tables.add(empty_blocks), static_cast<u32>(empty_blocks.size())});
}

void InverseTransform::add_tables(TableUploader& tables) {
  frames_.add_to(tables);
  zero_frames_.add_to(tables);
}

void InverseTransform::enqueue_sub_batch(Stream& stream, size_t first_slot, size_t frame_count) const {
  const auto zero_frames = zero_frames_.get_host_frames().subspan(first_slot, frame_count);
  launch(stream, ZeroBlocksKernel{blocks_.bind_frames(zero_frames_.get_device_frames() + first_slot)},
         std::ranges::max(zero_frames, {}, &ZeroBlocksFrame::block_count).block_count, frame_count);
  launcher_->enqueue(stream, frames_.get_device_frames() + first_slot, frame_count);
}

}  // namespace j2k
