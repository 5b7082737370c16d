#include "codec/dwt/dwt_launcher.h"

#include "codec/dwt/kernels/dwt_kernel.h"
#include "codec/dwt/kernels/horizontal_level_kernel.h"
#include "codec/runtime/kernel.h"

namespace j2k {
namespace {

template <class Filter, bool IsInverse>
void launch_dwt_pass(Stream& stream, const DwtPass& pass, const DwtKernel<IsInverse>& arguments, size_t frame_count) {
  const auto launch_kernel = [&](const auto& kernel) { launch(stream, kernel, pass.strip_count, frame_count); };
  switch (pass.key.kind) {
    case DwtPass::Kind::mct_pixel_level:
      return launch_kernel(DwtLevelKernel<Filter, 3, true, IsInverse>{arguments});
    case DwtPass::Kind::pixel_level:
      return launch_kernel(DwtLevelKernel<Filter, 1, true, IsInverse>{arguments});
    case DwtPass::Kind::plane_level:
      return launch_kernel(DwtLevelKernel<Filter, 1, false, IsInverse>{arguments});
    case DwtPass::Kind::horizontal_level:
      if constexpr (IsInverse) launch_kernel(HorizontalLevelKernel<Filter>{arguments});
      return;
    case DwtPass::Kind::mct_copy:
      return launch_kernel(PixelCopyKernel<Filter, 3, IsInverse>{arguments});
    case DwtPass::Kind::copy:
      return launch_kernel(PixelCopyKernel<Filter, 1, IsInverse>{arguments});
  }
}

}  // namespace

template <bool IsInverse>
void DwtLauncher<IsInverse>::enqueue(Stream& stream, const DwtFrame<IsInverse>* device_frames,
                                     size_t frame_count) const {
  for (const DwtPass& pass : plan_->passes) {
    const DwtKernel<IsInverse> arguments{{}, device_frames, levels_, strips_ + pass.first_strip};
    if (pass.key.reversible) {
      launch_dwt_pass<ReversibleFilter>(stream, pass, arguments, frame_count);
    } else {
      launch_dwt_pass<IrreversibleFilter>(stream, pass, arguments, frame_count);
    }
  }
}

template class DwtLauncher<false>;
template class DwtLauncher<true>;

}  // namespace j2k
