// The jobs and the per-frame arguments of the Part 1 encoder's kernels.
#pragma once

#include "codec/dwt/coefficient_buffer.h"
#include "codec/dwt/requantiser.h"
#include "codec/layout/block_kernel.h"
#include "codec/part1/passes/state_bitmaps.h"
#include "codec/part1/passes/truncation_point.h"
#include "codec/tier1/block_capacity.h"
#include "codec/tier2/block_jobs.h"
#include "codec/tier2/encoded_block.h"

namespace j2k {

// The slope histogram sums the bytes of passes by their slope, in sixteenths of an octave. It has a set of bins for
// each value of SlopeParams::limit_index.
inline constexpr u32 kSlopeBinCount = 1024, kSlopeHistogramWords = (kLimitedTilePartCount + 1) * kSlopeBinCount;
inline constexpr i32 kSlopeBinsPerOctave = 16, kMinLogSlope = -16;  // Bin 0 starts at 2^kMinLogSlope.
inline constexpr u32 kPassesPerPlane = 3;

struct Part1EncodeJob {
  u32 block;
  u32 first_plane_index;  // The bit-planes of all earlier jobs.
  u32 estimated_bytes;
  u32 output_offset;  // In Part1EncodeFrame::coded_bytes.
  u8 top_bit_plane;
  u8 pass_count;
  u8 last_stripe, chunk_count;

  constexpr Part1BlockShape get_shape() const { return {estimated_bytes, pass_count, last_stripe, chunk_count}; }
  static constexpr u32 get_worst_case_capacity(const CodeBlock& block, u32 bit_plane_count) {
    return BlockCapacity::get_block_bytes(block, BlockCapacity::get_quad_group_bytes(bit_plane_count));
  }
  // With `trusts_estimate`, the block has a quarter more than its estimate, and one more bit for each sample.
  J2K_FN u32 get_output_capacity(const CodeBlock& code_block, bool trusts_estimate) const {
    const u32 worst_case_bytes = get_worst_case_capacity(code_block, top_bit_plane + 1U);
    const u32 natural_bytes =
        (estimated_bytes + estimated_bytes / 4) / 4 * 4 + BlockCapacity::get_block_bytes(code_block, 4);
    return min(trusts_estimate ? natural_bytes : ~0U, worst_case_bytes);
  }
};

// The reduction of a block's squared error by one bit-plane, in squared quantiser steps.
struct DistortionReduction {
  float significance, refinement;
  u32 new_significant_count;
};

struct Part1EncodeFrame {
  CoefficientBuffer coefficients;
  const Requantiser* requantisers;
  const SlopeParams* slope_params;
  bool has_size_limit;  // The frame or its layers have one, so the distortion reductions are needed.
  u32 slope_thresholds[kLimitedTilePartCount + 1];  // By SlopeParams::limit_index: the smallest slope_key that is sent.
  u32 last_layer;
  const u32* layer_thresholds;  // The smallest slope_key in each layer before the last.
  // Of a block's passes whose slope_key is below `filler_threshold`, at most `max_filler_bytes` bytes are sent.
  u32 filler_threshold, max_filler_bytes;

  ScheduledJobs<Part1EncodeJob> schedule;
  u32 job_count;
  bool trusts_estimates;     // See Part1EncodeJob::get_output_capacity.
  const u32* group_indices;  // By position in the schedule order.

  DistortionReduction* distortion_reductions;  // From Part1EncodeJob::first_plane_index, top bit-plane first.
  TruncationPoint* truncation_points;
  u8* coded_bytes;
  u32* slope_histogram;
  u32* overflow_flag;  // In pinned host memory: set if a block exceeded its output capacity.
  EncodedBlockSink sink;

  J2K_FN TruncationPoint* get_truncation_points(const Part1EncodeJob& job) const {
    return assume_global(truncation_points + kPassesPerPlane * job.first_plane_index);
  }
};

}  // namespace j2k
