// Arithmetic common to DXT colour and alpha blocks, which map 16 pixels to evenly spaced levels between two endpoints.
//
// It uses floats, for which the GPU has twice the throughput of integers.
#pragma once

#include <cmath>

#include "codec/runtime/simt/scalar.h"

namespace j2k::dxt {

inline constexpr u32 kPixelCount = 16;
using Pixels = Words<kPixelCount>;  // In raster order. The bytes of a pixel are R, G, B, A, from the lowest up.

inline constexpr float kRoundingBias = 0x1.8p23F;  // Adding it rounds a float to an integer.
inline constexpr float kEpsilon = 0x1p-16F;        // Added to a divisor to keep it nonzero.
inline constexpr float kLargeError = 0x1p100F;

J2K_FN float extract_channel(u32 pixel, u32 channel) {
  return bits_to_float(byte_permute(pixel, float_to_bits(kRoundingBias), 0x7650 + channel)) - kRoundingBias;
}
J2K_FN float round_to_nearest(float value) { return value + kRoundingBias - kRoundingBias; }
// `value` must be an integer from 0 to 2^22.
J2K_FN u32 to_integer(float value) { return float_to_bits(value + kRoundingBias) - float_to_bits(kRoundingBias); }
// Returns the nearest level, 0 to `step_count`, to `fraction`, which is 0 at the low endpoint and 1 at the high one.
J2K_FN float quantise(float fraction, float step_count) {
  return multiply_add(clamp(fraction, 0, 1), step_count, kRoundingBias) - kRoundingBias;
}

// Maps a pixel's position on an axis to its fraction of the distance from the low endpoint to the high one.
struct AffineMap {
  float scale, offset;

  J2K_FN static AffineMap from_range(float low, float high) {
    const float scale = 1 / (high - low + kEpsilon);
    return {scale, -low * scale};
  }
  J2K_FN float apply(float position) const { return multiply_add(position, scale, offset); }
};

}  // namespace j2k::dxt
