// Reads a range of a component's columns, filtered vertically to one row of the target.
#pragma once

#include "codec/pixel/convert/value_plane.h"

namespace j2k {

// The device's copy of a ResamplingFilter.
template <class Real>
struct FilterView {
  const u32* first_taps;
  const Real* weights;
  u32 target_count, first_index, end_index, tap_count;
  FilterKind kind;
  u32 copy_offset;  // For a copy, the source index less the target index, modulo 2^32.

  J2K_FN const Real* get_weights(u32 index) const { return weights + get_weight_offset(index, tap_count); }
};

// The zero is subtracted from each sample, so that black gives exactly 0, where transfer functions are steepest.
template <class Real>
struct VerticalResampler {
  ValuePlane plane;
  Real sample_to_value;
  FilterView<Real> filter;

  // `first_column` is a multiple of kQuadSize, and `values` is aligned. `count` is at most 2 kWarpSize quads.
  J2K_FN void read_columns(u32 row, u32 first_column, u32 count, Real* values) const {
    const u32 first_row =
        filter.kind == FilterKind::copy ? row + filter.copy_offset : load<u32>(filter.first_taps + row);
    const Columns columns{plane.get_pixel_address(first_column, first_row), row, values};
    u32 quad_count = count / kQuadSize;
    switch (plane.vector_layout) {
      case get_vector_layout(1, 1):
        read_quads<1, 1>(columns, quad_count);
        break;
      case get_vector_layout(1, 2):
        read_quads<1, 2>(columns, quad_count);
        break;
      case get_vector_layout(1, 3):
        read_quads<1, 3>(columns, quad_count);
        break;
      case get_vector_layout(1, 4):
        read_quads<1, 4>(columns, quad_count);
        break;
      case get_vector_layout(2, 2):
        read_quads<2, 2>(columns, quad_count);
        break;
      case get_vector_layout(2, 4):
        read_quads<2, 4>(columns, quad_count);
        break;
      case get_vector_layout(4, 4):
        read_quads<4, 4>(columns, quad_count);
        break;
      default:
        quad_count = 0;
    }
    if (count != quad_count * kQuadSize) read_samples(columns, quad_count * kQuadSize, count);
  }

 private:
  using Quad = ValueVector<Real>;

  struct Columns {
    const u8* pixels;  // In the row of the first tap.
    u32 target_row;
    Real* values;
  };

  // Returns the samples of the quad at `pixels`, less the zero.
  template <u32 WordBytes, u32 SampleStride>
  J2K_FN static Quad load_quad(const u8* pixels, const SampleView& view, float biased_zero) {
    u32 words[SampleStride + 1] = {};
    load_words<SampleStride>(pixels, words);
    if constexpr (WordBytes != 4 && SampleStride != 1) {
      const u32 shift = 8 * view.offset + view.shift;
      const u32 field_masks = (0xFFFFU >> view.shift) * 0x10001, max_samples = ((1U << view.depth) - 1) * 0x10001;
      J2K_UNROLL_ALWAYS
      for (u32 i = 0; i < SampleStride; ++i) {
        words[i] = SampleStride == 3 ? funnel_right(words[i], words[i + 1], shift) : words[i] >> shift;
        if constexpr (WordBytes == 2) words[i] = min_u16x2(words[i] & field_masks, max_samples);
      }
    }
    Quad quad;
    J2K_UNROLL_ALWAYS
    for (u32 i = 0; i < kQuadSize; ++i) {
      const u32 word = words[i * SampleStride / 4];
      quad.at[i] = WordBytes == 4 ? bits_to_float(word)
                                  : extract_biased_float(word, i * SampleStride % 4, WordBytes) - biased_zero;
    }
    return quad;
  }

  template <u32 WordBytes, u32 SampleStride>
  J2K_FN void read_quads(const Columns& columns, u32 quad_count) const {
    // The host compiler knows that no store changes these copies.
    const auto load_samples = [view = plane.view,
                               biased_zero = kFloatBias + static_cast<float>(plane.zero_sample)](const u8* pixels) {
      return load_quad<WordBytes, SampleStride>(pixels, view, biased_zero);
    };
    const auto get_address = [pixels = columns.pixels](size_t quad_index) {
      return pixels + quad_index * kQuadSize * SampleStride;
    };
    const auto store_quad = [values = columns.values, scale = sample_to_value](u32 quad_index, Quad quad) {
      J2K_UNROLL_ALWAYS
      for (Real& value : quad.at) value *= scale;
      Quad::get(values, quad_index) = quad;
    };
    if (filter.kind == FilterKind::copy) {
      return for_each_prefetched<2>(
          min(quad_count, 2 * kWarpSize), [&](u32 quad_index) { return load_samples(get_address(quad_index)); },
          store_quad);
    }
    for_each_strided_rolled(quad_count, [&](u32 quad_index) {
      Quad sums{};
      const u8* pixels = get_address(quad_index);
      const Real* weights = filter.get_weights(columns.target_row);
      const auto add_tap = [&] {
        const Real weight = load<Real>(weights);
        const Quad samples = load_samples(pixels);
        J2K_UNROLL_ALWAYS
        for (u32 i = 0; i < kQuadSize; ++i) sums.at[i] = multiply_add(weight, samples.at[i], sums.at[i]);
        weights += kChunkColumnCount;
        pixels += plane.pitch;
      };
      u32 remaining_count = filter.tap_count;
      J2K_ROLLED
      for (; remaining_count >= kUpsamplingTapCount; remaining_count -= kUpsamplingTapCount) {
        J2K_UNROLL  // Without a branch between them, the latencies of the loads overlap.
            for (u32 i = 0; i < kUpsamplingTapCount; ++i) add_tap();
      }
      J2K_ROLLED
      for (; remaining_count != 0; --remaining_count) add_tap();
      store_quad(quad_index, sums);
    });
  }

  J2K_FN Real load_sample(const u8* address) const {
    const SampleView& view = plane.view;
    if (view.bytes == 4) return load<float>(address);
    const u32 word = view.bytes == 1 ? load<u8>(address) : load<u8>(address) | load<u8>(address + 1) << 8;
    const u32 bits = get_low_bits(word >> view.shift, view.depth + view.excess_bit_count);
    return Real(static_cast<i32>(view.is_signed ? view.from_signed(bits) : view.from_unsigned(bits)) -
                plane.zero_sample);
  }

  // Serves any layout and alignment, with the same result as `read_quads`.
  J2K_FN void read_samples(const Columns& columns, u32 first, u32 end) const {
    const Real* weights = filter.get_weights(columns.target_row);
    for_each_strided_rolled(end - first, [&](u32 index) {
      const u8* samples = columns.pixels + plane.view.offset + size_t{first + index} * plane.view.sample_stride;
      Real sum = 0;
      J2K_ROLLED
      for (u32 tap = 0; tap < filter.tap_count; ++tap) {
        sum = multiply_add(load<Real>(weights + size_t{tap} * kChunkColumnCount),
                           load_sample(samples + tap * plane.pitch), sum);
      }
      columns.values[first + index] = sum * sample_to_value;
    });
  }
};

}  // namespace j2k
