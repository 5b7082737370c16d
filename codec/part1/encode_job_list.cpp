#include "codec/part1/encode_job_list.h"

#include <algorithm>
#include <bit>

#include "codec/part1/bit_plane_kernel.h"

namespace j2k {
namespace {

// The bit pattern of a float serves as its logarithm.
float approximate_log2(float value) {
  return static_cast<float>(static_cast<i32>(float_to_bits(value) - float_to_bits(1))) * 0x1p-23F;
}

// Returns how many passes of a block's last bit-plane have a predicted log slope below `min_log_slope`. The magnitudes
// are in quantiser steps. On photographs, the predictions are within about 0.25 of the actual log slopes, and are too
// high rather than too low for sparse blocks.
u32 count_omitted_passes(float mean_magnitude, float max_magnitude, float min_log_slope) {
  if (max_magnitude < 2) return 1.9F * max_magnitude - 2.6F < min_log_slope ? 1 : 0;
  // The tables are indexed by the mean magnitude, in half octaves from 1/4. Refinement and cleanup have similar slopes.
  constexpr float kPropagationLogSlopes[] = {1.8F, 1.8F, 1.9F, 2.0F, 2.1F, 2.2F, 2.25F, 2.3F, 2.3F};
  constexpr float kCleanupLogSlopes[] = {1.0F, 1.2F, 1.4F, 1.55F, 1.5F, 1.25F, 1.05F, 1.0F, 0.9F};
  const auto index = static_cast<size_t>(std::clamp(2 * approximate_log2(mean_magnitude) + 4, 0.0F, 8.0F));
  return kPropagationLogSlopes[index] < min_log_slope ? 3 : kCleanupLogSlopes[index] < min_log_slope ? 2 : 0;
}

}  // namespace

void Part1EncodeJobList::build(const Layout& layout, std::span<const BlockStats> block_stats,
                               const QuantisationPlan& quantisation, std::optional<float> min_log_slope) {
  clear();
  for (const PrecinctBand& band : layout.precinct_bands) {
    const u32 multiplier = quantisation.requantisers[band.band].multiplier;
    const u32 subband_plane_count = quantisation.subbands[band.band].bit_plane_count;
    const auto sample_count = static_cast<float>(4 * kChunkColumns * (band.last_stripe + 1U) * band.chunk_count);
    const float sum_to_mean = (multiplier == 0 ? 1 : static_cast<float>(multiplier) * 0x1p-32F) / sample_count;
    const float slope_offset = -approximate_log2(quantisation.slope_params[band.band].distortion_weight);
    for (u32 block = band.first_block; block < band.first_block + band.get_block_count(); ++block) {
      const u64 max_index_q8 = get_quantisation_index(block_stats[block].max_magnitude, multiplier);
      const u32 block_plane_count = std::bit_width(max_index_q8 >> 8);
      if (block_plane_count == 0) continue;
      if (block_plane_count > subband_plane_count) {
        has_bit_plane_overflow = true;
        continue;
      }
      float mean = block_stats[block].magnitude_sum * sum_to_mean;
      const u32 omitted_pass_count =
          min_log_slope
              ? count_omitted_passes(mean * sample_count / (layout.blocks[block].width * layout.blocks[block].height),
                                     static_cast<float>(max_index_q8) / 256, *min_log_slope + slope_offset)
              : 0;
      const u32 pass_count = kPassesPerPlane * block_plane_count - 2 - omitted_pass_count;
      if (pass_count == 0) continue;
      mean /= 1 + static_cast<float>(omitted_pass_count) / kPassesPerPlane;
      // This approximates the entropy of Laplacian samples.
      const float bits_per_sample =
          approximate_log2(1 + (multiplier == 0 ? 5 * mean : 4 * mean * std::min(mean, 1.0F)));
      add_job(block, layout.blocks[block], band, block_plane_count, pass_count,
              static_cast<u32>(sample_count * bits_per_sample / 8));
    }
  }
}

}  // namespace j2k
