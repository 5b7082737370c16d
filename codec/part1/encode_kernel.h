// Part 1 block encoding (T.800 annex D), from the bitmaps of ExtractBitPlanesKernel to bytes and truncation points. It
// runs the same coding passes as Part1DecodeKernel, with known decisions.
//
// Parallel:       one thread per code-block, in groups of similar blocks, the most expensive first.
// Serial:         bit-planes, passes and stripe chunks. The lanes of a warp synchronise at every stripe chunk.
// Memory traffic: each pass reads the block's bitmaps, and all but refinement write the state bitmap. The code is
//                 written twice: unstuffed, then as bytes.
// Preconditions:  ExtractBitPlanesKernel has run on the same group batch. A block that exceeds its output capacity sets
//                 overflow_flag and gets no bytes.
#pragma once

#include "codec/part1/encode_frame.h"
#include "codec/part1/passes/mq_encoder.h"
#include "codec/part1/passes/pass_driver.h"

namespace j2k {

struct Part1EncodeKernel : BlockKernel<Part1EncodeFrame> {
  static constexpr const char* kName = "mq-passes";
  using SharedStorage = Part1PassStorage<1>;
  using Tables = MqTables;
  static constexpr u32 kMinBlocksPerSm = 5;
  static constexpr KernelPriority kPriority = KernelPriority::low;

  const GroupBatch* batches;  // By frame.
  const Tables* tables;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& storage, const Tables& shared_tables) const {
    const Part1EncodeFrame& frame = frames[frame_index];
    const GroupBatch batch = batches[frame_index];
    for_each_block_in_group(
        frame.schedule, batch, work_item, [&](const BlockGroup& group, u32 lane, const Part1EncodeJob& job) {
          const CodeBlock block = blocks[job.block];
          TruncationPoint* truncation_points = frame.get_truncation_points(job);
          const u32 capacity = job.get_output_capacity(block, frame.trusts_estimates);
          Part1PassDriver<MqEncoder> driver(storage, shared_tables, work_item, lane, frame.schedule.bitmaps, group,
                                            block, frame.coefficients.get_subband(block.band).orientation,
                                            [&](SharedMemory shared_memory, u32 tables_address) {
                                              return MqEncoder(shared_memory, tables_address,
                                                               frame.coded_bytes + job.output_offset, capacity);
                                            });
          driver.for_each_pass([&]<PassType P>(u32 plane_index, u32 pass_index) {
            driver.code_pass<P>(plane_index, pass_index < job.pass_count, false);
            if (pass_index < job.pass_count)
              truncation_points[pass_index] =
                  driver.get_passes().get_mq_coder().end_pass(driver.get_passes().take_new_significant_count());
          });
          if (driver.get_passes().get_mq_coder().finish_codeword(truncation_points, job.pass_count)) return;
          store_relaxed_global(*frame.overflow_flag, 1);
          for (u32 pass_index = 0; pass_index < job.pass_count; ++pass_index)
            truncation_points[pass_index].byte_count = 0;
        });
  }
};

}  // namespace j2k
