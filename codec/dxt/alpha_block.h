// The alpha half of a DXT3 or DXT5 block.
#pragma once

#include "codec/dxt/endpoint_math.h"

namespace j2k::dxt {

// DXT3 stores four bits per pixel.
J2K_FN Words<2> encode_explicit_alpha(const Pixels& pixels) {
  Words<2> block{};
  J2K_UNROLL
  for (u32 i = 0; i < kPixelCount; ++i) block.at[i / 8] |= ((pixels.at[i] >> 24) + 8) / 17 << 4 * (i % 8);
  return block;
}

// DXT5 stores two 8-bit endpoints. They define either eight levels (StepCount = 7), or six levels plus 0 and 255
// (StepCount = 5).
//
// In each mode, the fit starts from the range of the pixels. It then alternates between assigning the pixels to their
// nearest levels and solving for the least-squares endpoints. `BestQuality` also starts from slightly wider and
// narrower ranges.
template <bool BestQuality>
class AlphaFit {
 public:
  J2K_FN explicit AlphaFit(const Pixels& pixels) {
    J2K_UNROLL
    for (u32 i = 0; i < kPixelCount; ++i) values_[i] = extract_channel(pixels.at[i], 3);
  }

  J2K_FN Words<2> encode_block() const {
    const Endpoints full_range = find_range<7>(0);
    if (full_range.high - full_range.low <= 7) return pack_block<7>(full_range);  // Every value is exact.
    const Endpoints eight_level_fit = search_endpoints<7>(full_range, {});
    Endpoints six_level_fit = search_endpoints<5>(find_range<5>(0), {});
    if (BestQuality)
      six_level_fit = search_endpoints<5>(find_range<5>((full_range.high - full_range.low) / 16), six_level_fit);
    return six_level_fit.error < eight_level_fit.error ? pack_block<5>(six_level_fit) : pack_block<7>(eight_level_fit);
  }

 private:
  struct Endpoints {
    float low, high;
    float error = kLargeError;
  };
  struct LevelMatch {
    float level;
    float error;
    bool is_extreme;  // 0 or 255 is nearer than `level`.
  };

  // The mean error by which decoders round the interpolated levels down.
  template <u32 StepCount>
  static constexpr float kRoundingLoss = (StepCount - 1.F) / (2 * StepCount);

  template <u32 StepCount>
  class Palette {
   public:
    J2K_FN explicit Palette(const Endpoints& endpoints)
        : to_fraction_(AffineMap::from_range(endpoints.low - kRoundingLoss<StepCount>,
                                             endpoints.high - kRoundingLoss<StepCount>)),
          first_level_(endpoints.low - kRoundingLoss<StepCount>),
          level_spacing_((endpoints.high - endpoints.low) * (1.F / StepCount)) {}

    J2K_FN LevelMatch match_level(float value) const {
      const float level = quantise(to_fraction_.apply(value), StepCount);
      const float level_error = fabsf(round_to_nearest(multiply_add(level, level_spacing_, first_level_)) - value);
      const float margin = StepCount == 5 ? min(value, 255 - value) : kLargeError;
      const bool is_extreme = StepCount == 5 && margin < level_error;
      return {level, is_extreme ? margin : level_error, is_extreme};
    }

   private:
    AffineMap to_fraction_;
    float first_level_, level_spacing_;
  };

  // The six-level mode excludes values within `margin` of 0 or 255.
  template <u32 StepCount>
  J2K_FN Endpoints find_range(float margin) const {
    Endpoints endpoints{255, 0};
    J2K_UNROLL
    for (const float value : values_) {
      if (StepCount == 7 || value > margin) endpoints.low = min(endpoints.low, value);
      if (StepCount == 7 || value < 255 - margin) endpoints.high = max(endpoints.high, value);
    }
    return endpoints;
  }

