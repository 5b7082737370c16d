// The assignment of Part 1 blocks to warps.
#pragma once

#include "codec/runtime/int_math.h"

namespace j2k {

// The blocks of one warp. They are coded in stripe chunks of 4 rows by 32 columns.
struct BlockGroup {
  u32 first_block;   // A position in the frame's schedule order.
  u32 first_vector;  // The index of its first BitmapVector.
  // The next three fields are the maxima over the group's blocks.
  u16 stripe_count;
  u8 chunk_count, pass_count;
  u32 lane_count;

  constexpr u32 get_vectors_per_bitmap() const { return 2U * stripe_count * chunk_count * lane_count; }
  // The sign bitmap follows the state bitmap and a bitmap for each bit-plane but the first. Only the encoder has it.
  constexpr u32 get_sign_bitmap_index() const { return 1 + (pass_count + 1U) / 3; }
};

// Consecutive groups whose bitmaps are in memory together.
struct GroupBatch {
  u32 first_group, group_count;
  u32 first_block, block_count;
};

}  // namespace j2k
