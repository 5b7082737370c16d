// Converts coefficients to the bitmaps that Part1EncodeKernel codes, and computes their distortion reductions.
//
// Parallel:       one warp per code-block, one lane per 4x4 sample group.
// Serial:         the bit-planes of the job's passes.
// Memory traffic: each coefficient is read once; 2 bits per sample are written for each bit-plane.
// Preconditions:  no quantisation index of a block has a bit above its job's top_bit_plane.
#pragma once

#include "codec/part1/encode_frame.h"
#include "codec/tier1/block_reader.h"

namespace j2k {

// Returns the quantisation index that a Part 1 block codes for `magnitude`, with 8 fractional bits. Unless `is_exact`,
// half a step is added for the fraction that quantisation has discarded.
constexpr u64 get_quantisation_index(u32 magnitude, u32 multiplier, bool is_exact = false) {
  return multiplier == 0 ? u64{magnitude} * 256 + (is_exact ? 0 : 128) : requantise(magnitude, 128, multiplier);
}

struct ExtractBitPlanesKernel : BlockKernel<Part1EncodeFrame> {
  static constexpr const char* kName = "mq-slice";

  const GroupBatch* batches;  // By frame.

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const Part1EncodeFrame& frame = frames[frame_index];
    const GroupBatch batch = batches[frame_index];
    if (work_item >= batch.block_count) return;
    const u32 position = batch.first_block + work_item;
    const Part1EncodeJob job = frame.schedule.get_job(position);
    const CodeBlock block = blocks[job.block];
    const BlockGroup group = frame.schedule.groups[frame.group_indices[position]];
    const BlockStateBitmaps bitmaps = frame.schedule.get_bitmaps(position, group);
    frame.coefficients.get_subband(block.band).is_32bit
        ? extract_bit_planes<true>(frame, job, block, bitmaps, group.get_sign_bitmap_index())
        : extract_bit_planes<false>(frame, job, block, bitmaps, group.get_sign_bitmap_index());
  }

  struct SampleGroup4x4 {
    u64 indices[16];  // In the order of the samples' bits in a bitmap word.
    // Two consecutive bytes of each index, with a word for each row, so that one operation processes four samples.
    u32 low_bytes[4], high_bytes[4];
    u32 negative, significant;
    bool is_inside;
  };
  static constexpr u32 get_bit_index(u32 sample) { return sample / 4 * 8 + sample % 4; }

  // Sums over one bit-plane, in 1/256 of that bit-plane's step. For a sample whose magnitude is y steps, becoming
  // significant reduces the squared error by 3 y - 2.25, and a refinement reduces it by |y mod 2 - 1| - 0.25.
  // `new_magnitude_sum` sums y over the former samples, and `refined_distance_sum` sums |y mod 2 - 1| over the latter.
  struct DistortionSums {
    u32 new_count, refined_count, new_magnitude_sum, refined_distance_sum;
  };

  // The weight of the last reversible bit-plane, where an error of 1 also changes the rounding of the 5/3 DWT. This
  // value gave the best PSNR on photographs.
  static constexpr float kLastPlaneWeight = 1.5F;