  template <u32 StepCount>
  J2K_FN Endpoints search_endpoints(const Endpoints& range, Endpoints best) const {
    constexpr u32 kStartsPerEndpoint = !BestQuality ? 1 : StepCount == 7 ? 4 : 2;
    const float start_spacing = max((range.high - range.low) * (0.3F / StepCount), 1.F);
    J2K_ROLLED
    for (u32 start_index = 0; start_index < kStartsPerEndpoint * kStartsPerEndpoint; ++start_index) {
      const auto get_start_offset = [&](u32 count) {
        return start_spacing * (static_cast<float>(count) - (kStartsPerEndpoint > 2 ? 1 : 0));
      };
      Endpoints endpoints =
          quantise_endpoints<StepCount>(range.low - get_start_offset(start_index % kStartsPerEndpoint),
                                        range.high + get_start_offset(start_index / kStartsPerEndpoint));
      J2K_ROLLED
      for (u32 iteration = 0; iteration < (BestQuality ? 2 : 4); ++iteration) {
        const Endpoints next = refine_endpoints<StepCount>(endpoints);
        if (endpoints.error < best.error) best = endpoints;
        endpoints = next;
      }
    }
    return best;
  }

  // The eight-level mode requires distinct endpoints.
  template <u32 StepCount>
  J2K_FN static Endpoints quantise_endpoints(float low, float high) {
    constexpr float kMinDistance = StepCount == 7 ? 1 : 0;
    const float rounded_low = round_to_nearest(clamp(low, 0, 255 - kMinDistance));
    return {rounded_low, round_to_nearest(clamp(high, rounded_low + kMinDistance, 255))};
  }

  // Sets endpoints.error, and returns the least-squares endpoints for the levels that `endpoints` assigns.
  template <u32 StepCount>
  J2K_FN Endpoints refine_endpoints(Endpoints& endpoints) const {
    const Palette<StepCount> palette(endpoints);
    float count = 0, value_sum = 0, level_sum = 0, square_sum = 0, product_sum = 0;
    endpoints.error = 0;
    J2K_UNROLL
    for (const float value : values_) {
      const LevelMatch match = palette.match_level(value);
      endpoints.error = multiply_add(match.error, match.error, endpoints.error);
      if (match.is_extreme) continue;
      count += 1, value_sum += value, level_sum += match.level;
      square_sum = multiply_add(match.level, match.level, square_sum);
      product_sum = multiply_add(match.level, value, product_sum);
    }
    const float level_spacing =
        (count * product_sum - level_sum * value_sum) / (count * square_sum - level_sum * level_sum + kEpsilon);
    const float low =
        multiply_add(-level_spacing, level_sum, value_sum) / (count + kEpsilon) + kRoundingLoss<StepCount>;
    return quantise_endpoints<StepCount>(low, multiply_add(level_spacing, StepCount, low));
  }

  // The order of the endpoints signals the mode. Equal endpoints signal six levels; every pixel then uses an endpoint.
  template <u32 StepCount>
  J2K_FN Words<2> pack_block(const Endpoints& endpoints) const {
    constexpr u32 kLevelToIndex = StepCount == 7 ? 0x02345671 : 0x154320;
    const Palette<StepCount> palette(endpoints);
    u32 halves[2] = {};
    J2K_UNROLL
    for (u32 i = 0; i < kPixelCount; ++i) {
      const LevelMatch match = palette.match_level(values_[i]);
      const u32 index = !match.is_extreme ? kLevelToIndex >> 4 * to_integer(match.level) & 7 : values_[i] < 128 ? 6 : 7;
      halves[i / 8] |= index << 3 * (i % 8);
    }
    const u32 low = to_integer(endpoints.low), high = to_integer(endpoints.high);
    return {(StepCount == 7 ? high | low << 8 : low | high << 8) | halves[0] << 16, halves[0] >> 16 | halves[1] << 8};
  }

  float values_[kPixelCount];
};

}  // namespace j2k::dxt
