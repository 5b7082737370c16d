// Computes statistics of a frame's coefficients: a histogram that predicts the coded size at any quantiser step, and
// each block's maximum and sum of magnitudes.
//
// Parallel:       one warp per `blocks_per_warp` code-blocks, one lane per quad pair.
// Serial:         a warp's blocks, and iterations of 32 pairs in each.
// Memory traffic: each coefficient is read at most once. A block whose magnitude bound is 0 is not read.
// Preconditions:  the histogram is zeroed, since each warp adds its counts to it.
#pragma once

#include "codec/layout/block_kernel.h"
#include "codec/tier1/block_reader.h"
#include "codec/tier1/coefficient_stats.h"

namespace j2k {

struct CoefficientStatsKernel : BlockKernel<CoefficientStatsFrame> {
  static constexpr const char* kName = "survey";
  using SharedStorage = Words<kHistogramWords>;

  u32 blocks_per_warp;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& bins, const Tables& /*tables*/) const {
    const CoefficientStatsFrame& frame = frames[frame_index];
    const u32 bin_count = frame.histogram != nullptr ? kHistogramWords : 0;
    for_each_strided(bin_count, [&](u32 bin) { bins.at[bin] = 0; });
    J2K_ROLLED
    for (u32 block_index = work_item * blocks_per_warp;
         block_index < min((work_item + 1) * blocks_per_warp, block_count); ++block_index) {
      const CodeBlock block = blocks[block_index];
      const BlockStats stats = frame.coefficients.get_magnitude_bound(block_index) == 0 ? BlockStats{}
                               : frame.coefficients.get_subband(block.band).is_32bit
                                   ? measure_block<true>(frame, block, block_index, bins)
                                   : measure_block<false>(frame, block, block_index, bins);
      run_on_lane0([&] {
        if (frame.block_stats != nullptr) frame.block_stats[block_index] = stats;
      });
    }
    for_each_strided(bin_count, [&](u32 bin) {
      if (bins.at[bin] != 0) atomic_add_global(*assume_global(frame.histogram + bin), bins.at[bin]);
    });
  }

  template <bool Is32Bit>
  J2K_FN static BlockStats measure_block(const CoefficientStatsFrame& frame, const CodeBlock& block, u32 block_index,
                                         SharedStorage& bins) {
    const PairReader<Is32Bit> reader(frame.coefficients, block);
    const Requantiser requantiser = frame.requantisers[block.band];
    const bool has_histogram = frame.histogram != nullptr;
    u32* const subband_bins = bins.at + (requantiser.is_coarse ? kHistogramBins : 0);
    // Sampling reads eight consecutive pairs, which is one memory transaction, and the next eight from another column.
    const u32 stride = frame.block_stats != nullptr ? 1 : requantiser.stats_stride;
    const auto get_pair_index = [&](u32 sample_index) {
      return (sample_index / 8 * stride + ((sample_index / 8 + block_index) & (stride - 1))) * 8 + sample_index % 8;
    };
    constexpr u32 kSumShift =
        Is32Bit ? 8 : 0;  // The shift keeps most sums within 32 bits. They affect only scheduling.
    Lanes<u32> maxima = map_lanes([](u32) { return 0U; });
    Lanes<u32> sums = maxima;
    for_each_lane([&](u32 lane) {
      u64 sum = 0;
      auto prefetched = reader.prefetch_pair(get_pair_index(lane));
      for (u32 sample_index = lane; get_pair_index(sample_index) < reader.get_pair_count(); sample_index += kWarpSize) {
        const auto fetched = prefetched;
        prefetched = reader.prefetch_pair(get_pair_index(sample_index + kWarpSize));
        J2K_UNROLL
        for (u32 x = 0; x < 4; x += 2) {
          const u32 quad[] = {unsigned_abs(fetched.at(x, 0)), unsigned_abs(fetched.at(x, 1)),
                              unsigned_abs(fetched.at(x + 1, 0)), unsigned_abs(fetched.at(x + 1, 1))};
          const u32 quad_max = max(max(quad[0], quad[1]), max(quad[2], quad[3]));
          maxima[lane] = max(maxima[lane], quad_max);
          sum += quad[0] + quad[1] + quad[2] + quad[3];
          // The exponent of a fourth power counts quarter octaves.
          const float scaled_magnitude =
              multiply_add(static_cast<float>(quad_max), requantiser.unit, requantiser.unit / 2);
          if (has_histogram && quad_max != 0)
            atomic_add(subband_bins[float_to_bits(scaled_magnitude * scaled_magnitude *
                                                  (scaled_magnitude * scaled_magnitude)) >>
                                    23],
                       stride);
        }
      }
      sums[lane] = min<u64>(sum >> kSumShift, ~0U / kWarpSize);
    });
    return {warp_max(maxima), static_cast<float>(warp_sum(sums)) * (1U << kSumShift)};
  }
};

}  // namespace j2k
