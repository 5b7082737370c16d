// Counts a sample of a frame's coefficients by magnitude, finely enough to show the steps of an earlier quantisation.
//
// Parallel:       one warp per code-block, one lane per sampled quad pair. The lanes do not communicate.
// Serial:         iterations of 32 sampled pairs.
// Memory traffic: one in `stride` pairs is read, with an atomic addition for each coefficient within the bins' range. A
//                 block whose magnitude bound is 0 is not read.
// Preconditions:  the histogram is zeroed.
#pragma once

#include "codec/layout/block_kernel.h"
#include "codec/tier1/block_capacity.h"
#include "codec/tier1/block_reader.h"
#include "codec/tier1/coefficient_stats.h"

namespace j2k {

struct MagnitudeHistogramKernel : BlockKernel<MagnitudeHistogramFrame> {
  static constexpr const char* kName = "survey";
  static constexpr u32 kCoarseStrideDivisor = 16;  // The coarse subbands have a sixteenth of the samples.

  u32 stride;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const MagnitudeHistogramFrame& frame = frames[frame_index];
    const CodeBlock block = blocks[work_item];
    if (frame.coefficients.get_magnitude_bound(work_item) == 0) return;
    frame.coefficients.get_subband(block.band).is_32bit ? count_magnitudes<true>(frame, block, work_item)
                                                        : count_magnitudes<false>(frame, block, work_item);
  }

  template <bool Is32Bit>
  J2K_FN void count_magnitudes(const MagnitudeHistogramFrame& frame, const CodeBlock& block, u32 block_index) const {
    const PairReader<Is32Bit> reader(frame.coefficients, block);
    const Requantiser requantiser = frame.requantisers[block.band];
    const u32 pair_stride = requantiser.is_coarse ? ceil_div(stride, kCoarseStrideDivisor) : stride;
    const float unit = requantiser.unit * frame.scale;
    u32* const bins = frame.histogram + (requantiser.is_coarse ? kMagnitudeBins : 0);
    for_each_strided(ceil_div(reader.get_pair_count(), pair_stride), [&](u32 sample_index) {
      // A pair outside the block reads as zeros.
      const auto fetched =
          reader.fetch_pair(sample_index * pair_stride + get_tie_breaker(block_index + sample_index) % pair_stride);
      J2K_UNROLL
      for (u32 n = 0; n < 8; ++n) {
        const u32 magnitude = unsigned_abs(fetched.at(n / 2, n % 2));
        // The bin is the exponent and the 8 high mantissa bits. It wraps round for a value below 1.
        const u32 bin = (float_to_bits(multiply_add(static_cast<float>(magnitude), unit, unit / 2)) >> 15) -
                        127 * kMagnitudeBinsPerOctave;
        if (magnitude != 0 && bin < kMagnitudeBins) atomic_add_global(*assume_global(bins + bin), pair_stride);
      }
    });
  }
};

}  // namespace j2k
