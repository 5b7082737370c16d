// The colour half of a DXT block: two RGB565 endpoints, and for each pixel the index of one of four levels between
// them. DXT1 also has a three-level mode.
//
// A fit starts from an affine map along the pixels' principal axis. It then alternates between assigning the pixels to
// their nearest levels and solving for the best endpoints on the RGB565 grid. `BestQuality` tries more initial maps.
#pragma once

#include "codec/dxt/cluster_fit.h"

namespace j2k::dxt {

using Rgb = RegisterArray<float, 3>;

J2K_FN float dot(const Rgb& first, const Rgb& second, float sum = 0) {
  J2K_UNROLL
  for (u32 c = 0; c < 3; ++c) sum = multiply_add(first.at[c], second.at[c], sum);
  return sum;
}

template <class ChannelFn>
J2K_FN Rgb make_rgb(ChannelFn channel_fn) {
  return {channel_fn(0), channel_fn(1), channel_fn(2)};
}

constexpr float get_max_code(u32 channel) { return channel == 1 ? 63 : 31; }
// Expands a 5-bit or 6-bit code to 8 bits by replicating its highest bits.
J2K_FN float expand_code(float code, u32 channel) {
  return round_to_nearest(multiply_add(code, channel == 1 ? 65 / 16.F : 33 / 4.F, -15 / 32.F));
}

struct Endpoints {
  Rgb low, high;     // Codes of 5, 6 and 5 bits.
  float step_count;  // 3 for four levels, or 2 for three.
  float error;       // The squared error, minus that of coding every pixel as the mean colour.
};

// `WithAlpha` is for DXT3 and DXT5, whose pixels may have weights, and whose blocks always have four levels.
template <bool BestQuality, bool WithAlpha>
class ColorFit {
 public:
  // `metric` holds the weight of each channel's squared error. The largest weight is 1.
  J2K_FN ColorFit(const Pixels& pixels, const Rgb& metric, bool alpha_weighted) : metric_(metric) {
    Rgb sum{};
    J2K_UNROLL
    for (u32 i = 0; i < kPixelCount; ++i) {
      weights_.at[i] = WithAlpha && alpha_weighted ? max(extract_channel(pixels.at[i], 3), 1.F) : 1;
      points_[i] = make_rgb([&](u32 c) { return extract_channel(pixels.at[i], c); });
      total_weight_ += weights_.at[i];
      sum = make_rgb([&](u32 c) { return multiply_add(points_[i].at[c], weights_.at[i], sum.at[c]); });
    }
    inverse_total_weight_ = 1 / total_weight_;
    mean_ = make_rgb([&](u32 c) { return sum.at[c] * inverse_total_weight_; });
    J2K_UNROLL
    for (Rgb& point : points_) point = make_rgb([&](u32 c) { return point.at[c] - mean_.at[c]; });
  }

  J2K_FN Words<2> encode_block() const {
    Endpoints endpoints = BestQuality ? search_endpoints() : fit_range();
    u32 first = pack_rgb565(endpoints.low), second = pack_rgb565(endpoints.high);
    // The order of the endpoints signals the level count. Equal endpoints signal three; all pixels then use the first.
    if ((first < second) == (endpoints.step_count == 3)) {
      endpoints = {endpoints.high, endpoints.low, endpoints.step_count, endpoints.error};
      first = pack_rgb565(endpoints.low), second = pack_rgb565(endpoints.high);
    }
    return {first | second << 16, BestQuality ? match_indices(endpoints) : project_indices(endpoints)};
  }

 private:
  // dot(colour, direction) + offset is a colour's fraction of the distance from the low endpoint to the high one.
  struct Projection {
    Rgb direction;
    float offset;
  };
  // Weighted sums of the pixels' levels, of their squares, and of their products with the colours.
  struct Moments {
    float level_sum, square_sum;
    Rgb product_sums;
  };

  J2K_FN static u32 pack_rgb565(const Rgb& codes) { return to_integer(dot(codes, {2048, 32, 1})); }
  J2K_FN static Projection project_on_axis(const Rgb& axis, AffineMap map) {
    return {make_rgb([&](u32 c) { return axis.at[c] * map.scale; }), map.offset};
  }
  J2K_FN static Endpoints select_better(const Endpoints& first, const Endpoints& second) {
    return second.error < first.error ? second : first;
  }

  J2K_FN Endpoints fit_range() const {
    const Rgb axis = find_principal_axis();
    float low = 0, high = 0;
    J2K_UNROLL
    for (const Rgb& point : points_) low = min(low, dot(point, axis)), high = max(high, dot(point, axis));
    return select_better(fit_flat(3), refine_endpoints(project_on_axis(axis, AffineMap::from_range(low, high)), 3));
  }

