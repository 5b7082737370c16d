// The HT refinement passes, SigProp and MagRef (T.814 7.4 and 7.5). The kernel is launched only for frames that have
// them.
//
// Parallel:       one thread per code-block. Both passes need the cleanup pass's significance but not its magnitudes,
//                 so they run before HtMagSgnKernel, and write a RefinementWord for each group of 4x4 samples.
// Serial:         sample groups in scan order.
// Memory traffic: the refinement segment and the QuadWords are read, and 4 bytes per sample group are written.
// Preconditions:  HtVlcKernel has run. Any byte values are safe.
#pragma once

#include "codec/ht/bit_readers.h"
#include "codec/ht/decode_frame.h"
#include "codec/ht/sample_mask.h"
#include "codec/syntax/block_style.h"

namespace j2k {

// The result of both passes for a group of 4x4 samples. Here and in all sample masks, a sample's bit index is
// 4 * column + row.
struct RefinementWord {
  u32 bits;

  // Returns the MagRef bit of a sample that is significant after the cleanup pass, and the SigProp bit of any other.
  constexpr bool get_magnitude_bit(u32 sample_index) const { return (bits >> sample_index & 1) != 0; }
  constexpr bool is_negative(u32 sample_index) const { return (bits >> (16 + sample_index) & 1) != 0; }
};

class HtRefinementDecoder {
 public:
  J2K_FN HtRefinementDecoder(const HtDecodeFrame& frame, const HtDecodeJob& job, const CodeBlock& block)
      : block_(block),
        quads_(frame.quads + u64{4} * block.first_quad_group),
        output_(assume_global(frame.refinements + u64{4} * block.first_quad_group)),
        sigprop_reader_(frame.data.get_buffer(job.offset), job.offset.get_start() + job.cleanup_bytes,
                        job.refinement_bytes),
        magref_reader_(frame.data.get_buffer(job.offset), job.offset.get_start() + job.cleanup_bytes,
                       job.refinement_bytes),
        is_causal_((frame.coefficients.get_subband(block.band).style & BlockStyle::kCausal) != 0),
        has_magref_(job.pass_count == 3) {}

  J2K_FN void decode_block() {
    const u32 groups_per_stripe = block_.get_quad_pair_count_x();
    J2K_ROLLED
    for (u32 stripe = 0; 4 * stripe < block_.height; ++stripe) {
      const u32 row_mask = get_low_bits(15, block_.height - 4 * stripe) * 0x1111;
      u32 left_candidates = 0;  // The samples that are candidates because of the previous group's last column.
      SampleGroup next_group = load_group(stripe, 0);
      J2K_ROLLED
      for (u32 group_x = 0; group_x < groups_per_stripe; ++group_x) {
        const SampleGroup group = next_group;
        next_group = group_x + 1 < groups_per_stripe ? load_group(stripe, group_x + 1) : SampleGroup{};
        const u32 insignificant = get_low_bits(row_mask, 4 * (block_.width - 4 * group_x)) & ~group.significant;
        const u32 newly_significant = decode_significance(
            (group.dilated | group.dilated << 4 | group.dilated >> 4 | left_candidates | next_group.dilated << 12) &
                insignificant,
            insignificant);
        const u32 signs = read_masked_bits(newly_significant, sigprop_reader_);
        output_[stripe * groups_per_stripe + group_x] =
            signs << 16 | newly_significant | (has_magref_ ? read_masked_bits(group.significant, magref_reader_) : 0);
        left_candidates = (group.dilated | dilate_vertically(newly_significant)) >> 12;
      }
    }
  }

 private:
  struct SampleGroup {
    u32 significant = 0;  // The significance after the cleanup pass.
    u32 dilated = 0;      // The samples that are significant, or have a significant sample directly above or below.
  };

  // Returns the significance of a quad pair, as the top two rows of a sample mask.
  J2K_FN u32 load_pair_significance(u32 quad_row, u32 group_x) const {
    if (quad_row >= block_.get_quad_row_count()) return 0;
    const u32 word = load<u32>(quads_ + size_t{quad_row} * block_.get_quad_pair_count_x() + group_x);
    const u32 rho = QuadWord{word}.get_rho() | QuadWord{word >> 16}.get_rho() << 8;
    return (rho & 0x0303) | (rho & 0x0C0C) << 2;
  }

  J2K_FN SampleGroup load_group(u32 stripe, u32 group_x) const {
    const u32 significant =
        load_pair_significance(2 * stripe, group_x) | load_pair_significance(2 * stripe + 1, group_x) << 2;
    u32 dilated = dilate_vertically(significant);
    if (stripe != 0)
      dilated |= (load_pair_significance(2 * stripe - 1, group_x) << 2 |
                  output_[(stripe - 1) * block_.get_quad_pair_count_x() + group_x]) >>
                     3 &
                 0x1111;
    if (!is_causal_) dilated |= (load_pair_significance(2 * stripe + 2, group_x) & 0x1111) << 3;
    return {significant, dilated};
  }

  // Returns the mask of the samples that become significant. Each adds its later neighbours to `candidates`.
  J2K_FN u32 decode_significance(u32 candidates, u32 insignificant) {
    if (candidates == 0) return 0;
    sigprop_reader_.refill();
    u32 newly_significant = 0;
    while (candidates != 0) {
      const u32 sample_bit = candidates & (0 - candidates);
      if ((sigprop_reader_.peek() & 1) != 0) {
        newly_significant |= sample_bit;
        candidates |= dilate_vertically(sample_bit) * 0x11 & insignificant & (0 - sample_bit);
      }
      candidates ^= sample_bit;
      sigprop_reader_.skip(1);
    }
    return newly_significant;
  }

  // Reads one bit for each set bit of `sample_mask`, LSB first, and returns the bits at those positions.
  template <class Reader>
  J2K_FN static u32 read_masked_bits(u32 sample_mask, Reader& reader) {
    reader.refill();
    u32 bits = reader.peek();
    reader.skip(popcount(sample_mask));
    u32 result = 0;
    for (; sample_mask != 0; sample_mask &= sample_mask - 1, bits >>= 1)
      result |= (sample_mask & (0 - sample_mask)) * (bits & 1);
    return result;
  }

  CodeBlock block_;
  const u32* quads_;
  u32* output_;
  ForwardReader sigprop_reader_;
  BackwardReader magref_reader_;
  bool is_causal_, has_magref_;
};

struct HtRefinementKernel : BlockKernel<HtDecodeFrame> {
  static constexpr const char* kName = "ht-refine";
  static constexpr u32 kWarpsPerBlock = 1;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const HtDecodeFrame& frame = frames[frame_index];
    for_each_lane([&](u32 lane) {
      const u32 job_index = work_item * kWarpSize + lane;
      if (job_index >= frame.job_count) return;
      const HtDecodeJob job = frame.jobs[job_index];
      if (job.pass_count > 1 &&
          read_scup(frame.data.get_buffer(job.offset) + job.offset.get_start(), job.cleanup_bytes) != 0) {
        HtRefinementDecoder(frame, job, blocks[job.block]).decode_block();
      }
    });
  }
};

}  // namespace j2k
