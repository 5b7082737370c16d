#include "codec/pixel/convert/resampling_filter.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

namespace j2k {
namespace {

constexpr double kLobeCount = 3;
constexpr double kPositionTolerance = 1e-9;  // In samples. It absorbs the rounding of the grids' positions.

double evaluate_lanczos(double distance) {
  const double angle = std::numbers::pi * std::abs(distance);
  if (angle < kPositionTolerance) return 1;
  if (std::abs(distance) >= kLobeCount) return 0;
  return kLobeCount * std::sin(angle) * std::sin(angle / kLobeCount) / (angle * angle);
}

}  // namespace

ResamplingFilter::ResamplingFilter(const AxisMapping& mapping)
    : mapping(mapping), first_taps(mapping.target.sample_count) {
  const auto& [source, target, first_index, end_index] = mapping;
  if (first_index == end_index) return;
  const auto get_center = [&](u32 index) {
    return (target.first_position + index * target.spacing - source.first_position) / source.spacing;
  };
  const double first_center = std::round(get_center(first_index));
  const bool is_copy = source.spacing == target.spacing &&
                       std::abs(get_center(first_index) - first_center) < kPositionTolerance && first_center >= 0 &&
                       first_center + (end_index - first_index) <= source.sample_count;
  const double stretch = std::max(1.0, target.spacing / source.spacing);
  const auto unclamped_tap_count = is_copy ? 1 : static_cast<i64>(std::ceil(2 * kLobeCount * stretch));
  tap_count = std::min<i64>(unclamped_tap_count, source.sample_count);
  weights.resize(size_t{tap_count} * round_up(target.sample_count, kChunkColumnCount));

  for (u32 index = first_index; index < end_index; ++index) {
    const double center = get_center(index);
    const auto first = static_cast<i64>(is_copy ? std::round(center) : std::floor(center - kLobeCount * stretch) + 1);
    first_taps[index] = std::clamp<i64>(first, 0, source.sample_count - tap_count);
    const auto get_weight = [&](size_t tap) -> double& {
      return weights[get_weight_offset(index, tap_count) + tap * kChunkColumnCount];
    };
    double sum = 0;
    for (i64 position = first; position < first + unclamped_tap_count; ++position) {
      const double weight = evaluate_lanczos((static_cast<double>(position) - center) / stretch);
      get_weight(std::clamp<i64>(position, 0, source.sample_count - 1) - first_taps[index]) += weight;
      sum += weight;
    }
    for (u32 tap = 0; tap < tap_count; ++tap) get_weight(tap) /= sum;
  }

  if (is_copy) {
    kind = FilterKind::copy;
    copy_offset = first_taps[first_index] - first_index;
  }
  const auto make_periodic = [&](FilterKind periodic_kind, u32 phase_count, u32 periodic_tap_count) {
    kind = periodic_kind;
    for (u32 phase = 0; phase < phase_count; ++phase) {
      const auto taps = std::span(periodic_weights).subspan(size_t{phase} * periodic_tap_count, periodic_tap_count);
      const double first_distance = -get_center(phase) - count_leading_taps(periodic_tap_count);
      for (u32 tap = 0; tap < periodic_tap_count; ++tap) taps[tap] = evaluate_lanczos((first_distance + tap) / stretch);
      const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
      for (double& weight : taps) weight /= sum;
    }
  };
  if (source.spacing == 2 * target.spacing && get_center(0) >= -1 && get_center(1) <= 1)
    make_periodic(FilterKind::doubling, 2, kDoublingTapCount);
  if (target.spacing == 2 * source.spacing && get_center(0) >= 0 && get_center(0) <= 1)
    make_periodic(FilterKind::halving, 1, kHalvingTapCount);
  find_interior_chunks();
}

void ResamplingFilter::find_interior_chunks() {
  if (kind == FilterKind::general || copy_offset % kQuadSize != 0) return;
  for (u32 first = round_up(mapping.first_index, kChunkColumnCount); first + kChunkColumnCount <= mapping.end_index;
       first += kChunkColumnCount) {
    const u32 end = first + kChunkColumnCount;
    const u32 source_end = kind == FilterKind::doubling ? end / 2 + kDoublingMargin : 2 * end + kHalvingMargin;
    if (kind != FilterKind::copy && (first == 0 || source_end > mapping.source.sample_count)) continue;
    if (interior_count == 0) first_interior_index = first;
    interior_count += kChunkColumnCount;
  }
}

}  // namespace j2k
