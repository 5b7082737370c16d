#include "codec/tier1/size_model.h"

#include <algorithm>
#include <numeric>

namespace j2k {
namespace {

// The model is that of HT, fitted to photographs and footage at 0.5 to 3.5 bits a pixel. A quad's bits depend on how
// many bins its largest magnitude is above the step. Quads just below the step model the cost of sparse areas.
SizeCurve predict_block_bytes(std::span<const u32> quad_counts) {
  constexpr size_t kBinsBelow = 4;
  constexpr double kBitsBelow = 0.344, kBitsAt = 3.86, kBitsAbove = 5.74, kBitsPerBin = 1.249;
  SizeCurve curve{std::vector<double>(kHistogramBins + 1)};
  double quad_count_above = 0;
  double total_distance = 0;  // The sum of those quads' distances from `bin`.
  for (size_t bin = kHistogramBins; bin-- > 0;) {
    const auto counts_below = quad_counts.first(bin).last(std::min(bin, kBinsBelow));
    total_distance += quad_count_above;
    curve.bytes[bin] = (kBitsBelow * std::reduce(counts_below.begin(), counts_below.end(), 0.0) +
                        kBitsAt * quad_counts[bin] + kBitsAbove * quad_count_above + kBitsPerBin * total_distance) /
                       8;
    quad_count_above += quad_counts[bin];
  }
  return curve;
}

}  // namespace

SizePrediction predict_sizes(std::span<const u32> histogram, size_t block_count) {
  constexpr double kHeaderBytesPerBlock = 4.2;
  SizePrediction prediction{predict_block_bytes(histogram.first(kHistogramBins)),
                            predict_block_bytes(histogram.subspan(kHistogramBins, kHistogramBins))};
  for (size_t bin = 0; bin <= kHistogramBins; ++bin) {
    double& bytes = prediction.frame.bytes[bin];
    bytes += prediction.coarse_subbands.bytes[bin];
    bytes += std::min(bytes / 2, kHeaderBytesPerBlock * block_count);
  }
  return prediction;
}

double count_quads(std::span<const u32> histogram, size_t first_bin, size_t end_bin) {
  double count = 0;
  for (size_t bin = first_bin; bin < end_bin; ++bin) count += 0.0 + histogram[bin] + histogram[kHistogramBins + bin];
  return count;
}

bool has_histogram_peaks(std::span<const u32> histogram, double log_step) {
  constexpr size_t kBinsBelow = 4, kBinsAbove = 12, kNeighbourCount = 4;
  // Even the histogram of pure noise rises by at most 4 times in two bins.
  constexpr double kMinValleyRatio = 1.5, kMinRiseRatio = 8;
  const size_t first_bin = std::clamp<size_t>(log_step, 16, kHistogramBins - 32) - kBinsBelow;
  const auto get_count = [&](size_t bin) { return count_quads(histogram, bin, bin + 1); };
  const double significant_count = count_quads(histogram, first_bin + kBinsBelow, kHistogramBins);
  // Smaller differences may be due to chance or to sampling, and have little effect on the size.
  const double min_difference = 0.01 * significant_count + 2 * std::sqrt(significant_count);
  for (size_t bin = first_bin; bin < first_bin + kBinsBelow + kBinsAbove; ++bin) {
    double max_below = 0;
    for (size_t distance = 1; distance <= kNeighbourCount; ++distance)
      max_below = std::max(max_below, get_count(bin - distance));
    const double max_above = std::max(get_count(bin + 1), get_count(bin + 2));
    if (std::min(max_below, max_above) > kMinValleyRatio * get_count(bin) + min_difference ||
        max_above > kMinRiseRatio * get_count(bin) + min_difference) {
      return true;
    }
  }
  return false;
}

}  // namespace j2k
