// HtCleanupKernel and HtTerminateKernel for the transcoder. They take only the blocks that have data, each with its own
// cleanup bit-plane.
#pragma once

#include "codec/ht/cleanup_kernel.h"
#include "codec/ht/recode/recode_frame.h"
#include "codec/ht/terminate_kernel.h"

namespace j2k {

struct HtRecodeCleanupKernel : BlockKernel<HtRecodeFrame> {
  static constexpr const char* kName = "ht-cleanup";
  using SharedStorage = HtCleanupStorage;
  using Tables = HtEncodeTables;
  static constexpr u32 kWarpsPerBlock = 8;

  const Tables* tables;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& storage, const Tables& shared_tables) const {
    const HtRecodeFrame& frame = frames[frame_index];
    if (work_item >= frame.job_count) return;
    const HtRecodeJob job = frame.jobs[work_item];
    const CodeBlock block = blocks[job.block];
    const HtStreamSizes sizes = frame.coefficients.get_subband(block.band).is_32bit
                                    ? encode_block<true>(frame, job, block, storage, shared_tables)
                                    : encode_block<false>(frame, job, block, storage, shared_tables);
    run_on_lane0([&] { frame.stream_sizes[work_item] = sizes; });
  }

  template <bool Is32Bit>
  J2K_FN static HtStreamSizes encode_block(const HtRecodeFrame& frame, const HtRecodeJob& job, const CodeBlock& block,
                                           SharedStorage& storage, const Tables& shared_tables) {
    return HtCleanupEncoder<Is32Bit, false, true>(frame.coefficients, block, job.cleanup_bit_plane, job.bit_plane_count,
                                                  storage, shared_tables)
        .encode_block(frame, frame.get_streams(job, block));
  }
};

// It does not access the coefficients.
struct HtRecodeTerminateKernel : BlockKernel<HtRecodeFrame> {
  static constexpr const char* kName = "ht-mel";
  using Tables = MelTable;

  const Tables* tables;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& shared_tables) const {
    const HtRecodeFrame& frame = frames[frame_index];
    for_each_lane([&](u32 lane) {
      const u32 job_index = work_item * kWarpSize + lane;
      if (job_index >= frame.job_count) return;
      const HtStreamSizes sizes = frame.stream_sizes[job_index];
      if (sizes.vlc_bits == 0) return;  // Without a significant sample, the refinement passes visit none.
      const HtRecodeJob job = frame.jobs[job_index];
      const CodeBlock block = blocks[job.block];
      EncodedBlock encoded =
          HtTerminateKernel::terminate_block(frame.streams, frame.get_streams(job, block), sizes, shared_tables);
      encoded.zero_bit_planes =
          static_cast<u8>(frame.coefficients.get_subband(block.band).bit_plane_count - 1 - job.cleanup_bit_plane);
      if (job.pass_count > 1) encoded.refinement_bytes = frame.refinement_sizes[job_index];
      if (encoded.refinement_bytes != 0) encoded.pass_count = job.pass_count;
      frame.sink.include_block(job.block, block, encoded.zero_bit_planes);
      frame.sink.blocks[job.block] = encoded;
    });
  }
};

}  // namespace j2k
