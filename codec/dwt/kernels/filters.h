// The reversible and the irreversible arithmetic: lifting steps (T.800 annex F), colour transforms (annex G) and
// quantisation (annex E).
#pragma once

#include "codec/runtime/simt/scalar.h"

namespace j2k {

// The 5/3 filter and the RCT. The arithmetic is unsigned and wraps, so coefficients from a corrupt stream are safe.
struct ReversibleFilter {
  using Value = u32;
  static constexpr u32 kStepCount = 2;

  J2K_FN static Value shift_right_arithmetic(Value value, u32 bit_count) {
    return static_cast<u32>(static_cast<i32>(value) >> bit_count);
  }

  // Applies lifting step `step`, or its inverse, to `target`. Step 0 modifies the odd samples.
  template <bool IsInverse>
  J2K_FN static Value apply_lifting_step(u32 step, Value target, Value neighbour_sum) {
    const Value delta =
        step == 0 ? shift_right_arithmetic(neighbour_sum, 1) : shift_right_arithmetic(neighbour_sum + 2, 2);
    return (step == 0) == IsInverse ? target + delta : target - delta;
  }
  // These replace the lifting steps for a signal of length 1.
  J2K_FN static Value analyse_single_sample(Value value, bool is_odd) { return is_odd ? 2 * value : value; }
  J2K_FN static Value synthesise_single_sample(Value value, bool is_odd) {
    return is_odd ? shift_right_arithmetic(value, 1) : value;
  }
  // Returns the scale factor that analysis requires after the lifting steps, for a subband orientation.
  static constexpr float get_gain(u32 /*orientation*/) { return 1; }

  J2K_FN static Value apply_scale(Value value, float /*factor*/) { return value; }
  // A coded subband stores integers. An intermediate LL plane stores words, which are the bits of a Value.
  J2K_FN static u32 to_integer(Value value) { return value; }
  J2K_FN static Value from_integer(u32 coefficient) { return coefficient; }
  J2K_FN static u32 to_word(Value value) { return value; }
  J2K_FN static Value from_word(u32 word) { return word; }

  J2K_FN static Value from_sample(u32 sample, u32 depth) { return sample - (1U << (depth - 1)); }
  // Only the low 16 bits of the result are valid.
  J2K_FN static u32 to_sample(Value value, u32 depth) {
    return min(max(static_cast<i32>(value + (1U << (depth - 1))), 0), (1 << depth) - 1);
  }
  // Returns the samples as 16-bit halves.
  template <u32 Count>
  J2K_FN static Words<Count / 2> to_packed_samples(const Value* values, u32 depth) {
    u32 samples[Count];
    J2K_VECTOR
    for (u32 i = 0; i < Count; ++i) samples[i] = to_sample(values[i], depth);
    return narrow<Count>(samples);
  }

  J2K_FN static void apply_forward_mct(Value& first, Value& second, Value& third) {
    const Value cb = third - second;
    const Value cr = first - second;
    first = second + shift_right_arithmetic(cb + cr, 2);
    second = cb;
    third = cr;
  }
  J2K_FN static void apply_inverse_mct(Value& first, Value& second, Value& third) {
    const Value green = first - shift_right_arithmetic(second + third, 2);
    first = third + green;
    third = second + green;
    second = green;
  }
};

// The 9/7 filter and the ICT, with the interface of ReversibleFilter.
struct IrreversibleFilter {
  using Value = float;
  static constexpr u32 kStepCount = 4;
  static constexpr float kK = 1.230174104914001F;

  template <bool IsInverse>
  J2K_FN static Value apply_lifting_step(u32 step, Value target, Value neighbour_sum) {
    const float weight = step == 0   ? -1.586134342059924F
                         : step == 1 ? -0.052980118572961F
                         : step == 2 ? 0.882911075530934F
                                     : 0.443506852043971F;
    return multiply_add(neighbour_sum, IsInverse ? -weight : weight, target);
  }
  J2K_FN static Value analyse_single_sample(Value value, bool is_odd) { return value * (is_odd ? 2 / kK : kK); }
  J2K_FN static Value synthesise_single_sample(Value value, bool is_odd) { return value * (is_odd ? kK / 2 : 1 / kK); }
  static constexpr float get_gain(u32 orientation) {
    return orientation == 0 ? 1 / (kK * kK) : orientation == 3 ? kK * kK : 1;
  }

  J2K_FN static Value apply_scale(Value value, float factor) { return value * factor; }
  J2K_FN static u32 to_integer(Value value) { return truncate(value); }
  J2K_FN static Value from_integer(u32 coefficient) { return static_cast<float>(static_cast<i32>(coefficient)); }
  J2K_FN static u32 to_word(Value value) { return float_to_bits(value); }
  J2K_FN static Value from_word(u32 word) { return bits_to_float(word); }

  // The bits of the float 1.5 * 2^23, whose least significant bit has the value 1. With this offset, each conversion
  // between integer and float is one addition.
  static constexpr u32 kMagicBits = 0x4B400000;
  J2K_FN static Value from_sample(u32 sample, u32 depth) {
    return bits_to_float(sample ^ kMagicBits) - bits_to_float(kMagicBits + (1U << (depth - 1)));
  }
  J2K_FN static u32 to_sample(Value value, u32 depth) {
    const auto half_range = static_cast<float>(1U << (depth - 1));
    return float_to_bits(clamp(value, -half_range, half_range - 1) + bits_to_float(kMagicBits + (1U << (depth - 1))));
  }
  template <u32 Count>
  J2K_FN static Words<Count / 2> to_packed_samples(const Value* values, u32 depth) {
    return round_to_u16<Count>(values, 1U << (depth - 1), (1U << depth) - 1);
  }

  J2K_FN static void apply_forward_mct(Value& first, Value& second, Value& third) {
    const Value luma = multiply_add(0.299F, first, multiply_add(0.587F, second, 0.114F * third));
    second = (third - luma) * (1 / 1.772F);
    third = (first - luma) * (1 / 1.402F);
    first = luma;
  }
  J2K_FN static void apply_inverse_mct(Value& first, Value& second, Value& third) {
    const Value green = multiply_add(-0.344136286F, second, multiply_add(-0.714136286F, third, first));
    const Value blue = multiply_add(1.772F, second, first);
    first = multiply_add(1.402F, third, first);
    second = green;
    third = blue;
  }
};

}  // namespace j2k
