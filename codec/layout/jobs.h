// The tables that kernels read. All except SubbandParams depend only on the layout, so they are uploaded once.
#pragma once

#include "codec/runtime/int_math.h"

namespace j2k {

// A code-block. Its subband is a plane of 16-bit or 32-bit coefficients, with rows aligned to 16 coefficients.
struct CodeBlock {
  u32 first_coefficient;  // The index of the top-left coefficient in the subband's plane.
  u32 pitch;
  u32 band;
  u32 precinct_band;
  u32 first_quad_group;  // The total quad group count of all earlier selected blocks.
  u16 width, height;

  // The HT coder processes 2x2 quads in pairs. Its scratch memory is counted in quad groups of four pairs.
  constexpr u32 get_quad_pair_count_x() const { return (width + 3U) / 4; }
  constexpr u32 get_quad_row_count() const { return (height + 1U) / 2; }
  constexpr u32 get_quad_group_count() const { return (get_quad_pair_count_x() * get_quad_row_count() + 3) / 4; }
};

inline constexpr u32 kChunkColumns = 32;

// The code-blocks of one subband in one precinct, in raster order, and the inner nodes of their tag tree, root first.
struct PrecinctBand {
  u32 first_block, first_node;
  u32 band;
  u16 column_count, row_count;
  u8 root_level;                // The leaves are level 0.
  u8 last_stripe, chunk_count;  // Upper bounds on the block size, in stripes of 4 rows and chunks of kChunkColumns.

  constexpr u32 get_block_count() const { return u32{column_count} * row_count; }
  constexpr u32 get_node_count_x(u32 level) const { return ((column_count - 1U) >> level) + 1; }
  constexpr u32 get_node_count(u32 level) const { return get_node_count_x(level) * (((row_count - 1U) >> level) + 1); }
  // Returns the index, within `level`, of the node that covers block (x, y).
  constexpr u32 get_node_index(u32 x, u32 y, u32 level) const {
    return (y >> level) * get_node_count_x(level) + (x >> level);
  }
};

// The representation of a subband's coefficients, which are two's complement. In the encoder they are quantisation
// indices. In the decoder, irreversible coefficients have one fractional bit for the midpoint of the quantisation
// interval.
struct alignas(16) SubbandParams {
  float scale_factor;  // Irreversible only: scales samples to coefficients, or the reverse in the decoder.
  u8 bit_plane_count;  // The magnitude bits: Mb of T.800 equation E-2, plus `roi_shift`.
  u8 roi_shift;
  // Coefficients have 32 bits instead of 16. LL always has 32. The other subbands of a level have one common width,
  // which the three components of a colour transform also share.
  bool is_32bit;
  bool reversible;
  u8 style;  // BlockStyle flags.
  u8 orientation;
  u32 word_offset;  // Its offset in the coefficient buffer, in 32-bit words: see allocate_subbands.
};

struct Interval32 {
  i32 lo, hi;

  constexpr bool contains(i32 position) const { return position >= lo && position < hi; }
  constexpr bool overlaps(i32 position, i32 count) const { return position < hi && position + count > lo && lo < hi; }
};

// The addressing of a plane in a DWT level: coefficient (x, y) has the index bias + y * pitch + x.
struct PlaneShape {
  i32 pitch, bias;
};

// Maps the code-blocks of a DWT level to a decoded frame's occupancy flags, which are set for blocks that have data.
// The inverse DWT treats the other blocks as zero, so their coefficients are neither written nor read. Each block
// position has one word, with one byte for each of HL, LH and HH.
struct OccupancyMap {
  // The occupancy array starts with the zeros that a lane loads in place of an empty block's coefficients, followed by
  // one word with every flag set. That word is the entire map of each level whose blocks are smaller than
  // 2^kMinBlockLog2 in either dimension. The empty blocks of such a level are zeroed in memory.
  static constexpr u32 kAllSetWordIndex = 4, kMinBlockLog2 = 5;

  u32 bias = kAllSetWordIndex, pitch = 0;
  u8 block_log2_x = 31, block_log2_y = 31;

  // `x` and `y` are absolute subband coordinates.
  constexpr u32 get_word_index(u32 x, u32 y) const { return bias + (y >> block_log2_y) * pitch + (x >> block_log2_x); }
};

inline constexpr u32 kNotCoded = ~0U;

// One DWT level of one tile-component. The origin of its coordinates is a multiple of 16 in x and of 2 in y, so they
// have the parity and alignment of the absolute coordinates.
struct DwtLevelParams {
  Interval32 x, y;
  Interval32 window_x, window_y;  // The area that the level must produce.
  PlaneShape resolution_shape,
      band_shape;  // The shapes of the interleaved plane (unless it is the picture) and the subbands.
  u32 resolution_word_offset, low_word_offset;  // Offsets of intermediate planes, from DwtFrame::plane_word_offset.
  u32 low_band;                       // The band index of LL, or kNotCoded if LL is another level's resolution plane.
  u32 high_band;                      // The band index of HL. LH and HH follow it.
  float resolution_scale, low_scale;  // The fixed-point scale of the plane if it may have 16 bits, and otherwise 0.
  u32 component;
  i32 pixel_x, pixel_y;  // The position of the origin in the component's picture.
  u32 band_x, band_y;    // The position of the origin in the subbands.
  OccupancyMap occupancy_map;
};

// The work item of one warp: consecutive rows of one level, or of three consecutive DwtLevelParams with the colour
// transform.
struct Strip {
  static constexpr i32 kMaxRowCount = 48;

  u32 level_index;
  i32 x, y, row_count;
};

// The columns of each component that one lane holds. The first and last lanes of a warp hold the filter's margin.
constexpr i32 get_lane_column_count(u32 component_count) { return component_count == 1 ? 8 : 4; }
constexpr i32 get_strip_column_count(u32 component_count) { return 30 * get_lane_column_count(component_count); }

}  // namespace j2k
