// Post-compression rate-distortion optimisation of Part 1 blocks (T.800 J.14): the slope of each truncation point, and
// the selection of one truncation point per block and layer.
//
// Parallel:       one thread per code-block.
// Serial:         the block's passes.
// Memory traffic: a few words per pass.
// Preconditions:  Part1EncodeKernel has written the truncation points. The slope histogram and the tag tree nodes are
//                 zero.
#pragma once

#include "codec/api/size_limits.h"
#include "codec/part1/encode_frame.h"

namespace j2k {

// Sets each pass's slope_key from the convex hull of distortion against bytes, and adds its bytes to the slope
// histogram.
struct ComputeRdSlopesKernel : BlockKernel<Part1EncodeFrame> {
  static constexpr const char* kName = "mq-truncate";
  static constexpr u32 kHeaderBytes = 3;  // The approximate size of a block's fields in its packet header.

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const Part1EncodeFrame& frame = frames[frame_index];
    for_each_lane_nosync([&](u32 lane) {
      if (work_item * kWarpSize + lane < frame.job_count)
        compute_slope_keys(frame, frame.schedule.jobs[work_item * kWarpSize + lane]);
    });
  }

  J2K_FN void compute_slope_keys(const Part1EncodeFrame& frame, const Part1EncodeJob job) const {
    const SlopeParams slope_params = frame.slope_params[blocks[job.block].band];
    TruncationPoint* truncation_points = frame.get_truncation_points(job);
    float reductions[3 * kMaxBitPlanes];
    u32 byte_counts[3 * kMaxBitPlanes];
    for (u32 pass = 0; pass < job.pass_count; ++pass) {
      // A bit-plane's reduction from new significance is divided between its propagation and cleanup passes, in
      // proportion to their counts of new significant samples.
      const DistortionReduction plane = frame.distortion_reductions[job.first_plane_index + (pass + 2) / 3];
      const float propagation_fraction =
          pass == 0 ? 0
                    : static_cast<float>(truncation_points[pass - (pass + 2) % 3].new_significant_count) /
                          static_cast<float>(max(plane.new_significant_count, 1U));
      reductions[pass] = pass % 3 == 2
                             ? plane.refinement
                             : plane.significance * (pass % 3 == 1 ? propagation_fraction : 1 - propagation_fraction);
      byte_counts[pass] = truncation_points[pass].byte_count + kHeaderBytes;
    }
    for (u32 first_pass = 0, start_bytes = 0, bin = kSlopeBinCount - 1; first_pass < job.pass_count;) {
      u32 best_pass = job.pass_count - 1;
      float max_slope = 0;
      float reduction = 0;
      for (u32 pass = first_pass; pass < job.pass_count; ++pass) {
        reduction += reductions[pass];
        const auto bytes = static_cast<float>(max(byte_counts[pass] - start_bytes, 1U));
        if (reduction <= max_slope * bytes) continue;
        max_slope = reduction / bytes;
        best_pass = pass;
      }
      constexpr i32 kFirstBinBits = (127 + kMinLogSlope) * kSlopeBinsPerOctave;
      bin = min<u32>(
          max(static_cast<i32>(float_to_bits(max_slope * slope_params.distortion_weight) >> 19) - kFirstBinBits, 0),
          bin);
      // No two passes share a key, so the block at the threshold can be truncated at any pass, even one off its hull.
      const u32 base_key = bin << 16 | get_tie_breaker(job.block) * 255 / 256;
      for (u32 pass = first_pass; pass <= best_pass; ++pass)
        truncation_points[pass].slope_key = base_key + job.pass_count - pass;
      atomic_add_global(*assume_global(frame.slope_histogram + (slope_params.limit_index * kSlopeBinCount + bin)),
                        byte_counts[best_pass] - start_bytes);
      start_bytes = byte_counts[best_pass];
      first_pass = best_pass + 1;
    }
  }
};

// Truncates each block after its last pass whose slope_key reaches the threshold, divides its passes among the layers,
// and passes them to Tier-2.
struct SelectTruncationKernel : BlockKernel<Part1EncodeFrame> {
  static constexpr const char* kName = "mq-truncate";

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const Part1EncodeFrame& frame = frames[frame_index];
    for_each_lane_nosync([&](u32 lane) {
      if (work_item * kWarpSize + lane >= frame.job_count) return;
      const Part1EncodeJob job = frame.schedule.jobs[work_item * kWarpSize + lane];
      const CodeBlock block = blocks[job.block];
      const TruncationPoint* truncation_points = frame.get_truncation_points(job);
      const u32 threshold = frame.slope_thresholds[frame.slope_params[block.band].limit_index];
      const auto count_passes = [&](u32 min_key, u32 count) {
        while (count > 0 && truncation_points[count - 1].slope_key < min_key) --count;
        return count;
      };
      const auto get_bytes = [&](u32 count) { return count == 0 ? 0 : truncation_points[count - 1].byte_count; };
      u32 pass_count = count_passes(threshold, job.pass_count);
      const u32 max_bytes = get_bytes(count_passes(frame.filler_threshold, pass_count)) + frame.max_filler_bytes;
      while (get_bytes(pass_count) > max_bytes) --pass_count;
      const u32 zero_bit_planes = frame.coefficients.subbands[block.band].bit_plane_count - 1U - job.top_bit_plane;
      u32 first_layer = kMaxLayerCount;
      for (u32 layer = frame.last_layer + 1; layer-- > 0;) {
        const u32 first_pass = layer == 0 ? 0 : count_passes(frame.layer_thresholds[layer - 1], pass_count);
        frame.sink.blocks[layer * block_count + job.block] = {
            job.output_offset + get_bytes(first_pass),
            0,
            static_cast<u16>(get_bytes(pass_count) - get_bytes(first_pass)),
            0,
            static_cast<u8>(pass_count - first_pass),
            static_cast<u8>(zero_bit_planes)};
        if (get_bytes(pass_count) != 0) first_layer = layer;
        pass_count = first_pass;
      }
      if (first_layer != kMaxLayerCount) frame.sink.include_block(job.block, block, zero_bit_planes, first_layer);
    });
  }
};

}  // namespace j2k
