#include "bench/inputs/raster.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace j2k::bench {
namespace {

constexpr double kLobeCount = 3;

double sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

// The filter taps of one output sample: `weights` apply to the source samples from `first_index` on.
struct Taps {
  int first_index = 0;
  std::vector<float> weights;
};

// `scale` is the number of source samples per output sample.
std::vector<Taps> compute_lanczos_taps(int source_size, int size, double scale) {
  const double filter_scale = std::max(scale, 1.0);
  std::vector<Taps> taps(size);
  for (int i = 0; i < size; ++i) {
    const double centre = source_size / 2.0 + (i + 0.5 - size / 2.0) * scale;
    const int end_index = std::min<int>(std::lround(centre + kLobeCount * filter_scale), source_size);
    auto& [first_index, weights] = taps[i];
    first_index = std::max<int>(std::lround(centre - kLobeCount * filter_scale), 0);
    for (int j = first_index; j < end_index; ++j) {
      const double x = (j + 0.5 - centre) / filter_scale;
      weights.push_back(sinc(x) * sinc(x / kLobeCount));
    }
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (float& weight : weights) weight /= sum;
  }
  return taps;
}

}  // namespace

Raster resample_raster(const Raster& source, int width, int height, double crop_fraction) {
  const double scale = std::min(crop_fraction * source.width / width, crop_fraction * source.height / height);
  const std::vector<Taps> horizontal_taps = compute_lanczos_taps(source.width, width, scale);
  Raster result{width, height, {}};
  result.values.reserve(static_cast<size_t>(width) * height);
  std::vector<float> row(source.width);
  for (const Taps& vertical_taps : compute_lanczos_taps(source.height, height, scale)) {
    std::ranges::fill(row, 0.F);
    const float* input = &source.values[static_cast<size_t>(vertical_taps.first_index) * source.width];
    for (const float weight : vertical_taps.weights) {
      for (float& sum : row) sum += weight * *input++;
    }
    for (const auto& [first_index, weights] : horizontal_taps) {
      result.values.push_back(std::inner_product(weights.begin(), weights.end(), &row[first_index], 0.F));
    }
  }
  return result;
}

}  // namespace j2k::bench
