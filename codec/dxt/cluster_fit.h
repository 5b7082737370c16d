// Cluster fit: sorts 16 pixels along an axis, and finds which of the 969 partitions into four consecutive clusters is
// best approximated by evenly spaced levels.
//
// With cluster boundaries after i <= j <= k pixels, the least-squares line reduces the error by covariance^2 /
// variance. Both follow from prefix sums at the three boundaries. The loops over j and k are unrolled, so the sums stay
// in registers.
#pragma once

#include "codec/dxt/endpoint_math.h"

namespace j2k::dxt {

// A bitonic sorting network, whose control flow is independent of the keys.
J2K_FN void sort_keys(Words<kPixelCount>& keys) {
  J2K_UNROLL
  for (u32 merge = 0; merge < 4; ++merge) {
    J2K_UNROLL
    for (u32 pass = 0; pass < 4; ++pass) {
      J2K_UNROLL
      for (u32 i = 0; i < kPixelCount; ++i) {
        const u32 partner = i ^ (pass == 0 ? (2U << merge) - 1 : 1U << merge >> pass);
        if (partner <= i) continue;
        const u32 low = min(keys.at[i], keys.at[partner]);
        keys.at[partner] = max(keys.at[i], keys.at[partner]);
        keys.at[i] = low;
      }
    }
  }
}

struct ClusterFit {
  AffineMap three_level_map, four_level_map;
};

// `positions` must have a weighted mean of 0 and magnitudes below 256. `weights` must be integers from 1 to 255, and
// all 1 unless `Weighted`.
template <bool Weighted>
J2K_FN ClusterFit fit_clusters(const RegisterArray<float, kPixelCount>& positions,
                               const RegisterArray<float, kPixelCount>& weights) {
  // With this bias all positions have the same exponent, so they sort as integers. The lowest byte carries the weight.
  constexpr float kPositionBias = 768;
  Words<kPixelCount> keys;
  J2K_UNROLL
  for (u32 i = 0; i < kPixelCount; ++i)
    keys.at[i] = byte_permute(float_to_bits(positions.at[i] + kPositionBias), to_integer(weights.at[i]), 0x3214);
  sort_keys(keys);

  float weight_sums[kPixelCount + 1] = {}, position_sums[kPixelCount + 1] = {};
  J2K_UNROLL
  for (u32 i = 0; i < kPixelCount; ++i) {
    const float weight = Weighted ? extract_channel(keys.at[i], 0) : 1;
    weight_sums[i + 1] = weight_sums[i] + weight;
    position_sums[i + 1] = multiply_add(bits_to_float(keys.at[i]) - kPositionBias, weight, position_sums[i]);
  }
  const float inverse_total_weight = 1 / weight_sums[kPixelCount];
  J2K_UNROLL
  for (u32 i = 1; i <= kPixelCount; ++i) {
    weight_sums[i] *= inverse_total_weight;
    position_sums[i] =
        multiply_add(-weight_sums[i], position_sums[kPixelCount], position_sums[i]) * inverse_total_weight;
  }

  // Levels are numbered in descending order here: a pixel's level is the number of boundaries that follow it.
  float best_squared_covariance = 0, best_variance = 1, best_mean = 1;
  const auto make_map = [&](float step_count) {
    return AffineMap{best_variance / ((sqrtf(best_squared_covariance) + kEpsilon) * step_count),
                     1 - best_mean / step_count};
  };
  ClusterFit fit{};
  J2K_ROLLED
  for (u32 i = 0; i < kPixelCount; ++i) {
    float first_weight_sum = 0, first_position_sum = 0;
    J2K_UNROLL
    for (u32 j = 0; j < kPixelCount; ++j) {
      if (j < i) continue;
      if (j == i) first_weight_sum = weight_sums[j], first_position_sum = position_sums[j];
      const float weight_sum = first_weight_sum + weight_sums[j];
      const float position_sum = first_position_sum + position_sums[j];
      const float square_sum = multiply_add(5, first_weight_sum, multiply_add(3, weight_sums[j], kEpsilon));
      J2K_UNROLL
      for (u32 k = j; k <= kPixelCount; ++k) {
        const float mean = weight_sum + weight_sums[k];
        const float variance = multiply_add(-mean, mean, square_sum + weight_sums[k]);
        const float covariance = position_sum + position_sums[k];
        const float squared_covariance = covariance * covariance;
        const bool is_better = squared_covariance * best_variance > best_squared_covariance * variance;
        best_squared_covariance = is_better ? squared_covariance : best_squared_covariance;
        best_variance = is_better ? variance : best_variance;
        best_mean = is_better ? mean : best_mean;
      }
    }
    if (i == 0) fit.three_level_map = make_map(2);  // With i = 0, the first cluster is empty.
  }
  fit.four_level_map = make_map(3);
  return fit;
}

}  // namespace j2k::dxt
