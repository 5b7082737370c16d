#include "codec/ht/rate_control.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "codec/api/size_limits.h"
#include "codec/ht/step_detection.h"

namespace j2k {
namespace {

// Each measurement encodes the whole frame, so the first is accepted even if it loses 0.07 dB.
constexpr double kHtFirstMinFill = 0.984, kHtMinFill = 0.993;
// The previous generation's log step is sought within this distance of the predicted one.
constexpr double kMaxDetectionDistance = 4;
// Rounding noise lowers the score of a detected step, and a periodic picture can reach a low score by chance.
constexpr double kMinPossibleScore = 0.2, kMinCertainScore = 0.55, kMaxPossibleSizeError = 0.03;
constexpr u32 kMaxDiscardedPlanes = 64, kMaxRestartCount = 8;

}  // namespace

HtRateControl::HtRateControl(const RateControlContext& context, const RatePlan& rate) : RateControl(context, rate) {
  enter_phase(rate.defers_quantisation ? Phase::statistics : Phase::initial);
}

void HtRateControl::enter_phase(Phase phase, HtBlockSelection selection) {
  phase_ = phase;
  selection_ = selection;
  request_ = {.needs_measurement = phase != Phase::statistics && phase != Phase::magnitudes,
              .is_last = phase == Phase::initial && rate_.limits.max_bytes == 0};
  if (request_.needs_measurement && selection == HtBlockSelection::all) count_whole_encoding();
}

double HtRateControl::get_min_detected_log_step() const {
  return std::max(search_->get_value() - kMaxDetectionDistance, get_min_log_step());
}

void HtRateControl::try_step(Phase phase, double log_step, double coarse_offset) {
  enter_phase(phase, phase == Phase::coarse_step ? HtBlockSelection::coarse_subbands : HtBlockSelection::all);
  coarse_offset_ = round_to_ht_lattice(coarse_offset);
  discarded_planes_q16_ = 0;
  select_step(log_step <= get_min_log_step() ? log_step : round_to_ht_lattice(log_step), coarse_offset_);
}

void HtRateControl::add_histogram(std::span<const u32> histogram) {
  prediction_ = predict_sizes(histogram, context_.plan.layout.blocks.size());
  if (context_.plan.is_reversible()) {
    discard_origin_ = to_log_step(get_quantisation().min_unit);
    search_.emplace(prediction_.frame, discard_origin_ + 4.0 * kLosslessPlaneBiasQ16 / 65536,
                    discard_origin_ + 4 * kMaxDiscardedPlanes, make_goal(kHtFirstMinFill, kHtMinFill));
    return try_discard_value();
  }
  search_.emplace(prediction_.frame, get_min_log_step(), kMaxLogStep, make_goal(kHtFirstMinFill, kHtMinFill));
  has_histogram_peaks_ = has_histogram_peaks(histogram, search_->get_value());
  has_histogram_peaks_ ? enter_phase(Phase::magnitudes) : try_step(Phase::step_search, search_->get_value());
}

void HtRateControl::add_magnitude_histogram(std::span<const u32> histogram) {
  const DetectedSteps steps =
      detect_steps(histogram, get_min_detected_log_step(), search_->get_value() + kMaxDetectionDistance);
  if (steps.score < kMinPossibleScore) return try_step(Phase::step_search, search_->get_value());
  try_step(steps.score < kMinCertainScore ? Phase::possible_step : Phase::final_step, steps.log_step,
           steps.coarse_offset);
}

void HtRateControl::add_measurement(u64 bytes) {
  const u64 max_bytes = rate_.limits.max_bytes;
  context_.logger.log("rate control: measured ", bytes, " bytes, size limit ", max_bytes, ", discarded bit-planes ",
                      discarded_planes_q16_ / 65536.0);
  request_ = {.is_finished = true};
  if (phase_ == Phase::initial) {
    if (max_bytes == 0 || bytes <= max_bytes) return;
    enter_phase(Phase::statistics);
    // The 9/7 coefficients were quantised, so the transform runs again to store them in fixed point.
    request_.needs_transform = !context_.plan.is_reversible();
    if (request_.needs_transform) select_step(get_min_log_step());
  } else if (phase_ == Phase::possible_step && std::abs(1.0 * bytes / max_bytes - 1) > kMaxPossibleSizeError) {
    search_->start_at(log_step_);
    continue_step_search(bytes);
  } else if (phase_ == Phase::possible_step || phase_ == Phase::final_step) {
    // Discarding keeps the boundaries of the previous generation's quantisation intervals, and other steps do not.
    if (bytes > max_bytes || !fills_size_limit(bytes)) start_discarding(bytes);
  } else if (phase_ == Phase::step_search) {
    continue_step_search(bytes);
  } else if (phase_ == Phase::coarse_step) {
    if (!search_->is_acceptable_first_size(bytes)) try_next_step(bytes);
  } else {
    continue_discarding(bytes);
  }
}

void HtRateControl::continue_step_search(u64 bytes) {
  const SizeSearch::Status status = search_->add_measurement(bytes);
  if (status == SizeSearch::Status::accepted) return;
  if (status == SizeSearch::Status::too_large) return start_discarding(bytes);
  const std::optional<double> coarse_offset = find_coarse_offset(bytes);
  coarse_offset ? try_step(Phase::coarse_step, log_step_, *coarse_offset) : try_next_step(bytes);
}

// If the size may be discontinuous and the step leaves no extra bit-plane, one whole encoding is kept in reserve for
// `continue_discarding`.
void HtRateControl::try_next_step(u64 bytes) {
  const bool needs_reserve = has_histogram_peaks_ && search_->get_value() < get_min_log_step() + 4;
  if (whole_encoding_count_ + (needs_reserve ? 1 : 0) < kMaxWholeEncodingCount) {
    try_step(Phase::step_search, search_->get_value());
  } else if (!search_->is_acceptable_first_size(bytes)) {
    start_discarding(bytes);
  }
}

// Returns the change of the coarse subbands' log step that corrects a frame of `bytes` bytes, if that costs little
// quality. These subbands have a sixteenth of the samples, so they are quick to encode again. Changing their log step
// by `offset`, where all should have changed by `ideal_offset`, costs photographs up to ideal_offset * offset / 2 dB.
std::optional<double> HtRateControl::find_coarse_offset(u64 bytes) const {
  constexpr double kTargetFill = 0.996, kMaxLossDb = 0.07;
  const SizeCurve& curve = prediction_.coarse_subbands;
  const double target_bytes = curve.get_bytes(log_step_) + (kTargetFill * rate_.limits.max_bytes - bytes);
  const double offset = curve.find_value(target_bytes) - log_step_;
  const double ideal_offset = search_->get_value() - log_step_;
  if (std::abs(offset) > kMaxCoarseOffset || ideal_offset * offset / 2 > kMaxLossDb ||
      log_step_ + offset < get_min_log_step()) {
    return std::nullopt;
  }
  return offset;
}

// Returns how often all steps are halved for a frame of `bytes` bytes, within the minimum step, the precision of the
// coefficients and the capacity of the buffers. Needless bit-planes could make decoders use wider coefficients.
u32 HtRateControl::count_extra_planes(u64 bytes) const {
  const u32 useful_count = bytes > rate_.limits.max_bytes ? 1 : 2 * bytes > rate_.limits.max_bytes ? 4 : kMaxBitPlanes;
  const u32 max_multiplier = std::ranges::max(get_quantisation().requantisers, {}, &Requantiser::multiplier).multiplier;
  const double octave_count = std::max(log_step_ + std::min(coarse_offset_, 0.0) - get_min_log_step(), 0.0) / 4;
  return std::min({useful_count, static_cast<u32>(octave_count), static_cast<u32>(std::countl_zero(max_multiplier)),
                   rate_.initial_quantisation.max_bit_plane_count - get_quantisation().max_bit_plane_count});
}

// Starts from the 9/7 frame that has just been measured. A block's bytes are the same if the signalled step is halved
// and it discards one bit-plane, so extra bit-planes let the frame grow without encoding it again.
void HtRateControl::start_discarding(u64 bytes) {
  const u32 extra_plane_count = count_extra_planes(bytes);
  select_step(log_step_, coarse_offset_, extra_plane_count);
  // Between whole bit-planes, the size is linear in the fraction of the blocks.
  SizeCurve curve{std::vector<double>(4 * kMaxDiscardedPlanes + 1)};
  for (u32 value = 0; value < curve.bytes.size(); ++value) {
    const double log_step = log_step_ - 4 * extra_plane_count + (value - value % 4);
    curve.bytes[value] =
        std::lerp(prediction_.frame.get_bytes(log_step), prediction_.frame.get_bytes(log_step + 4), value % 4 / 4.0);
  }
  search_.emplace(std::move(curve), 0, 4 * kMaxDiscardedPlanes, make_goal(kHtFirstMinFill, kHtMinFill));
  search_->start_at(4 * extra_plane_count);
  discarded_planes_q16_ = 65536 * extra_plane_count;
  continue_discarding(bytes);
}

void HtRateControl::continue_discarding(u64 bytes) {
  if (should_continue(search_->add_measurement(bytes))) return try_discard_value();
  if (fills_size_limit(bytes)) return;
  if (const auto over_limit = search_->get_last_over_limit()) {
    if (++restart_count_ > kMaxRestartCount) return;
    freeze_subbands(over_limit->value);
    search_->restart();
    return continue_discarding(bytes);
  }
  // If all bit-planes do not fill the size limit, the frame gets those of the minimum step.
  if (!context_.plan.is_reversible() && frozen_subbands_.empty() && discarded_planes_q16_ == 0 &&
      log_step_ > get_min_log_step() && whole_encoding_count_ < kMaxWholeEncodingCount) {
    try_step(Phase::final_step, get_min_log_step());
  }
}

// In a small frame, one bit-plane of one block can be too large for the gap below the size limit. The search then
// continues without the subband of that block, which is the one that changes at `over_limit_value`.
void HtRateControl::freeze_subbands(double over_limit_value) {
  HtEncodeFrame frame = {};
  frame.requantisers = get_quantisation().requantisers.data();
  frame.discard_offsets_q16 = get_quantisation().discard_offsets_q16.data();
  for (u32 index = 0; const CodeBlock& block : context_.plan.layout.blocks) {
    if (frame.count_discarded_planes(block, index, discarded_planes_q16_) !=
        frame.count_discarded_planes(block, index, to_discarded_planes_q16(over_limit_value))) {
      frozen_subbands_.insert(block.band);
    }
    ++index;
  }
}

u32 HtRateControl::to_discarded_planes_q16(double search_value) const {
  return static_cast<u32>(65536 * (search_value - discard_origin_) / 4);
}

void HtRateControl::try_discard_value() {
  if (whole_encoding_count_ >= kMaxWholeEncodingCount) {  // Each further trial encodes at most half of the blocks.
    const double previous_value = discard_origin_ + 4.0 * discarded_planes_q16_ / 65536;
    search_->start_at(std::clamp(search_->get_value(), previous_value - 2, previous_value + 2));
  }
  previous_discarded_planes_q16_ = std::exchange(discarded_planes_q16_, to_discarded_planes_q16(search_->get_value()));
  const auto change_q16 = static_cast<i32>(discarded_planes_q16_ - previous_discarded_planes_q16_);
  for (const u32 band : frozen_subbands_) get_mutable_quantisation().discard_offsets_q16[band] += change_q16;
  enter_phase(Phase::discard,
              std::abs(change_q16) >= 65536 ? HtBlockSelection::all : HtBlockSelection::changed_discard);
}

}  // namespace j2k
