// How kernels address the coefficients of a frame.
#pragma once

#include "codec/layout/jobs.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

// A frame's coefficients, which the DWT and the block coders share.
struct CoefficientBuffer {
  u8* data;
  const SubbandParams* subbands;

  J2K_FN SubbandParams get_subband(u32 band) const { return assume_global(subbands)[band]; }
};

// The coefficients together with the magnitude bounds that the forward transform reports: see magnitude_bounds.h.
struct EncoderCoefficients : CoefficientBuffer {
  const u32* magnitude_bounds;
  const u32* bound_indices;  // Layout::occupancy_indices, which is indexed by code-block.

  // Returns an upper bound on the magnitudes in the code-block.
  J2K_FN u32 get_magnitude_bound(u32 block_index) const {
    return min(load<u32>(magnitude_bounds + load<u32>(bound_indices + block_index)) - 1, 0xFFFFFFU);
  }
};

// The coefficients of a code-block.
template <bool Is32Bit>
struct BlockView {
  static constexpr u32 kCoefficientBytes = Is32Bit ? 4 : 2;

  u8* data;
  u32 pitch;

  J2K_FN BlockView(const CoefficientBuffer& coefficients, const CodeBlock& block)
      : data(keep_in_register(coefficients.data + u64{coefficients.get_subband(block.band).word_offset} * 4 +
                              u64{block.first_coefficient} * kCoefficientBytes)),
        pitch(block.pitch * kCoefficientBytes) {}

  J2K_FN u8* at(u32 x, u32 y) const { return data + (y * pitch + x * kCoefficientBytes); }
  J2K_FN i32 get(u32 x, u32 y) const { return Is32Bit ? load<i32>(at(x, y)) : load<i16>(at(x, y)); }
  J2K_FN void set(u32 x, u32 y, i32 value) const {
    if constexpr (Is32Bit) {
      store<i32>(at(x, y), value);
    } else {
      store<i16>(at(x, y), static_cast<i16>(value));
    }
  }

  // Stores `Count` consecutive values from (x, y) on, omitting those outside the block. `x` must be a multiple of
  // `Count` and less than the block's width.
  template <u32 Count>
  J2K_FN void store_run(const CodeBlock& block, u32 x, u32 y, const u32* values) const {
    if (y >= block.height) return;
    if (is_aligned<Count>(block)) return set_aligned<Count>(at(x, y), values);
    J2K_UNROLL
    for (u32 i = 0; i < Count; ++i) {
      if (x + i < block.width) set(x + i, y, static_cast<i32>(values[i]));
    }
  }

  // Stores two consecutive values per lane from (first_x, y) on, omitting those outside the block. `first_x` must be
  // even.
  J2K_FN void store_pairs(const CodeBlock& block, u32 first_x, u32 y, const Lanes<u32>& even,
                          const Lanes<u32>& odd) const {
    if (y >= block.height) return;
    const auto for_each_pair = [&](auto store_pair) {
      for_first_lanes((block.width - first_x + 1) / 2,
                      [&](u32 lane) { store_pair(2 * lane, Words<2>{even[lane], odd[lane]}); });
    };
    if (is_aligned<2>(block)) {
      for_each_pair(
          [row = at(first_x, y)](size_t x, Words<2> pair) { set_aligned<2>(row + x * kCoefficientBytes, pair.at); });
    } else {
      for_each_pair([&](u32 x, Words<2> pair) { store_run<2>(block, first_x + x, y, pair.at); });
    }
  }

  // Whether each row of the block consists of aligned runs of `Count` values.
  template <u32 Count>
  J2K_FN static bool is_aligned(const CodeBlock& block) {
    return (block.first_coefficient | block.width) % Count == 0;
  }

 private:
  template <u32 Count>
  J2K_FN static void set_aligned(u8* destination, const u32* values) {
    if constexpr (Is32Bit) {
      store_words<Count>(destination, values);
    } else {
      store_words<Count / 2>(destination, narrow<Count>(values).at);
    }
  }
};

template <bool Is32Bit>
J2K_FN void zero_block(const BlockView<Is32Bit>& view, const CodeBlock& block) {
  constexpr u32 kRunLength = 16 / BlockView<Is32Bit>::kCoefficientBytes;
  const u32 runs_per_row_log2 = find_msb(2 * ceil_div(u32{block.width}, kRunLength) - 1);
  for_each_strided(block.height << runs_per_row_log2, [&](u32 index) {
    const u32 x = get_low_bits(index, runs_per_row_log2) * kRunLength;
    const u32 zeros[kRunLength] = {};
    if (x < block.width) view.template store_run<kRunLength>(block, x, index >> runs_per_row_log2, zeros);
  });
}

J2K_FN void zero_block(const CoefficientBuffer& coefficients, const CodeBlock& block) {
  coefficients.get_subband(block.band).is_32bit ? zero_block<true>({coefficients, block}, block)
                                                : zero_block<false>({coefficients, block}, block);
}

}  // namespace j2k
