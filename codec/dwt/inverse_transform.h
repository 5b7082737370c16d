// The decoder's step from coefficients to pixels: dequantisation, wavelet and colour transform.
#pragma once

#include <optional>
#include <span>

#include "codec/dwt/dwt_launcher.h"
#include "codec/dwt/zero_blocks_kernel.h"

namespace j2k {

class InverseTransform {
 public:
  // The plan must stay alive until the next call.
  void set_plan(const DwtPlan& plan, DeviceBlockTable blocks, TableUploader& plan_tables);

  void begin_batch();
  // The intermediate planes follow the first `subband_bytes` of the buffer. `occupancy` and `empty_blocks` are those of
  // the frame's BlockList.
  void add_frame(const CoefficientBuffer& coefficients, u64 subband_bytes, const PictureView& picture,
                 std::span<const u8> occupancy, std::span<const u32> empty_blocks, TableUploader& tables);
  void add_tables(TableUploader& tables);

  void enqueue_sub_batch(Stream& stream, size_t first_slot, size_t frame_count) const;

 private:
  std::optional<DwtLauncher<true>> launcher_;
  DeviceBlockTable blocks_;
  FrameTable<InverseDwtFrame> frames_;
  FrameTable<ZeroBlocksFrame> zero_frames_;
};

}  // namespace j2k
