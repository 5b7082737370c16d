#include "codec/part1/rate_control.h"

#include <algorithm>
#include <utility>

#include "codec/part1/encode_frame.h"

namespace j2k {
namespace {

constexpr double kTruncationMinFill = 0.998;  // A truncation round is cheap, so the limit is filled closely.
// The blocks are encoded to about this multiple of the size limit, by the HT size model. PSNR is highest when the
// truncation falls near the end of a bit-plane; more bit-planes are slower and no better.
constexpr double kOverfillFactor = 1.2;
// A log slope is log2 of the reduction in squared steps per byte. Nearly all passes in the last bit-plane of a
// photograph exceed this one.
constexpr double kLastPlaneLogSlope = 0.5;
// Graphics can have bit-planes that cost very few bytes. They are encoded finely enough if the passes above this log
// slope nearly fill the size limit.
constexpr double kMinGraphicsLogSlope = 2, kMinGraphicsFill = 0.95;
constexpr double kMaxLowRateBitsPerSample = 0.2;
static_assert(kLimitedTilePartCount <= CodestreamSize::kMaxTileParts);

// Returns the offset that is added to a predicted log step before it is rounded down. The nearest step is the best and
// the fastest. At low rates, though, Part 1 needs fewer bytes than the model predicts, and would not fill the limit.
double get_rounding_bias(double bits_per_sample) {
  constexpr double kMinUnbiasedBitsPerSample = 0.6;
  return 0.5 + std::clamp(std::log2(bits_per_sample / kMinUnbiasedBitsPerSample) / 2, -1.5, 0.0);
}

}  // namespace

Part1RateControl::Part1RateControl(const RateControlContext& context, const RatePlan& rate)
    : RateControl(context, rate) {}

void Part1RateControl::enter_phase(Phase phase) {
  phase_ = phase;
  request_ = {.needs_measurement = phase != Phase::slopes, .is_last = phase == Phase::unlimited};
  if (phase != Phase::truncation) count_whole_encoding();
}

u32 Part1RateControl::get_slope_threshold(u32 limit_index) const {
  return search_ ? static_cast<u32>(65536 * std::max(search_->get_value(), min_thresholds_[limit_index])) : 0;
}

u32 Part1RateControl::get_max_filler_bytes() const {
  constexpr double kMaxFillerFraction = 0.015;  // It is less than the gap that kGuaranteedFill allows.
  return filler_threshold_ != 0 ? static_cast<u32>(kMaxFillerFraction * rate_.limits.max_bytes) : 0;
}

void Part1RateControl::add_histogram(std::span<const u32> histogram) {
  enter_phase(needs_slopes() ? Phase::slopes : Phase::unlimited);
  if (!rate_.defers_quantisation) return;
  bytes_by_step_ = predict_sizes(histogram, context_.plan.layout.blocks.size()).frame;
  const double log_step = std::min(bytes_by_step_.find_value(kOverfillFactor * rate_.limits.max_bytes), kMaxLogStep);
  has_histogram_peaks_ = has_histogram_peaks(histogram, log_step);
  const double bits_per_sample = 8.0 * rate_.limits.max_bytes / context_.plan.format.get_sample_count();
  if (has_histogram_peaks_) {
    const std::optional<StepLattice> detected = detect_step_lattice(histogram, log_step);
    lattice_ = detected.value_or(StepLattice{});
    // The extra octave reaches all passes of a previous generation, and most cheap bit-planes of graphics. Those
    // of a periodic pattern at a low rate can lie one octave deeper.
    const bool is_low_rate_graphic = !detected && bits_per_sample < kMaxLowRateBitsPerSample;
    return select_step(lattice_.round_down(log_step - (is_low_rate_graphic ? 8 : 4)));
  }
  const double rounded_log_step = std::floor(log_step + get_rounding_bias(bits_per_sample));
  lattice_ = choose_step_lattice(histogram, rounded_log_step, context_.plan.format.components[0].depth);
  select_step(lattice_.round_down(rounded_log_step));
  if (log_step > get_min_log_step())
    min_log_slope_ = static_cast<float>(kLastPlaneLogSlope + (log_step - log_step_) / 2);
}

void Part1RateControl::add_slope_histogram(std::span<const u32> slope_histogram) {
  for (u32 index = 0; index <= kLimitedTilePartCount; ++index) {
    std::vector<double>& bytes = bytes_by_slope_[index].bytes;
    bytes.assign(kSlopeBinCount + 1, 0);
    for (u32 bin = kSlopeBinCount; bin-- > 0;)
      bytes[bin] = bytes[bin + 1] + slope_histogram[index * kSlopeBinCount + bin];
    min_thresholds_[index] =
        has_tile_part_limits() && index < kLimitedTilePartCount
            ? bytes_by_slope_[index].find_value(kTruncationMinFill * rate_.limits.max_tile_part_bytes)
            : 0;
  }
  const SizeCurve curve = make_frame_curve();
  const double max_bytes = rate_.limits.max_bytes;
  context_.logger.log("rate control: encoded ", curve.get_bytes(0), " bytes before truncation, size limit ", max_bytes);
  if (!rate_.defers_quantisation) return start_truncation();
  const double fill = has_histogram_peaks_
                          ? curve.get_bytes(kSlopeBinsPerOctave * (kMinGraphicsLogSlope - kMinLogSlope)) /
                                (kMinGraphicsFill * max_bytes)
                          : curve.get_bytes(0) / max_bytes;
  const bool has_all_passes = log_step_ <= get_min_log_step() && !min_log_slope_;
  fill >= 1 || has_all_passes ? start_truncation() : encode_again(fill);
}

// The picture compresses better than the model predicted: the passes give only `fill` times the size limit.
void Part1RateControl::encode_again(double fill) {
  constexpr double kTargetFill = 1.3;
  enter_phase(Phase::slopes);
  const double encoded_log_step = log_step_ + 2 * (min_log_slope_.value_or(kLastPlaneLogSlope) - kLastPlaneLogSlope);
  const double log_step = std::min(
      bytes_by_step_.find_value(bytes_by_step_.get_bytes(encoded_log_step) * kTargetFill / std::max(fill, 1e-6)),
      encoded_log_step - (has_histogram_peaks_ ? 8 : 2));
  min_log_slope_.reset();
  select_step(whole_encoding_count_ < kMaxWholeEncodingCount ? lattice_.round_down(log_step) : get_min_log_step());
}

void Part1RateControl::add_measurement(const CodestreamSize& size) {
  context_.logger.log("rate control: measured ", size.bytes, " bytes, size limit ", rate_.limits.max_bytes,
                      ", slope threshold ", get_slope_threshold(kLimitedTilePartCount) / 65536.0);
  if (!enforce_tile_part_limits(size)) return start_truncation();
  const bool accepts_layers = !layer_search_ || layer_search_->add_measurement(size);
  if ((!search_ || add_frame_size(size.bytes)) && accepts_layers) request_ = {.is_finished = true};
}

// Raises the minimum threshold of each tile-part that exceeds its limit. Returns whether none does.
bool Part1RateControl::enforce_tile_part_limits(const CodestreamSize& size) {
  bool tile_parts_fit = true;
  for (u32 index = 0; has_tile_part_limits() && index < kLimitedTilePartCount; ++index) {
    if (size.tile_part_bytes[index] <= rate_.limits.max_tile_part_bytes) continue;
    const double threshold = std::max(search_->get_value(), min_thresholds_[index]);
    const double target_bytes = bytes_by_slope_[index].get_bytes(threshold) * kTruncationMinFill *
                                rate_.limits.max_tile_part_bytes / size.tile_part_bytes[index];
    min_thresholds_[index] = std::max(bytes_by_slope_[index].find_value(target_bytes), threshold + 1.0 / 256);
    if (min_thresholds_[index] > kSlopeBinCount + 1) throw_size_limit_too_small();
    tile_parts_fit = false;
  }
  return tile_parts_fit;
}

// Returns whether the search accepts `bytes`.
bool Part1RateControl::add_frame_size(u64 bytes) {
  if (should_continue(search_->add_measurement(bytes))) return false;
  if (fills_size_limit(bytes) || !search_->get_last_over_limit() || filler_threshold_ != 0) return true;
  // In a small frame, the next pass can be too large for the gap below the size limit. Smaller ones then fill the gap.
  filler_threshold_ = get_slope_threshold(kLimitedTilePartCount);
  search_->restart();
  return !should_continue(search_->add_measurement(bytes));
}

void Part1RateControl::start_truncation() {
  enter_phase(Phase::truncation);
  SizeCurve curve = make_frame_curve();
  if (context_.plan.settings.layer_count > 1) layer_search_.emplace(context_.plan, rate_, curve);
  if (rate_.limits.max_bytes == 0) return;
  // The curve's header sizes are estimates, so a frame that may fit with all its passes is first measured with all.
  const bool may_fit = curve.get_bytes(0) < 1.02 * rate_.limits.max_bytes;
  search_.emplace(std::move(curve), 0, kSlopeBinCount, make_goal(kTruncationMinFill, kTruncationMinFill));
  if (may_fit) search_->start_at(0);
}

SizeCurve Part1RateControl::make_frame_curve() const {
  SizeCurve curve{std::vector<double>(kSlopeBinCount + 1)};
  for (u32 index = 0; index <= kLimitedTilePartCount; ++index) {
    const double max_bytes = bytes_by_slope_[index].get_bytes(min_thresholds_[index]);
    for (u32 bin = 0; bin <= kSlopeBinCount; ++bin)
      curve.bytes[bin] += std::min(bytes_by_slope_[index].bytes[bin], max_bytes);
  }
  return curve;
}

}  // namespace j2k
