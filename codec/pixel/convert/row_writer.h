// Rounds a chunk of one row's values to the nearest samples, and writes them.
#pragma once

#include "codec/pixel/convert/value_plane.h"

namespace j2k {

template <class Real>
struct SampleRounding {
  Real scale, offset;  // From a value to the fraction of `max_sample`.
  float max_sample;

  J2K_FN u32 apply(Real value) const {
    const auto fraction = static_cast<float>(saturate(multiply_add(value, scale, offset)));
    return float_to_bits(multiply_add(fraction, max_sample, kFloatBias)) - float_to_bits(kFloatBias);
  }
};

// Writes one component.
template <class Real>
struct RowWriter {
  ValuePlane plane;
  SampleRounding<Real> rounding;

  J2K_FN void write_chunk(u32 row, u32 first_column, u32 count, const Real* values) const {
    u8* const pixels = plane.get_pixel_address(first_column, row);
    u32 quad_count = count / kQuadSize;
    switch (plane.vector_layout) {
      case get_vector_layout(1, 1):
        write_quads<1>(pixels, quad_count, values);
        break;
      case get_vector_layout(2, 2):
        write_quads<2>(pixels, quad_count, values);
        break;
      case get_vector_layout(4, 4):
        write_quads<4>(pixels, quad_count, values);
        break;
      default:
        quad_count = 0;
    }
    const u32 first = quad_count * kQuadSize;
    if (first == count) return;
    for_each_strided_rolled(count - first, [&, view = plane.view](u32 index) {
      const Real value = values[first + index];
      if (view.bytes == 4) return store<float>(pixels + size_t{4} * (first + index), value);
      store_sample(view, pixels, first + index, view.to_stored(rounding.apply(value)));
    });
  }

 private:
  template <u32 WordBytes>
  J2K_FN void write_quads(u8* __restrict pixels, u32 quad_count, const Real* values) const {
    for_each_strided_rolled(quad_count, [=, rounding = rounding, shift = u32{plane.view.shift}](size_t quad_index) {
      const ValueVector<Real> quad = ValueVector<Real>::get(values, quad_index);
      u32 words[WordBytes] = {};
      J2K_UNROLL_ALWAYS
      for (u32 i = 0; i < kQuadSize; ++i) {
        const u32 bits = WordBytes == 4 ? float_to_bits(static_cast<float>(quad.at[i])) : rounding.apply(quad.at[i]);
        words[i * WordBytes / 4] += bits << 8 * (i * WordBytes % 4);
      }
      if constexpr (WordBytes == 2) {
        words[0] <<= shift;
        words[1] <<= shift;
      }
      store_words<WordBytes>(pixels + quad_index * kQuadSize * WordBytes, words);
    });
  }
};

// Writes three 8-bit components that share a 4-byte pixel, and 0xFF as its remaining byte.
template <class Real>
J2K_FN void write_padded_pixels(const RowWriter<Real> (&writers)[3], u32 row, u32 first_column, u32 count,
                                const Real (&values)[3][kChunkColumnCount]) {
  u8* __restrict const pixels = writers[0].plane.get_pixel_address(first_column, row);
  u32 multipliers[3];
  u32 padding = ~0U;
  J2K_UNROLL_ALWAYS
  for (u32 c = 0; c < 3; ++c) {
    multipliers[c] = 1U << 8 * writers[c].plane.view.offset;
    padding -= 0xFF * multipliers[c];
  }
  for_each_strided_rolled(ceil_div(count, kQuadSize), [&, rounding = writers[0].rounding](size_t quad_index) {
    u32 words[] = {padding, padding, padding, padding};
    J2K_UNROLL_ALWAYS
    for (u32 c = 0; c < 3; ++c) {
      const ValueVector<Real> quad = ValueVector<Real>::get(values[c], quad_index);
      J2K_UNROLL_ALWAYS
      for (u32 i = 0; i < kQuadSize; ++i) words[i] += rounding.apply(quad.at[i]) * multipliers[c];
    }
    u8* const quad_pixels = pixels + quad_index * sizeof words;
    const u32 remaining_count = count - quad_index * kQuadSize;
    if (writers[0].plane.vector_layout != 0 && remaining_count >= kQuadSize)
      return store_words<kQuadSize>(quad_pixels, words);
    J2K_UNROLL
    for (u32 i = 0; i < 4 * kQuadSize; ++i) {
      if (i / 4 < remaining_count) store<u8>(quad_pixels + i, words[i / 4] >> 8 * (i % 4));
    }
  });
}

}  // namespace j2k
