#include "codec/tier1/size_search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace j2k {
namespace {

constexpr u32 kMaxMeasurements = 24;
constexpr double kMinValueChange = 1.0 / 65536;

}  // namespace

double SizeCurve::get_bytes(double value) const {
  const double clamped = std::clamp(value, 0.0, static_cast<double>(bytes.size() - 1));
  const size_t index = std::min(static_cast<size_t>(clamped), bytes.size() - 2);
  return std::lerp(bytes[index], bytes[index + 1], clamped - index);
}

double SizeCurve::find_value(double target_bytes) const {
  const size_t index = std::ranges::lower_bound(bytes, target_bytes, std::greater{}) - bytes.begin();
  if (index == 0 || index == bytes.size()) return index;
  return index - (target_bytes - bytes[index]) / (bytes[index - 1] - bytes[index]);
}

SizeSearch::SizeSearch(SizeCurve curve, double min_value, double max_value, Goal goal)
    : curve_(std::move(curve)),
      min_value_(min_value),
      max_value_(max_value),
      goal_(goal),
      value_(std::clamp(curve_.find_value(get_target_bytes()), min_value, max_value)) {}

// Returns the midpoint of the accepted size range, minus `fixed_bytes`.
double SizeSearch::get_target_bytes() const {
  return std::max(goal_.max_bytes * std::midpoint(get_min_fill(), 1.0) - goal_.fixed_bytes, 0.0);
}

void SizeSearch::restart() {
  measurement_count_ = 0;
  over_limit_ = within_limit_ = std::nullopt;
}

SizeSearch::Status SizeSearch::add_measurement(u64 bytes) {
  const bool fits = bytes <= goal_.max_bytes;
  // The thresholds of other layers affect the size, so a value that was within the limit can exceed it later.
  if (!fits && within_limit_ && within_limit_->value <= value_) restart();
  const bool is_full = is_within_fill(bytes, get_min_fill());
  ++measurement_count_;
  (fits ? within_limit_ : over_limit_) = Measurement{value_, bytes};
  const bool is_exhausted =
      within_limit_ && (measurement_count_ >= kMaxMeasurements ||
                        (over_limit_ && within_limit_->value - over_limit_->value <= kMinValueChange));
  if (fits && (is_exhausted || is_full || value_ <= min_value_)) return Status::accepted;
  if (!fits && value_ >= max_value_) return Status::too_large;
  value_ = is_exhausted ? within_limit_->value : std::clamp(choose_next_value(bytes), min_value_, max_value_);
  return Status::searching;
}

double SizeSearch::choose_next_value(u64 bytes) const {
  if (over_limit_ && within_limit_) {
    // A discontinuity in the size would stall interpolation, so every second one of the later measurements bisects.
    const double fraction =
        (over_limit_->bytes - goal_.fixed_bytes - get_target_bytes()) / (over_limit_->bytes - within_limit_->bytes);
    const bool bisects = measurement_count_ > 3 && measurement_count_ % 2 == 0;
    return std::lerp(over_limit_->value, within_limit_->value, bisects ? 0.5 : std::clamp(fraction, 0.001, 0.999));
  }
  // The curve is scaled to pass through the measurement. The minimum change grows with each measurement on one side.
  const double ratio =
      std::clamp(get_target_bytes() / std::max<double>(bytes - std::min(bytes, goal_.fixed_bytes), 1), 1.0 / 64, 64.0);
  const double predicted = curve_.find_value(std::max(curve_.get_bytes(value_), 1.0) * ratio);
  const double min_change = std::ldexp(kMinValueChange, 3 * static_cast<int>(measurement_count_));
  return over_limit_ ? std::max(predicted, value_ + min_change) : std::min(predicted, value_ - min_change);
}

}  // namespace j2k
