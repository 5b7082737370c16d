// Reads a code-block for the encoder's kernels: one quad pair of 4x2 coefficients per lane.
#pragma once

#include "codec/dwt/coefficient_buffer.h"

namespace j2k {

// Quad pairs are indexed in raster order, with each row padded to a power of two. Samples outside the block are zero.
template <bool Is32Bit>
class PairReader {
 public:
  static constexpr u32 kRowWordCount = Is32Bit ? 4 : 2;
  struct FetchedPair {
    Words<kRowWordCount> rows[2];

    J2K_FN i32 at(u32 x, u32 y) const {
      return Is32Bit ? static_cast<i32>(rows[y].at[x % kRowWordCount]) : extract_i16(rows[y].at, x);
    }
  };

  J2K_FN PairReader(const CoefficientBuffer& coefficients, const CodeBlock& block)
      : block_view_(coefficients, block),
        width_(block.width),
        height_(block.height),
        row_log2_(find_msb(2 * block.get_quad_pair_count_x() - 1)),
        is_aligned_((block.first_coefficient | block.width) % 4 == 0),
        is_regular_(is_aligned_ && width_ == 4U << row_log2_ && height_ % 2 == 0 && get_pair_count() % kWarpSize == 0) {
  }

  // Whether the block consists of whole, aligned pairs, with the same number of them for each lane.
  J2K_FN bool is_regular() const { return is_regular_; }

  J2K_FN u32 get_row_log2() const { return row_log2_; }
  J2K_FN u32 get_pair_count() const { return (height_ + 1) / 2 << row_log2_; }
  J2K_FN u32 get_column(u32 pair_index) const { return get_low_bits(pair_index, row_log2_); }
  J2K_FN u32 get_row(u32 pair_index) const { return pair_index >> row_log2_; }
  J2K_FN bool contains(u32 x, u32 y) const { return x < width_ && y < height_; }

  J2K_FN FetchedPair fetch_pair(u32 pair_index) const {
    return fetch_pair(4 * get_column(pair_index), 2 * get_row(pair_index));
  }
  // As `fetch_pair`, but faster. In a regular block, an index past the end gives the last pair.
  J2K_FN FetchedPair prefetch_pair(u32 pair_index) const {
    if (!is_regular_) return fetch_pair(pair_index);
    pair_index = min(pair_index, get_pair_count() - 1);
    u8* const address = block_view_.at(4 * get_column(pair_index), 2 * get_row(pair_index));
    FetchedPair fetched;
    load_words<kRowWordCount>(address, fetched.rows[0].at);
    load_words<kRowWordCount>(address + block_view_.pitch, fetched.rows[1].at);
    return fetched;
  }
  J2K_FN FetchedPair fetch_pair(u32 x, u32 y) const {
    FetchedPair fetched = {};
    if (is_aligned_) {
      J2K_UNROLL
      for (u32 row = 0; row < 2; ++row) {
        if (contains(x, y + row)) load_words<kRowWordCount>(block_view_.at(x, y + row), fetched.rows[row].at);
      }
    } else {
      J2K_UNROLL
      for (u32 i = 0; i < 8; ++i) {
        const u32 value = contains(x + i % 4, y + i / 4) ? block_view_.get(x + i % 4, y + i / 4) : 0;
        fetched.rows[i / 4].at[i % 4 * kRowWordCount / 4] |= Is32Bit ? value : (value & 0xFFFF) << 16 * (i % 2);
      }
    }
    return fetched;
  }

 private:
  BlockView<Is32Bit> block_view_;
  u32 width_, height_, row_log2_;
  bool is_aligned_, is_regular_;
};

// Returns `magnitude` in 1/256 of the quantiser step. Requires magnitude < 2^24. `fraction` replaces the 8 bits below
// its least significant bit.
//
// With a size limit, the wavelet transform stores fixed-point coefficients with much more precision than is coded, so
// that rate control can try a step without repeating the transform.
constexpr u32 requantise(u32 magnitude, u32 fraction, u32 multiplier) {
  return u64{magnitude * 256 + fraction} * multiplier >> 32;
}

// Returns whether `magnitude` can reach one quantiser step. A `multiplier` of 0 means that it is already quantised.
constexpr bool can_quantise_to_nonzero(u32 magnitude, u32 multiplier) {
  return multiplier != 0 ? requantise(magnitude, 255, multiplier) >= 256 : magnitude != 0;
}

}  // namespace j2k
