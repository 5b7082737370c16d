// Converts between RGB and X'Y'Z' with a transfer function (EOTF), a matrix and an inverse transfer function. The host
// computes tables of both functions, because pow() gives different results on the two backends.
#pragma once

#include "codec/api/colorimetry.h"
#include "codec/runtime/simt/scalar.h"

namespace j2k {

struct ColorMap {
  // The inverse EOTF is piecewise linear, with 64 segments per octave of linear light from 2^-kOctaveCount to 1.
  static constexpr u32 kSegmentShift = 17, kOctaveCount = 46;
  static constexpr u32 kMinLinearBits = (127 - kOctaveCount) << 23;  // The bits of the float 2^-kOctaveCount.
  static constexpr u32 kSegmentCount = (kOctaveCount << (23 - kSegmentShift)) + 1;

  // The linear values are doubles, because at the gamut boundary a channel is a small difference of large terms, and
  // the inverse EOTF is steep near 0.
  const double* eotf_table;         // The linear value of each sample value.
  const float* inverse_eotf_table;  // Each segment has its slope, then its intercept plus 0.5 for rounding.
  double matrix[3][3];

  // Uses only the low 16 bits of each argument.
  J2K_FN void convert_pixel(u32& first, u32& second, u32& third) const {
    u32* samples[] = {&first, &second, &third};
    double linear[3];
    J2K_UNROLL
    for (u32 c = 0; c < 3; ++c) linear[c] = load<double>(eotf_table + (*samples[c] & 0xFFFF));
    J2K_UNROLL
    for (u32 c = 0; c < 3; ++c) {
      const auto load_weight = [&](u32 column) { return load<double>(&matrix[c][column]); };
      const double product =
          multiply_add(load_weight(0), linear[0], multiply_add(load_weight(1), linear[1], load_weight(2) * linear[2]));
      const float clamped = clamp(static_cast<float>(product), bits_to_float(kMinLinearBits), 1);
      u32 segment[2];
      load_words<2>(inverse_eotf_table + size_t{2} * ((float_to_bits(clamped) - kMinLinearBits) >> kSegmentShift),
                    segment);
      *samples[c] = truncate(multiply_add(bits_to_float(segment[0]), clamped, bits_to_float(segment[1])));
    }
  }
};

}  // namespace j2k
