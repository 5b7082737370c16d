#include "codec/ht/step_detection.h"

#include <algorithm>
#include <vector>

#include "codec/tier1/coefficient_stats.h"

namespace j2k {
namespace {

// The sums for each candidate step over one set of bins. A magnitude scores 1 at a midpoint, and -1 at the boundary of
// an interval. Those in the dead zone do not count.
struct MidpointScores {
  // The steps are in units of the histogram's smallest magnitude.
  MidpointScores(std::span<const u32> bins, std::span<const float> reciprocal_steps)
      : scores(reciprocal_steps.size()), counts(reciprocal_steps.size()) {
    for (u32 bin = 0; bin < bins.size(); ++bin) {
      if (bins[bin] == 0) continue;
      const auto count = static_cast<float>(bins[bin]);
      const float magnitude = (1 + (bin % kMagnitudeBinsPerOctave + 0.5F) / kMagnitudeBinsPerOctave) *
                              (1U << bin / kMagnitudeBinsPerOctave);
      for (size_t candidate = 0; candidate < scores.size(); ++candidate) {
        const float quotient = magnitude * reciprocal_steps[candidate];
        const auto index = static_cast<i32>(quotient);
        const float weight = count * static_cast<float>(std::min(index, 1));
        scores[candidate] += weight * (1 - 4 * std::abs(quotient - static_cast<float>(index) - 0.5F));
        counts[candidate] += weight;
      }
    }
  }

  std::vector<float> scores, counts;
};

}  // namespace

DetectedSteps detect_steps(std::span<const u32> histogram, double min_log_step, double max_log_step) {
  // Of steps that score alike, as when one set of bins is empty, the larger and the more similar ones are preferred.
  constexpr double kGainPerCandidate = 1e-4, kCostPerOffset = 0.01;
  constexpr auto kMaxOffset = static_cast<i32>(kMaxCoarseOffset * kHtLatticeDensity);
  const auto get_log_step = [&](i32 candidate) {
    return round_to_ht_lattice(min_log_step) + 1.0 * candidate / kHtLatticeDensity;
  };
  std::vector<float> reciprocal_steps;
  i32 candidate_count = 0;
  for (; get_log_step(candidate_count) <= max_log_step; ++candidate_count)
    reciprocal_steps.push_back(static_cast<float>(std::exp2((min_log_step - get_log_step(candidate_count)) / 4)));
  const MidpointScores fine(histogram.first(kMagnitudeBins), reciprocal_steps);
  const MidpointScores coarse(histogram.last(kMagnitudeBins), reciprocal_steps);

  double best_score = 0;
  i32 best_fine = 0, best_coarse = 0;
  for (i32 fine_index = 0; fine_index < candidate_count; ++fine_index) {
    const i32 end_index = std::min(fine_index + kMaxOffset + 1, candidate_count);
    for (i32 coarse_index = std::max(fine_index - kMaxOffset, 0); coarse_index < end_index; ++coarse_index) {
      const double score =
          (fine.scores[fine_index] + coarse.scores[coarse_index]) * (1 + kGainPerCandidate * fine_index) -
          kCostPerOffset * std::abs(coarse_index - fine_index);
      if (score <= best_score) continue;
      best_score = score;
      best_fine = fine_index;
      best_coarse = coarse_index;
    }
  }
  return {get_log_step(best_fine), get_log_step(best_coarse) - get_log_step(best_fine),
          best_score / std::max(fine.counts[best_fine] + coarse.counts[best_coarse], 1.0F)};
}

}  // namespace j2k
