// The code-block parameters from a frame's packet headers, as jobs for the block decoders. The host has checked that
// each block's bytes lie inside the codestream, and that its passes fit the bit-planes of its subband.
#pragma once

#include "codec/runtime/simt/scalar.h"

namespace j2k {

// Kernels may load this many bytes past a block's data, but use none of them.
inline constexpr u32 kCodestreamPadding = 16;
// Where a Part 1 style allows several codeword segments, each follows its little-endian length.
inline constexpr u32 kSegmentLengthBytes = 4;

// The start of a block's contiguous bytes: in the codestream, or in the buffer of bytes that the host has joined.
struct BlockDataOffset {
  static constexpr u32 kJoinedFlag = 1U << 31;
  u32 packed;

  constexpr bool is_joined() const { return packed >= kJoinedFlag; }
  constexpr u32 get_start() const { return packed % kJoinedFlag; }
};

struct HtDecodeJob {
  u32 block;
  BlockDataOffset offset;
  u32 cleanup_bytes;
  u32 refinement_bytes;  // The refinement segment follows the cleanup segment.
  u8 cleanup_bit_plane;
  u8 pass_count;
};

// The properties that determine the coding time of a Part 1 block.
struct Part1BlockShape {
  u32 bytes;
  u8 pass_count;
  u8 last_stripe, chunk_count;  // As in its PrecinctBand.
};

struct Part1DecodeJob {
  u32 block;
  BlockDataOffset offset;
  u32 bytes;                 // The size of all its segments.
  u32 first_unstuffed_word;  // In Part1DecodeFrame::unstuffed_words.
  u8 top_bit_plane;
  u8 pass_count;
  u8 last_stripe, chunk_count;

  constexpr Part1BlockShape get_shape() const { return {bytes, pass_count, last_stripe, chunk_count}; }

  // The words of 1 bits between the unstuffed data and its last word: see unstuff_segment.
  static constexpr u32 kPaddingWordCount = 4;
  static constexpr u32 get_unstuffed_word_count(u32 bytes) { return bytes / 4 + kPaddingWordCount + 3; }
};

// The device's view of a frame's coded data.
struct CodedData {
  const u8* codestream;  // Both buffers are aligned to a word.
  const u8* joined_bytes;
  u32* invalid_block;  // In pinned host memory: BlockDataOffset::packed of one block that could not be decoded, or 0.

  // The buffer from which `offset` counts.
  J2K_FN const u8* get_buffer(BlockDataOffset offset) const { return offset.is_joined() ? joined_bytes : codestream; }
  J2K_FN void report_invalid_block(BlockDataOffset offset) const {
    store_relaxed_global(*invalid_block, offset.packed);
  }
};

}  // namespace j2k
