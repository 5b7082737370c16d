// The HT refinement passes of the encoder, SigProp and MagRef (T.814 7.4, 7.5 and F.4), without the vertically causal
// style.
//
// Parallel:       one warp per code-block, one lane per group of 4x4 samples. The result of SigProp is known, so each
//                 lane finds the samples that the pass visits, and one prefix sum gives its position in both streams.
// Serial:         iterations of 32 groups in scan order; a 64x64 block has 8.
// Memory traffic: each coefficient is read once. The streams are written twice: apart, then as one segment.
// Preconditions:  it uses the block's cleanup streams as scratch memory, so it precedes HtRecodeCleanupKernel. Any
//                 coefficient values are safe.
#pragma once

#include "codec/ht/recode/recode_frame.h"
#include "codec/ht/sample_mask.h"
#include "codec/layout/block_kernel.h"
#include "codec/runtime/simt/bit_ring.h"
#include "codec/tier1/block_reader.h"

namespace j2k {

struct HtRefinementStorage {
  static constexpr u32 kMaxGroupCount = 256;

  // By group: the samples that are significant after the cleanup pass, and in the high half the next bit-plane's bits.
  u32 magnitudes[kMaxGroupCount];
  u16 signs[kMaxGroupCount];
  BitRing<128> sigprop;
  BitRing<64> magref;
};

// Groups are indexed in raster order, with each stripe padded to a power of two.
class HtRefinementEncoder {
 public:
  J2K_FN HtRefinementEncoder(const HtRecodeJob& job, const CodeBlock& block, HtRefinementStorage& storage)
      : job_(job),
        block_(block),
        storage_(storage),
        row_log2_(find_msb(2 * block.get_quad_pair_count_x() - 1)),
        group_count_(ceil_div(u32{block.height}, 4) << row_log2_) {}

  template <bool Is32Bit>
  J2K_FN void load_groups(const CoefficientBuffer& coefficients) const {
    const PairReader<Is32Bit> reader(coefficients, block_);
    for_each_strided_rolled(group_count_, [&](u32 index) {
      const u32 x = 4 * get_low_bits(index, row_log2_);
      const u32 y = 4 * (index >> row_log2_);
      const typename PairReader<Is32Bit>::FetchedPair halves[] = {reader.fetch_pair(x, y), reader.fetch_pair(x, y + 2)};
      u32 magnitudes = 0;
      u32 signs = 0;
      J2K_UNROLL
      for (u32 n = 0; n < 16; ++n) {
        const i32 sample = halves[n % 4 / 2].at(n / 4, n % 2);
        const u32 magnitude = unsigned_abs(sample) >> job_.cleanup_bit_plane;
        magnitudes |= ((magnitude > 1 ? 1U : 0U) | (magnitude & 1) << 16) << n;
        signs |= (sample < 0 ? 1U : 0U) << n;
      }
      storage_.magnitudes[index] = magnitudes;
      storage_.signs[index] = static_cast<u16>(signs);
    });
  }

  // Writes the refinement segment so that it ends at `streams.forward`, and returns its size.
  J2K_FN u32 encode_block(const HtBlockStreams& streams) const {
    u8* const sigprop_bytes = assume_global(streams.forward);
    u8* const magref_bytes = assume_global(streams.vlc);
    BitStuffer<ForwardStuffing, 128> sigprop(storage_.sigprop, sigprop_bytes);
    BitStuffer<BackwardStuffing, 64> magref(storage_.magref, magref_bytes, ~0U);
    J2K_ROLLED
    for (u32 first_index = 0; first_index < group_count_; first_index += kWarpSize) {
      const Lanes<GroupCode> codes = map_lanes([&](u32 lane) { return encode_group(first_index + lane); });
      const Lanes<u32> ends = warp_inclusive_sum(map_lanes([&](u32 lane) { return codes[lane].bit_counts; }));
      for_each_lane([&](u32 lane) {
        const GroupCode& code = codes[lane];
        const u32 start = ends[lane] - code.bit_counts;
        BitRing<128>::Writer(storage_.sigprop, sigprop.get_bit_count() + (start & 0xFFFF))
            .put(code.sigprop, code.bit_counts & 0xFFFF);
        BitRing<64>::Writer(storage_.magref, magref.get_bit_count() + (start >> 16))
            .put(code.magref, code.bit_counts >> 16);
      });
      const u32 total = broadcast(ends, kWarpSize - 1);
      sigprop.advance(total & 0xFFFF);
      magref.advance(total >> 16);
    }

    const u32 sigprop_size = ceil_div(sigprop.finish(), 8);
    const u32 magref_size = job_.pass_count == 3 ? ceil_div(magref.finish(), 8) : 0;
    // A zero byte after a final 0xFF prevents a marker code.
    const u32 padding_size = sigprop_size != 0 && sigprop_bytes[sigprop_size - 1] == 0xFF ? 1 : 0;
    const u32 size = sigprop_size + padding_size + magref_size;
    u8* const segment = sigprop_bytes - size;
    for_each_strided_rolled(size, [&](u32 index) {
      const u32 reverse_index = size - 1 - index;
      segment[index] = index < sigprop_size          ? sigprop_bytes[index]
                       : reverse_index < magref_size ? magref_bytes[reverse_index]
                                                     : 0;
    });
    return size;
  }

