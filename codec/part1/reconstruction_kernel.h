// Converts the bitmaps of Part1DecodeKernel to coefficients.
//
// Parallel:       one warp per code-block, one lane per 4x4 sample group.
// Serial:         the block's bitmaps, whose bits are accumulated with two samples in a word.
// Memory traffic: 2 bits per sample are read for each bit-plane; each coefficient is written once.
// Preconditions:  Part1DecodeKernel has run on the same group batch.
#pragma once

#include "codec/layout/block_kernel.h"
#include "codec/part1/decode_frame.h"

namespace j2k {

template <bool Is32Bit>
class ReconstructedSampleGroup {
 public:
  // `read_word(bitmap_index)` returns the sample group's word of a bitmap. The lowest bit of each resulting magnitude
  // marks the midpoint of its quantisation interval.
  template <class ReadWord>
  J2K_FN ReconstructedSampleGroup(ReadWord read_word, u32 pass_count, bool has_invalid_passes) {
    if (pass_count == 0) return;
    const u32 last_plane_index = (pass_count + 1) / 3;
    const u32 state = read_word(0);
    u32 previous_word = 0;
    J2K_ROLLED
    for (u32 plane_index = 1; plane_index <= last_plane_index; ++plane_index) {
      const u32 plane_word = read_word(plane_index);
      append_bit_plane(previous_word >> 4 | (plane_word & ~previous_word));
      previous_word = plane_word;
    }
    const u32 significant = has_invalid_passes ? read_word(last_plane_index + 1) : state;
    const u32 unrefined = pass_count % 3 == 2 ? previous_word : 0;  // The last bit-plane has no refinement pass.
    append_bit_plane(previous_word >> 4 | (significant & ~previous_word) | unrefined);
    append_bit_plane(significant & ~unrefined);
    signs_ = state >> 4;
  }

  J2K_FN u32 get_magnitude(u32 x, u32 y) const {
    const u32 index = (3 - y) + 4 * ((3 - x) % 2);
    const auto select_half = [&](u32 word) { return x < 2 ? word >> 16 : word & 0xFFFF; };
    return Is32Bit ? select_half(high_bits_[index]) << 16 | select_half(low_bits_[index])
                   : select_half(low_bits_[index]);
  }
  J2K_FN bool is_negative(u32 x, u32 y) const { return (signs_ >> (8 * (3 - x) + 3 - y) & 1) != 0; }

 private:
  J2K_FN void append_bit_plane(u32 bits) {
    constexpr u32 kHalfwordOnes = 0x00010001;
    J2K_UNROLL
    for (u32 i = 0; i < 8; ++i) {
      if constexpr (Is32Bit) {
        high_bits_[i] = 2 * high_bits_[i] + (low_bits_[i] >> 15 & kHalfwordOnes);
        low_bits_[i] &= ~(kHalfwordOnes << 15);
      }
      low_bits_[i] = 2 * low_bits_[i] + (bits >> (i < 4 ? i : i + 4) & kHalfwordOnes);
    }
  }

  // Entry r holds row bit r of bytes 0 and 2 of the bitmap word; entry 4 + r holds that of bytes 1 and 3.
  u32 low_bits_[8] = {}, high_bits_[8] = {};
  u32 signs_ = 0;
};

struct ReconstructCoefficientsKernel : BlockKernel<Part1DecodeFrame> {
  static constexpr const char* kName = "mq-samples";
  static constexpr u32 kWarpsPerBlock = 8;

  const GroupBatch* batches;  // By frame.

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const Part1DecodeFrame& frame = frames[frame_index];
    const GroupBatch batch = batches[frame_index];
    if (work_item >= batch.block_count) return;
    const u32 position = batch.first_block + work_item;
    const Part1DecodeJob job = frame.schedule.get_job(position);
    const CodeBlock block = blocks[job.block];
    const SubbandParams subband = frame.coefficients.get_subband(block.band);
    const BlockGroup group = frame.schedule.groups[frame.results[position].group_index];
    const BlockStateBitmaps bitmaps = frame.schedule.get_bitmaps(position, group);
    const u32 pass_count = frame.results[position].valid_pass_count;
    if (subband.roi_shift != 0) {
      subband.is_32bit ? reconstruct_block<true, true>(frame, job, block, subband, bitmaps, pass_count)
                       : reconstruct_block<false, true>(frame, job, block, subband, bitmaps, pass_count);
    } else {
      subband.is_32bit ? reconstruct_block<true, false>(frame, job, block, subband, bitmaps, pass_count)
                       : reconstruct_block<false, false>(frame, job, block, subband, bitmaps, pass_count);
    }
  }

  template <bool Is32Bit, bool HasRoi>
  J2K_FN static void reconstruct_block(const Part1DecodeFrame& frame, const Part1DecodeJob& job, const CodeBlock& block,
                                       SubbandParams subband, const BlockStateBitmaps& bitmaps, u32 pass_count) {
    const BlockView<Is32Bit> samples(frame.coefficients, block);
    const u32 lowest_bit_plane = job.top_bit_plane - (pass_count + 1) / 3;
    const u32 row_log2 = find_msb(2 * block.get_quad_pair_count_x() - 1);
    for_each_strided(ceil_div(u32{block.height}, 4) << row_log2, [&](u32 index) {
      const u32 left = 4 * get_low_bits(index, row_log2);
      const u32 stripe_index = index >> row_log2;
      if (left >= block.width) return;
      const auto read_word = [&](u32 bitmap_index) {
        return bitmaps.get_word(bitmap_index, stripe_index, left / kChunkColumns,
                                kChunkWords - 1 - left / 4 % kChunkWords);
      };
      const ReconstructedSampleGroup<Is32Bit> sample_group(read_word, pass_count, pass_count != job.pass_count);
      J2K_UNROLL
      for (u32 y = 0; y < 4; ++y) {
        u32 values[4];
        J2K_UNROLL
        for (u32 x = 0; x < 4; ++x)
          values[x] = make_coefficient<HasRoi>(sample_group.get_magnitude(x, y) << lowest_bit_plane,
                                               sample_group.is_negative(x, y) ? 1 : 0, subband);
        samples.template store_run<4>(block, left, 4 * stripe_index + y, values);
      }
    });
  }
};

}  // namespace j2k