  template <bool Is32Bit>
  J2K_FN static void extract_bit_planes(const Part1EncodeFrame& frame, const Part1EncodeJob& job,
                                        const CodeBlock& block, const BlockStateBitmaps& bitmaps,
                                        u32 sign_bitmap_index) {
    const PairReader<Is32Bit> reader(frame.coefficients, block);
    const u32 multiplier = frame.requantisers[block.band].multiplier;
    const bool is_reversible = frame.coefficients.get_subband(block.band).reversible;
    // Whole stripe chunks are written, since the encoder reads whole stripe chunks.
    const u32 row_log2 = max(reader.get_row_log2(), 3U);
    const u32 stripe_count = ceil_div(u32{block.height}, 4);
    Lanes<DistortionSums> totals = map_lanes([](u32) { return DistortionSums{}; });  // One lane per bit-plane.
    J2K_ROLLED
    for (u32 first_index = 0; first_index < stripe_count << row_log2; first_index += kWarpSize) {
      const auto get_word = [&](u32 lane, u32 bitmap_index) -> u32& {
        const u32 column = get_low_bits(first_index + lane, row_log2);
        return bitmaps.get_word(bitmap_index, (first_index + lane) >> row_log2, column / kChunkWords,
                                kChunkWords - 1 - column % kChunkWords);
      };
      Lanes<SampleGroup4x4> sample_groups = map_lanes([&](u32 lane) {
        const u32 x = 4 * get_low_bits(first_index + lane, row_log2);
        const u32 y = 4 * ((first_index + lane) >> row_log2);
        const typename PairReader<Is32Bit>::FetchedPair halves[] = {reader.fetch_pair(x, y),
                                                                    reader.fetch_pair(x, y + 2)};
        SampleGroup4x4 sample_group{{}, {}, {}, 0, 0, reader.contains(x - x % kChunkColumns, y)};
        J2K_UNROLL
        for (u32 i = 0; i < 16; ++i) {
          const i32 value = halves[(3 - i % 4) / 2].at(3 - i / 4, (3 - i % 4) % 2);
          sample_group.indices[i] = get_quantisation_index(unsigned_abs(value), multiplier, is_reversible);
          sample_group.negative |= (value < 0 ? 1U : 0U) << get_bit_index(i);
        }
        return sample_group;
      });
      J2K_ROLLED
      for (u32 plane_index = 0; plane_index <= (job.pass_count + 1U) / kPassesPerPlane; ++plane_index) {
        Lanes<DistortionSums> sums;
        for_each_lane_nosync([&](u32 lane) {
          SampleGroup4x4& sample_group = sample_groups[lane];
          const u32 bit = job.top_bit_plane - plane_index;
          if (plane_index == 0 || bit % 8 == 7) transpose_bytes(sample_group, bit / 8);
          const u32 bits = frame.has_size_limit ? extract_bit_plane<true>(sample_group, bit % 8, sums[lane])
                                                : extract_bit_plane<false>(sample_group, bit % 8, sums[lane]);
          if (sample_group.is_inside)
            get_word(lane, plane_index == 0 ? sign_bitmap_index : plane_index) =
                bits << 4 | (plane_index == 0 ? sample_group.negative : sample_group.significant);
          sample_group.significant |= bits;
        });
        if (!frame.has_size_limit) continue;
        const u32 packed_counts =
            warp_sum(map_lanes([&](u32 lane) { return sums[lane].new_count << 16 | sums[lane].refined_count; }));
        const u32 new_magnitude_sum = warp_sum(map_lanes([&](u32 lane) { return sums[lane].new_magnitude_sum; }));
        const u32 refined_distance_sum = warp_sum(map_lanes([&](u32 lane) { return sums[lane].refined_distance_sum; }));
        for_each_lane_nosync([&](u32 lane) {
          DistortionSums& total = totals[lane];
          if (lane == plane_index)
            total = {total.new_count + (packed_counts >> 16), total.refined_count + (packed_counts & 0xFFFF),
                     total.new_magnitude_sum + new_magnitude_sum, total.refined_distance_sum + refined_distance_sum};
        });
      }
    }
    for_each_lane_nosync([&](u32 lane) {
      if (!frame.has_size_limit || lane > job.top_bit_plane) return;
      const DistortionSums& total = totals[lane];
      // The last reversible bit-plane leaves no error; any other leaves a quarter of a squared step.
      const bool is_lossless_plane = is_reversible && lane == job.top_bit_plane;
      const u32 residual_error = is_lossless_plane ? 0 : 64;
      const float scale =
          bits_to_float((127 - 8 + 2 * (job.top_bit_plane - lane)) << 23) * (is_lossless_plane ? kLastPlaneWeight : 1);
      frame.distortion_reductions[job.first_plane_index + lane] = {
          static_cast<float>(3 * total.new_magnitude_sum - (512 + residual_error) * total.new_count) * scale,
          static_cast<float>(static_cast<i32>(total.refined_distance_sum - residual_error * total.refined_count)) *
              scale,
          total.new_count};
    });
  }

  J2K_FN static void transpose_bytes(SampleGroup4x4& sample_group, u32 low_byte_index) {
    J2K_UNROLL
    for (u32 row = 0; row < 4; ++row) {
      const auto get_shifted_index = [&](u32 column) {
        return static_cast<u32>(sample_group.indices[4 * column + row] >> 8 * low_byte_index);
      };
      const u32 left_pair = byte_permute(get_shifted_index(0), get_shifted_index(1), 0x5140);
      const u32 right_pair = byte_permute(get_shifted_index(2), get_shifted_index(3), 0x5140);
      sample_group.low_bytes[row] = byte_permute(left_pair, right_pair, 0x5410);
      sample_group.high_bytes[row] = byte_permute(left_pair, right_pair, 0x7632);
    }
  }

  // Returns the samples' bits in the bit-plane that is bit `bit` of `high_bytes`. The 8 bits below it are the fraction.
  template <bool RateControlled>
  J2K_FN static u32 extract_bit_plane(const SampleGroup4x4& sample_group, u32 bit, DistortionSums& sums) {
    const u32 low_byte_mask = (0xFFU >> bit) * kByteOnes;
    u32 bits = 0;
    u32 new_fraction_sum = 0, one_fraction_sum = 0, zero_fraction_sum = 0;
    J2K_UNROLL
    for (u32 row = 0; row < 4; ++row) {
      const u32 ones = sample_group.high_bytes[row] >> bit & kByteOnes;
      bits += ones << row;
      if (!RateControlled) continue;
      const u32 fractions = (sample_group.low_bytes[row] >> bit & low_byte_mask) |
                            (sample_group.high_bytes[row] << (8 - bit) & ~low_byte_mask);
      const u32 refined = sample_group.significant >> row & kByteOnes;
      new_fraction_sum = dp4a(fractions, ones & ~refined, new_fraction_sum);
      one_fraction_sum = dp4a(fractions, ones & refined, one_fraction_sum);
      zero_fraction_sum = dp4a(fractions, ~ones & refined, zero_fraction_sum);
    }
    sums.new_count = popcount(bits & ~sample_group.significant);
    sums.refined_count = popcount(sample_group.significant);
    sums.new_magnitude_sum = 256 * sums.new_count + new_fraction_sum;
    sums.refined_distance_sum = one_fraction_sum + 256 * popcount(sample_group.significant & ~bits) - zero_fraction_sum;
    return bits;
  }
};

}  // namespace j2k
