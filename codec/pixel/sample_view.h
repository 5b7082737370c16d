// How kernels address the samples of a picture in device memory.
#pragma once

#include "codec/pixel/color_map.h"
#include "codec/runtime/simt/scalar.h"

namespace j2k {

// Appends bits to a sample by repeating its low bits, which maps the maximum to the maximum. If the top bit is not
// repeated, as for chroma, the samples up to the middle of the range get zeros.
struct BitReplication {
  u16 multiplier = 0;  // Has a 1 at bit `added_bit_count`, and at every `repeated_bit_count` bits below it.
  u8 added_bit_count = 0, repeated_bit_count = 0;

  // Requires 1 <= repeated_bit_count and added_bit_count <= 15.
  static constexpr BitReplication make(u8 added_bit_count, u8 repeated_bit_count) {
    u32 multiplier = 0;
    for (u32 bit = 1U << added_bit_count; bit != 0; bit >>= repeated_bit_count) multiplier |= bit;
    return {static_cast<u16>(multiplier), added_bit_count, repeated_bit_count};
  }

  // Only the low 16 bits of `sample` are used.
  J2K_FN u32 apply(u32 sample, u32 depth) const {
    const u32 value = sample & 0xFFFF;
    const u32 threshold = (1U << depth) - (1U << repeated_bit_count);
    return value << added_bit_count | (max(value, threshold) - threshold) * multiplier >> repeated_bit_count;
  }
};

// One component of a picture.
struct SampleView {
  u8* data;  // The first row of the component's plane.
  i32 pitch;
  u8 offset, sample_stride, bytes, shift, depth;  // As in ComponentFormat.
  bool is_signed = false;
  // For reading: the bits above the sample that belong to no other component. They are part of the stored value.
  u8 excess_bit_count = 0;
  bool is_float = false;  // As in ComponentFormat.
  // For writing: the stored value has `depth + replication.added_bit_count` bits.
  BitReplication replication = {};

  // Converts a half float's sign and magnitude to two's complement, or back (T.801 K.2). Integers are unchanged.
  J2K_FN u32 apply_nlt(u32 bits) const { return is_float && bits >= 0x8000 ? bits ^ 0x7FFF : bits; }

  // These convert a stored value of `depth + excess_bit_count` bits to an unsigned sample, and clamp it to `depth`
  // bits.
  J2K_FN u32 from_unsigned(u32 bits) const { return min(bits, get_low_bits(~0U, depth)); }
  J2K_FN u32 from_signed(u32 bits) const {
    const u32 sign_bit = 1U << (depth + excess_bit_count - 1);
    return from_unsigned(max(static_cast<i32>((apply_nlt(bits) ^ sign_bit) - sign_bit + (1U << (depth - 1))), 0));
  }
  // Converts the result of `replication` to its bits in the plane.
  J2K_FN u32 to_stored(u32 sample) const {
    if (!is_signed) return sample;
    return apply_nlt(get_low_bits(sample - (1U << (depth + replication.added_bit_count - 1)), 8U * bytes - shift));
  }
};

// Returns the view of a plane that has only this component, without its memory.
inline SampleView make_plane_view(size_t width, u8 sample_bytes, u8 depth) {
  return {nullptr, static_cast<i32>(round_up(sample_bytes * width, 128)), 0, sample_bytes, sample_bytes, 0, depth};
}

J2K_FN void store_sample(const SampleView& view, u8* row, u32 x, u32 sample) {
  u8* address = row + view.offset + size_t{x} * view.sample_stride;
  const u32 word = sample << view.shift;
  if (view.bytes == 2 && reinterpret_cast<uintptr_t>(address) % 2 == 0) return store<u16>(address, word);
  store<u8>(address, word);
  if (view.bytes == 2) store<u8>(address + 1, word >> 8);
}

// The pixels that the wavelet transform reads or writes.
struct PictureView {
  const SampleView* components;  // In codestream order.
  const ColorMap* color_map;     // Converts between the picture's RGB and the codestream's X'Y'Z'; or null.
};

}  // namespace j2k