  // If a block spans few codes, RGB565 quantisation affects the error more than the clustering does. So each cluster
  // fit is also tried scaled into the lower levels, and into the upper levels.
  J2K_FN Endpoints search_endpoints() const {
    const Rgb axis = find_principal_axis();
    RegisterArray<float, kPixelCount> positions;
    J2K_UNROLL
    for (u32 i = 0; i < kPixelCount; ++i) positions.at[i] = dot(points_[i], axis);
    const ClusterFit clusters = fit_clusters<WithAlpha>(positions, weights_);
    Endpoints best = fit_flat(3);
    if (!WithAlpha) best = select_better(best, fit_flat(2));
    const auto scale_map = [](AffineMap map, float factor, bool upper) {
      return AffineMap{map.scale * factor, multiply_add(map.offset, factor, upper ? 1 - factor : 0)};
    };
    J2K_ROLLED
    for (u32 start_index = 0; start_index < (WithAlpha ? 5 : 6); ++start_index) {
      const AffineMap map = start_index == 0  ? clusters.four_level_map
                            : start_index < 3 ? scale_map(clusters.three_level_map, 2 / 3.F, start_index == 2)
                            : start_index < 5 ? scale_map(clusters.four_level_map, 0.4F, start_index == 4)
                                              : clusters.three_level_map;
      best = select_better(best, refine_endpoints(project_on_axis(axis, map), start_index < 5 ? 3 : 2));
    }
    return best;
  }

  // Uses power iteration on the covariance matrix, weighted by the metric. The result has an L1 norm of at most 1.
  J2K_FN Rgb find_principal_axis() const {
    Rgb rows[3] = {};
    J2K_UNROLL
    for (u32 i = 0; i < kPixelCount; ++i) {
      J2K_UNROLL
      for (u32 r = 0; r < 3; ++r) {
        const float weighted = points_[i].at[r] * weights_.at[i];
        rows[r] = make_rgb(
            [&](u32 c) { return c < r ? rows[c].at[r] : multiply_add(weighted, points_[i].at[c], rows[r].at[c]); });
      }
    }
    const Rgb variances = make_rgb([&](u32 c) { return rows[c].at[c] * metric_.at[c]; });
    const float scale = 1 / dot(variances, {1, 1, 1}, kEpsilon);
    const u32 dominant_channel = variances.at[1] >= max(variances.at[0], variances.at[2]) ? 1
                                 : variances.at[0] >= variances.at[2]                     ? 0
                                                                                          : 2;
    Rgb axis = make_rgb([&](u32 c) { return c == dominant_channel ? 1.F : 0.F; });
    J2K_UNROLL
    for (u32 iteration = 0; iteration < 5; ++iteration)
      axis = make_rgb([&](u32 c) { return dot(rows[c], axis) * (metric_.at[c] * scale); });
    const float inverse_norm = 1 / (fabsf(axis.at[0]) + fabsf(axis.at[1]) + fabsf(axis.at[2]) + kEpsilon);
    return make_rgb([&](u32 c) { return axis.at[c] * inverse_norm; });
  }

  // Assigns all pixels to one interpolated level, which can represent colours between the RGB565 codes.
  J2K_FN Endpoints fit_flat(float step_count) const {
    return solve_endpoints({total_weight_, total_weight_, {}}, step_count);
  }

  J2K_FN Endpoints refine_endpoints(Projection projection, float step_count) const {
    Endpoints endpoints{};
    J2K_ROLLED
    for (u32 iteration = 0; iteration < (BestQuality ? 2 : 3); ++iteration) {
      endpoints = solve_endpoints(compute_moments(projection, step_count), step_count);
      projection = project_on_endpoints(endpoints);
    }
    return endpoints;
  }

  // The offset compensates for decoders, which round the interpolated levels down by 1/3 on average.
  J2K_FN Projection project_on_endpoints(const Endpoints& endpoints) const {
    const Rgb low = make_rgb([&](u32 c) { return expand_code(endpoints.low.at[c], c); });
    const Rgb span = make_rgb([&](u32 c) { return expand_code(endpoints.high.at[c], c) - low.at[c]; });
    const Rgb weighted = make_rgb([&](u32 c) { return span.at[c] * metric_.at[c]; });
    const Projection projection = project_on_axis(weighted, {1 / dot(weighted, span, kEpsilon), 0});
    return {projection.direction,
            dot(projection.direction, make_rgb([&](u32 c) { return mean_.at[c] - low.at[c] + 1 / 3.F; }))};
  }

  J2K_FN float find_level(u32 pixel_index, const Projection& projection, float step_count) const {
    return quantise(dot(points_[pixel_index], projection.direction, projection.offset), step_count);
  }

  J2K_FN Moments compute_moments(const Projection& projection, float step_count) const {
    Moments moments{};
    J2K_UNROLL
    for (u32 i = 0; i < kPixelCount; ++i) {
      const float level = find_level(i, projection, step_count);
      const float weighted = level * weights_.at[i];
      moments = {moments.level_sum + weighted, multiply_add(weighted, level, moments.square_sum),
                 make_rgb([&](u32 c) { return multiply_add(weighted, points_[i].at[c], moments.product_sums.at[c]); })};
    }
    return moments;
  }

