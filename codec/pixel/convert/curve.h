// A transfer function as a piecewise cubic, which gives the same result on both backends.
#pragma once

#include "codec/runtime/simt/scalar.h"

namespace j2k {

// The segments divide each octave of a float from 0 to 1 equally.
template <class Real>
struct Curve {
  // With 8 or 64 segments per octave, the relative error is about 1e-7 or 1e-11.
  static constexpr u32 kSegmentShift = sizeof(Real) == 4 ? 20 : 17;
  static constexpr u32 kSegmentCount = (127 << (23 - kSegmentShift)) + 1;
  using Coefficients = RegisterArray<Real, 4>;  // From the constant up.

  const Coefficients* segments;

  // Clamps `argument` to the range from 0 to 1.
  J2K_FN Real evaluate(Real argument) const {
    const Real x = saturate(argument);
    const u32 index = float_to_bits(static_cast<float>(x)) >> kSegmentShift;
    const Coefficients c = load_segment(segments + index);
    return multiply_add(multiply_add(multiply_add(c.at[3], x, c.at[2]), x, c.at[1]), x, c.at[0]);
  }

  J2K_FN static Coefficients load_segment(const Coefficients* segment) {
    Words<sizeof(Coefficients) / 4> words;
    load_words<sizeof(Coefficients) / 4>(segment, words.at);
    return std::bit_cast<Coefficients>(words);
  }
};

}  // namespace j2k
