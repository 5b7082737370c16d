// The encoder's step from pixels to coefficients: colour transform, wavelet and quantisation.
#pragma once

#include <deque>

#include "codec/dwt/dwt_launcher.h"
#include "codec/runtime/clear_list.h"
#include "codec/runtime/scratch_plan.h"

namespace j2k {

class ForwardTransform {
 public:
  ForwardTransform(const Layout& layout, const DwtPlan& plan, TableUploader& plan_tables)
      : launcher_(plan, plan_tables),
        bound_indices_(plan_tables.add(layout.occupancy_indices)),
        bound_count_(size_t{4} * layout.occupancy_word_count),
        plane_bytes_(plan.plane_bytes) {}

  struct Regions {
    ScratchPlan::Region subbands;  // They are dead after the frame's last round.
    ScratchPlan::Region planes;    // They are live only during the transform.
  };

  Regions begin_frame(size_t slot, u64 subband_bytes, bool ll1_is_16bit, ScratchPlan& scratch) {
    if (slot == slots_.size()) slots_.emplace_back();
    auto& [frame, planes] = slots_[slot];
    frame.ll1_is_16bit = ll1_is_16bit;
    const Regions regions{scratch.add(frame.coefficients.data, subband_bytes), scratch.add(planes, plane_bytes_)};
    scratch.add(frame.magnitude_bounds, bound_count_);
    return regions;
  }

  // `subbands` is the device's table for this round.
  EncoderCoefficients get_coefficients(size_t slot, const SubbandParams* subbands) const {
    return {{slots_[slot].frame.coefficients.data, subbands}, slots_[slot].frame.magnitude_bounds, bound_indices_};
  }

  // Transforms the frame in this round.
  void add_frame(size_t slot, const PictureView& picture, const SubbandParams* subbands, ClearList& clear_list) {
    auto& [frame, planes] = slots_[slot];
    frame.plane_word_offset = (planes - frame.coefficients.data) / 4;
    frame.picture = picture;
    frame.coefficients.subbands = subbands;
    clear_list.add(frame.magnitude_bounds, bound_count_);
    frames_.push_back(frame);
  }

  void add_tables(TableUploader& tables) { frames_.add_to(tables); }

  void enqueue_round(Stream& stream) {
    launcher_.enqueue(stream, frames_.get_device_frames(), frames_.size());
    frames_.clear();
  }

 private:
  struct Slot {
    ForwardDwtFrame frame = {};
    u8* planes = nullptr;
  };

  DwtLauncher<false> launcher_;
  const u32* bound_indices_;
  size_t bound_count_;
  u64 plane_bytes_;
  std::deque<Slot> slots_;
  FrameTable<ForwardDwtFrame> frames_;
};

}  // namespace j2k