  // Solves least squares on the RGB565 grid, per channel: it tries a few codes for the low endpoint, each with its best
  // high endpoint. Rounding the endpoints independently is worst in smooth blocks, where one can compensate for the
  // other.
  J2K_FN Endpoints solve_endpoints(const Moments& moments, float step_count) const {
    const float level_spacing = step_count == 3 ? 1 / 3.F : 0.5F;
    const float mean = moments.level_sum * inverse_total_weight_ * level_spacing;
    const float high_high = moments.square_sum * inverse_total_weight_ * (level_spacing * level_spacing);
    const float low_high = mean - high_high;
    const float low_low = 1 - mean - low_high;
    const float inverse_variance = 1 / (multiply_add(-mean, mean, high_high) + kEpsilon);
    const float inverse_high_high = 1 / (high_high + kEpsilon);
    // The mean error per pixel that results from decoders rounding the interpolated levels down.
    const float rounding_loss = low_high * (step_count == 3 ? 1.5F : 1);
    Endpoints endpoints{{}, {}, step_count, 0};
    J2K_UNROLL
    for (u32 c = 0; c < 3; ++c) {
      const float max_code = get_max_code(c);
      const float centre = mean_.at[c] + rounding_loss;
      const float covariance = moments.product_sums.at[c] * (inverse_total_weight_ * level_spacing);
      const float unquantised_low = multiply_add(-covariance * inverse_variance, mean, centre);
      constexpr u32 kCandidateCount = BestQuality ? 3 : 2;
      const float first_code =
          quantise(multiply_add(unquantised_low, 1 / 255.F, (1.F - kCandidateCount) / 2 / max_code), max_code);
      float min_error = kLargeError;
      J2K_UNROLL
      for (u32 candidate = 0; candidate < kCandidateCount; ++candidate) {
        const float low_code = min(first_code + static_cast<float>(candidate), max_code);
        const float low = expand_code(low_code, c) - centre;
        const float residual = multiply_add(-low_high, low, covariance);
        const float high_code =
            quantise(multiply_add(residual, inverse_high_high / 255, centre * (1 / 255.F)), max_code);
        const float high = expand_code(high_code, c) - centre;
        const float error = multiply_add(low, multiply_add(low_low, low, 2 * covariance),
                                         high * multiply_add(high_high, high, -2 * residual));
        if (error < min_error) min_error = error, endpoints.low.at[c] = low_code, endpoints.high.at[c] = high_code;
      }
      endpoints.error = multiply_add(min_error, metric_.at[c], endpoints.error);
    }
    return endpoints;
  }

  // Returns the pixels' indices in four-level mode, assuming that the levels are exactly collinear.
  J2K_FN u32 project_indices(const Endpoints& endpoints) const {
    const Projection projection = project_on_endpoints(endpoints);
    float halves[2] = {};
    J2K_UNROLL
    for (u32 i = kPixelCount; i-- > 0;) halves[i / 8] = multiply_add(halves[i / 8], 4, find_level(i, projection, 3));
    const u32 levels = to_integer(halves[0]) | to_integer(halves[1]) << 16;
    const u32 upper = levels >> 1 & 0x55555555;
    return ((levels & 0x55555555) ^ upper) << 1 | upper;  // Levels 0 to 3 have the indices 0, 2, 3 and 1.
  }

  // Returns each pixel's index of the nearest decoded colour. In three-level mode, index 3 is transparent and excluded.
  J2K_FN u32 match_indices(const Endpoints& endpoints) const {
    const float level_spacing = endpoints.step_count == 3 ? 1 / 3.F : 0.5F;
    Projection error_terms[4];
    J2K_UNROLL
    for (u32 index = 0; index < 4; ++index) {
      const float fraction = index < 2 ? static_cast<float>(index) : index == 2 ? level_spacing : 1 - level_spacing;
      const Rgb color = make_rgb([&](u32 c) {
        const float low = expand_code(endpoints.low.at[c], c);
        return round_to_nearest(multiply_add(expand_code(endpoints.high.at[c], c) - low, fraction, low - 0.4F)) -
               mean_.at[c];
      });
      const Rgb weighted = make_rgb([&](u32 c) { return color.at[c] * metric_.at[c]; });
      error_terms[index] = {make_rgb([&](u32 c) { return -2 * weighted.at[c]; }), dot(weighted, color)};
    }
    if (endpoints.step_count == 2) error_terms[3].offset = kLargeError;
    u32 indices = 0;
    J2K_UNROLL
    for (u32 i = 0; i < kPixelCount; ++i) {
      float min_error = kLargeError;
      u32 nearest_index = 0;
      J2K_UNROLL
      for (u32 index = 0; index < 4; ++index) {
        const float error = dot(points_[i], error_terms[index].direction, error_terms[index].offset);
        nearest_index = error < min_error ? index : nearest_index;
        min_error = min(error, min_error);
      }
      indices |= nearest_index << 2 * i;
    }
    return indices;
  }

  Rgb metric_;
  Rgb points_[kPixelCount];  // The pixels' colours minus mean_.
  RegisterArray<float, kPixelCount> weights_;
  float total_weight_ = 0, inverse_total_weight_;
  Rgb mean_;
};

}  // namespace j2k::dxt
