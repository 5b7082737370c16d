// Zeroes the empty code-blocks that the inverse DWT loads, which are those in no OccupancyMap.
//
// Parallel:       one warp per code-block.
// Memory traffic: each coefficient of a listed block is written once.
// Preconditions:  each entry of `block_indices` is less than the layout's block count.
#pragma once

#include "codec/dwt/coefficient_buffer.h"
#include "codec/layout/block_kernel.h"

namespace j2k {

struct ZeroBlocksFrame {
  CoefficientBuffer coefficients;
  const u32* block_indices;
  u32 block_count;
};

struct ZeroBlocksKernel : BlockKernel<ZeroBlocksFrame> {
  static constexpr const char* kName = "clear";

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const ZeroBlocksFrame& frame = frames[frame_index];
    if (work_item < frame.block_count) zero_block(frame.coefficients, blocks[frame.block_indices[work_item]]);
  }
};

}  // namespace j2k
