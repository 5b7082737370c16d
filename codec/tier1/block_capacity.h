// Upper bounds on the coded size of a block.
#pragma once

#include "codec/layout/jobs.h"

namespace j2k {

// The longest HT streams of a quad pair are 3 MEL symbols, which code to under a byte; 30 VLC bits; and 8 samples of
// bit_plane_count + 1 bits. Bit stuffing adds at most one bit in 15. The same bound leaves a Part 1 block 6 bits a
// sample more than noise takes.
struct BlockCapacity {
  static constexpr u32 kFixedBytes = 48;

  static constexpr u32 get_quad_group_bytes(u32 bit_plane_count) {
    return 4 * (2 + 4 + ceil_div((bit_plane_count + 1) * 16, 15));
  }
  static constexpr u32 get_block_bytes(const CodeBlock& block, u32 quad_group_bytes) {
    return block.get_quad_group_count() * quad_group_bytes + kFixedBytes;
  }
  // The MagSgn bits, before stuffing, that fit beside the longest MEL and VLC streams.
  static constexpr u32 get_max_magsgn_bits(const CodeBlock& block, u32 quad_group_bytes) {
    return block.get_quad_group_count() * (quad_group_bytes / 4 - (2 + 4)) * 30;
  }
};

// The capacity of a subband's HT blocks. A block starts at
// `offset_bias + first_quad_group * quad_group_bytes + block_index * BlockCapacity::kFixedBytes`, modulo 2^32.
struct SubbandCapacity {
  u32 offset_bias, quad_group_bytes;
};

// Returns a 16-bit hash of `block_index`. It distributes a decision that applies to a fraction of the blocks evenly.
constexpr u32 get_tie_breaker(u32 block_index) { return block_index * 0x9E3779B1 >> 16; }

}  // namespace j2k
