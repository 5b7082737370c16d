#include "codec/part1/step_lattice.h"

#include <algorithm>

#include "codec/tier1/size_model.h"

namespace j2k {

StepLattice choose_step_lattice(std::span<const u32> histogram, double log_step, u32 depth) {
  constexpr double kMinDetectableStep = 2.5;     // In sample values. Rounding the decoded samples blurs smaller steps.
  constexpr double kMinLastPlaneFraction = 0.2;  // Of the significant quads. They form the peak that shows the lattice.
  const auto bin = static_cast<size_t>(log_step);
  const bool is_detectable =
      to_quant_step(log_step) * get_power_of_two(depth) >= kMinDetectableStep &&
      count_quads(histogram, bin, bin + 4) >= kMinLastPlaneFraction * count_quads(histogram, bin, kHistogramBins);
  return is_detectable ? StepLattice{log_step} : StepLattice{};
}

// A decoder reconstructs the most coefficients at 1.5 steps, which is in bin 2 above the step. Rounding and clipping
// move some into bin 1, but few to near 0.5, 1 or 2 steps. A straight edge, as in a letterboxed frame, also makes a
// peak, but without these valleys.
std::optional<StepLattice> detect_step_lattice(std::span<const u32> histogram, double log_step) {
  constexpr size_t kMaxDistance = 8;
  // Another lattice needs a peak with this fraction of the quads, since graphics have peaks of their own.
  constexpr double kMinPeakFraction = 0.03, kDefaultLatticeWeight = 2;
  const auto centre_bin = static_cast<size_t>(std::max(log_step, 16.0));
  const auto get_count = [&](size_t bin) { return count_quads(histogram, bin, bin + 1); };
  const double min_height = kMinPeakFraction * count_quads(histogram, centre_bin, kHistogramBins);
  // The lowest peak decides, since the higher ones can be at any odd multiple of half a step.
  for (size_t bin = centre_bin - kMaxDistance; bin <= centre_bin + kMaxDistance; ++bin) {
    if (get_count(bin + 1) > get_count(bin + 2)) continue;
    const double peak_count = get_count(bin + 1) + get_count(bin + 2);
    const double valley_count = count_quads(histogram, bin - 1, bin + 1) + count_quads(histogram, bin + 3, bin + 5);
    const double height = (peak_count - 2 * valley_count - count_quads(histogram, bin - 5, bin - 3)) *
                          (bin % 4 == kUnitStepBin % 4 ? kDefaultLatticeWeight : 1);
    if (height > min_height) return StepLattice{static_cast<double>(bin)};
  }
  return std::nullopt;
}

}  // namespace j2k
