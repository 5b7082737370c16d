// The jobs and the per-frame arguments of the kernels that transcode to HT.
#pragma once

#include "codec/ht/encode_frame.h"

namespace j2k {

struct HtRecodeJob {
  u32 block;
  u32 stream_offset;                      // Of its HtBlockStreams. Its refinement segment ends there.
  u8 bit_plane_count, cleanup_bit_plane;  // As in SourceBlock.
  u8 pass_count;

  constexpr u32 get_quad_group_bytes() const {
    return BlockCapacity::get_quad_group_bytes(bit_plane_count - cleanup_bit_plane);
  }
  // A sample has at most 2 refinement bits, stuffing adds one bit in 15, and termination adds 3 bytes.
  constexpr u32 get_refinement_capacity(const CodeBlock& code_block) const {
    return pass_count == 1 ? 0 : round_up(9 * code_block.get_quad_group_count() + 3, 4);
  }
};

struct HtRecodeFrame {
  CoefficientBuffer coefficients;
  const HtRecodeJob* jobs;
  u32 job_count;

  u8* streams;
  HtStreamSizes* stream_sizes;  // By job.
  u16* refinement_sizes;        // By job; written only for jobs with more than one pass.
  EncodedBlockSink sink;
  u32* overflow_flag;  // In pinned host memory: set if a magnitude exceeds the bit-planes of its job.

  J2K_FN HtBlockStreams get_streams(const HtRecodeJob& job, const CodeBlock& block) const {
    return {streams + job.stream_offset, block, job.get_quad_group_bytes()};
  }
};

}  // namespace j2k
