#include "codec/tier1/rate_control.h"

#include <algorithm>

#include "codec/runtime/error.h"

namespace j2k {

void RateControl::select_step(double log_step, double coarse_offset, u32 extra_plane_count) {
  log_step_ = std::clamp<double>(log_step, get_min_log_step(), kMaxLogStep);
  const double quant_step = to_quant_step(log_step_);
  const double coarse_factor = std::exp2(coarse_offset / 4);
  context_.logger.log("rate control: base step ", quant_step, ", times ", coarse_factor, " in the coarse subbands");
  quantisation_ =
      rate_.quantiser.make_plan({quant_step, coarse_factor, extra_plane_count}, CoefficientFormat::fixed_point);
}

void RateControl::count_whole_encoding() {
  context_.logger.log("rate control: encoding all blocks, attempt ", ++whole_encoding_count_);
}

void RateControl::throw_bit_plane_overflow() const {
  throw Error(ErrorCode::internal, "internal error: a coefficient exceeds the bit-planes of its subband (",
              context_.plan.format.width, "x", context_.plan.format.height, " frame, depth ",
              +context_.plan.format.components[0].depth, ", ", *context_.plan.settings.level_count,
              " levels); please report this");
}

double RateControl::get_min_log_step() const {
  return to_log_step(rate_.limits.quant_step != 0 ? rate_.limits.quant_step : rate_.limits.min_quant_step);
}

bool RateControl::should_continue(SizeSearch::Status status) const {
  if (status == SizeSearch::Status::too_large) throw_size_limit_too_small();
  return status == SizeSearch::Status::searching;
}

void RateControl::throw_size_limit_too_small() const {
  throw Error(ErrorCode::invalid_argument, "a size limit of ", rate_.limits.max_bytes,
              " bytes is too small for the frame's headers");
}

}  // namespace j2k