 private:
  struct GroupCode {
    u32 sigprop, magref;
    u32 bit_counts;  // That of SigProp, and in the high half that of MagRef.
  };
  struct SampleGroup {
    u32 significant;        // After the cleanup pass.
    u32 newly_significant;  // In SigProp.
  };

  // Returns an empty group outside the block. An index of -1 wraps around.
  J2K_FN SampleGroup get_group(u32 column, u32 stripe) const {
    const bool is_inside = column >> row_log2_ == 0 && stripe < group_count_ >> row_log2_;
    const u32 magnitudes = is_inside ? storage_.magnitudes[(stripe << row_log2_) + column] : 0;
    return {magnitudes & 0xFFFF, magnitudes >> 16 & ~magnitudes};
  }

  // Returns the samples that are significant, or directly above or below one that is, before SigProp reaches the
  // stripe.
  J2K_FN u32 dilate_earlier_significance(u32 column, u32 stripe) const {
    const SampleGroup above = get_group(column, stripe - 1);
    return dilate_vertically(get_group(column, stripe).significant) |
           ((above.significant | above.newly_significant) >> 3 & 0x1111) |
           (get_group(column, stripe + 1).significant & 0x1111) << 3;
  }

  J2K_FN GroupCode encode_group(u32 index) const {
    const u32 column = get_low_bits(index, row_log2_);
    const u32 stripe = index >> row_log2_;
    if (4 * column >= block_.width || 4 * stripe >= block_.height) return {};
    const SampleGroup group = get_group(column, stripe);
    const u32 earlier = dilate_earlier_significance(column, stripe);
    const u32 left = dilate_earlier_significance(column - 1, stripe) |
                     dilate_vertically(get_group(column - 1, stripe).newly_significant);
    // Within the stripe, a newly significant sample affects only the neighbours that follow it in scan order.
    const u32 neighbours = earlier | earlier >> 4 | (earlier | dilate_vertically(group.newly_significant)) << 4 |
                           (group.newly_significant & 0x7777) << 1 | left >> 12 |
                           dilate_earlier_significance(column + 1, stripe) << 12;
    const u32 inside =
        get_low_bits(get_low_bits(15, block_.height - 4 * stripe) * 0x1111, 4 * (block_.width - 4 * column));
    const u32 visited = neighbours & inside & ~group.significant;
    const u32 refined = job_.pass_count == 3 ? group.significant : 0;
    // A group's signs follow its significance bits.
    return {extract_masked_bits(group.newly_significant, visited) |
                extract_masked_bits(storage_.signs[index], group.newly_significant) << popcount(visited),
            extract_masked_bits(storage_.magnitudes[index] >> 16, refined),
            popcount(visited) + popcount(group.newly_significant) + (popcount(refined) << 16)};
  }

  // Returns the bits of `value` at the set bits of `mask`, LSB first.
  J2K_FN static u32 extract_masked_bits(u32 value, u32 mask) {
    u32 bits = 0;
    for (u32 ones = value & mask; ones != 0; ones &= ones - 1) bits |= 1U << popcount(mask & (ones - 1) & ~ones);
    return bits;
  }

  HtRecodeJob job_;
  CodeBlock block_;
  HtRefinementStorage& storage_;
  u32 row_log2_, group_count_;
};

struct HtRefinementEncodeKernel : BlockKernel<HtRecodeFrame> {
  static constexpr const char* kName = "ht-refine";
  using SharedStorage = HtRefinementStorage;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& storage, const Tables& /*tables*/) const {
    const HtRecodeFrame& frame = frames[frame_index];
    if (work_item >= frame.job_count) return;
    const HtRecodeJob job = frame.jobs[work_item];
    if (job.pass_count == 1) return;
    const CodeBlock block = blocks[job.block];
    const HtRefinementEncoder encoder(job, block, storage);
    frame.coefficients.get_subband(block.band).is_32bit ? encoder.load_groups<true>(frame.coefficients)
                                                        : encoder.load_groups<false>(frame.coefficients);
    const u32 size = encoder.encode_block(frame.get_streams(job, block));
    run_on_lane0([&] { frame.refinement_sizes[work_item] = static_cast<u16>(size); });
  }
};

}  // namespace j2k
