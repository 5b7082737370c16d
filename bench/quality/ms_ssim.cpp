#include "bench/quality/ms_ssim.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <valarray>

namespace j2k::bench {
namespace {

// Single precision would lose the variances of nearly identical pictures.
struct SsimPlane {
  size_t width, height;
  std::valarray<double> values;
};

SsimPlane make_ssim_plane(const test::Component& component) {
  SsimPlane plane{component.width, component.height, std::valarray<double>(component.samples.size())};
  std::ranges::copy(component.samples, std::begin(plane.values));
  plane.values /= (1U << component.depth) - 1;
  return plane;
}

SsimPlane halve_ssim_plane(const SsimPlane& plane) {
  SsimPlane half{plane.width / 2, plane.height / 2, std::valarray<double>(plane.width / 2 * (plane.height / 2))};
  for (size_t index = 0; index < half.values.size(); ++index) {
    const double* top = &plane.values[index / half.width * 2 * plane.width + index % half.width * 2];
    half.values[index] = (top[0] + top[1] + top[plane.width] + top[plane.width + 1]) / 4;
  }
  return half;
}

// Applies an 11x11 Gaussian window with a standard deviation of 1.5. The edge samples repeat outside the plane.
std::valarray<double> compute_local_means(std::valarray<double> values, size_t width, size_t height) {
  constexpr size_t kRadius = 5;
  std::valarray<double> window(2 * kRadius + 1);
  for (size_t tap = 0; tap < window.size(); ++tap) window[tap] = std::exp(-std::pow(1.0 * tap - kRadius, 2) / 4.5);
  window /= window.sum();
  // Each pass filters the rows and transposes the plane.
  for (int pass = 0; pass < 2; ++pass, std::swap(width, height)) {
    std::valarray<double> transposed(values.size());
    std::vector<double> row(width + 2 * kRadius);
    for (size_t y = 0; y < height; ++y) {
      for (size_t x = 0; x < row.size(); ++x)
        row[x] = values[y * width + std::clamp(x, kRadius, width + kRadius - 1) - kRadius];
      for (size_t x = 0; x < width; ++x)
        transposed[x * height + y] = std::transform_reduce(std::begin(window), std::end(window), &row[x], 0.0);
    }
    values = std::move(transposed);
  }
  return values;
}

double compute_ms_ssim(SsimPlane first, SsimPlane second) {
  constexpr std::array kScaleExponents = {0.0448, 0.2856, 0.3001, 0.2363, 0.1333};
  constexpr double kLuminanceConstant = 0.01 * 0.01, kContrastConstant = 0.03 * 0.03;
  double product = 1;
  for (const double& exponent : kScaleExponents) {
    const auto filter = [&](const std::valarray<double>& values) {
      return compute_local_means(values, first.width, first.height);
    };
    const std::valarray<double> first_mean = filter(first.values), second_mean = filter(second.values);
    const std::valarray<double> mean_product = first_mean * second_mean;
    const std::valarray<double> mean_squares = first_mean * first_mean + second_mean * second_mean;
    std::valarray<double> similarity =
        (2.0 * (filter(first.values * second.values) - mean_product) + kContrastConstant) /
        (filter(first.values * first.values + second.values * second.values) - mean_squares + kContrastConstant);
    if (&exponent == &kScaleExponents.back())
      similarity *= (2.0 * mean_product + kLuminanceConstant) / (mean_squares + kLuminanceConstant);
    product *= std::pow(std::max(similarity.sum() / similarity.size(), 0.0), exponent);
    first = halve_ssim_plane(first);
    second = halve_ssim_plane(second);
  }
  return product;
}

}  // namespace

double compute_ms_ssim_db(const test::Image& first, const test::Image& second, ColorModel color) {
  double weighted_sum = 0, weight_sum = 0;
  for (size_t c = 0; c < first.size(); ++c) {
    const double weight = c == 0 && color == ColorModel::yuv ? 6 : 1;
    weighted_sum += weight * compute_ms_ssim(make_ssim_plane(first[c]), make_ssim_plane(second[c]));
    weight_sum += weight;
  }
  return -10 * std::log10(std::max(1 - weighted_sum / weight_sum, 0.0));
}

}  // namespace j2k::bench
