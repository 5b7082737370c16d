// Builds the jobs of the Part 1 encoder from a frame's block statistics.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codec/dwt/quantisation_plan.h"
#include "codec/layout/layout.h"
#include "codec/part1/encode_frame.h"
#include "codec/tier1/coefficient_stats.h"

namespace j2k {

// The list has a job for each block that does not quantise to zeros, and keeps its memory from frame to frame.
struct Part1EncodeJobList {
  // Passes of the last bit-plane are omitted if their predicted log slope is below `min_log_slope`.
  void build(const Layout& layout, std::span<const BlockStats> block_stats, const QuantisationPlan& quantisation,
             std::optional<float> min_log_slope);

  void clear() {
    jobs.clear();
    bit_plane_count = output_capacity = 0;
    has_bit_plane_overflow = false;
  }
  void add_job(u32 block_index, const CodeBlock& block, const PrecinctBand& band, u32 block_plane_count, u32 pass_count,
               u32 estimated_bytes) {
    jobs.push_back({block_index, bit_plane_count, estimated_bytes, output_capacity,
                    static_cast<u8>(block_plane_count - 1), static_cast<u8>(pass_count), band.last_stripe,
                    band.chunk_count});
    bit_plane_count += block_plane_count;
    output_capacity += jobs.back().get_output_capacity(block, trusts_estimates);
  }

  bool trusts_estimates = false;  // See Part1EncodeJob::get_output_capacity.
  std::vector<Part1EncodeJob> jobs;
  // These are sums over all jobs.
  u32 bit_plane_count = 0;
  u32 output_capacity = 0;
  bool has_bit_plane_overflow = false;  // A block exceeds the bit-planes of its subband, and has no job.
};

}  // namespace j2k
