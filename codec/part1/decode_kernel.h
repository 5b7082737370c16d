// Part 1 block decoding (T.800 annex D), from bytes to the bitmaps of passes/state_bitmaps.h.
//
// Parallel:       one thread per code-block, in groups of similar blocks, the most expensive first.
// Serial:         bit-planes, passes and stripe chunks. The lanes of a warp synchronise at every stripe chunk, so all
//                 are in the same type of pass.
// Bound by:       integer throughput in a large batch; the longest block in a small one.
// Memory traffic: each pass reads and writes the block's bitmaps. Shared memory holds each lane's contexts and current
//                 stripe chunk.
// Preconditions:  the host has validated pass counts and lengths. Any bytes are safe, and the samples of a stripe chunk
//                 bound every loop.
#pragma once

#include "codec/layout/block_kernel.h"
#include "codec/part1/decode_frame.h"
#include "codec/part1/passes/mq_decoder.h"
#include "codec/part1/passes/pass_driver.h"
#include "codec/syntax/block_style.h"

namespace j2k {

// `HasModeSwitches` enables the flags of BlockStyle. Most codestreams set none.
template <bool HasModeSwitches>
struct Part1DecodeKernel : BlockKernel<Part1DecodeFrame> {
  static constexpr const char* kName = "mq-passes";
  using SharedStorage = Part1PassStorage<2>;
  using Tables = MqTables;
  using Driver = Part1PassDriver<MqDecoder<HasModeSwitches>>;
  static constexpr u32 kWarpsPerStorage = 2;
  static constexpr u32 kMinBlocksPerSm = HasModeSwitches ? 4 : 6;

  const GroupBatch* batches;  // By frame.
  const Tables* tables;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& storage, const Tables& shared_tables) const {
    const Part1DecodeFrame& frame = frames[frame_index];
    const GroupBatch batch = batches[frame_index];
    for_each_block_in_group(
        frame.schedule, batch, work_item, [&](const BlockGroup& group, u32 lane, const Part1DecodeJob& job) {
          const CodeBlock block = blocks[job.block];
          const SubbandParams subband = frame.coefficients.get_subband(block.band);
          Driver driver(storage, shared_tables, work_item, lane, frame.schedule.bitmaps, group, block,
                        subband.orientation, [](SharedMemory shared_memory, u32 tables_address) {
                          return MqDecoder<HasModeSwitches>(shared_memory, tables_address);
                        });
          const auto [valid_pass_count, has_plausible_length] =
              decode_block(driver, job, HasModeSwitches ? subband.style : 0, frame.data.get_buffer(job.offset),
                           assume_global(frame.unstuffed_words + job.first_unstuffed_word));
          frame.results[group.first_block + lane] = {batch.first_group + work_item, valid_pass_count};
          if (valid_pass_count != job.pass_count || !has_plausible_length) frame.data.report_invalid_block(job.offset);
        });
  }

  struct BlockStatus {
    u32 valid_pass_count;       // It is below job.pass_count after a wrong segmentation symbol.
    bool has_plausible_length;  // If not, the block is corrupt from an unknown pass on, so all its passes are kept.
  };

  J2K_FN static BlockStatus decode_block(Driver& driver, const Part1DecodeJob& job, u32 style, const u8* bytes,
                                         u32* unstuffed_words) {
    const auto has_flag = [&](u32 flag) { return (style & flag) != 0; };
    u32 valid_pass_count = job.pass_count;
    bool has_plausible_length = true;
    // OpenJPEG may truncate a block a few bits early. The rest of the last pass then decodes to other decisions, which
    // can consume any number of bits.
    bool allows_overrun = false;
    u32 offset = job.offset.get_start();
    if (!has_multiple_segments(style))
      driver.get_passes().get_mq_coder().start_segment(bytes, offset, job.bytes, unstuffed_words, false);
    driver.for_each_pass([&]<PassType P>(u32 plane_index, u32 pass_index) {
      const bool is_active = pass_index < valid_pass_count;
      if (is_active && has_flag(BlockStyle::kResetContexts)) driver.get_passes().reset_contexts();
      if (is_active && has_multiple_segments(style) && (pass_index == 0 || ends_segment(style, pass_index - 1))) {
        if (pass_index != 0) has_plausible_length &= driver.get_passes().get_mq_coder().is_segment_length_plausible();
        u32 length = 0;
        J2K_UNROLL
        for (u32 i = 0; i < kSegmentLengthBytes; ++i) length |= u32{load<u8>(bytes + offset++)} << 8 * i;
        driver.get_passes().get_mq_coder().start_segment(
            bytes, offset, length, unstuffed_words,
            P != PassType::cleanup && pass_index >= 10 && has_flag(BlockStyle::kBypass));
        offset += length;
      }
      if (pass_index + 1 == job.pass_count && pass_index != 3U * job.top_bit_plane && !ends_segment(style, pass_index))
        allows_overrun = !driver.get_passes().get_mq_coder().has_overrun();
      driver.template code_pass<P>(plane_index, is_active, has_flag(BlockStyle::kCausal));
      if (P == PassType::cleanup && is_active && has_flag(BlockStyle::kSegmentationSymbols) &&
          !driver.get_passes().check_segmentation_symbol()) {
        // OpenJPEG may truncate a block a few bits early, which corrupts the last segmentation symbol but no sample.
        const bool precedes_truncation =
            pass_index + 3 >= valid_pass_count && plane_index != job.top_bit_plane && !ends_segment(style, pass_index);
        if (!precedes_truncation) valid_pass_count = max(pass_index, 2U) - 2;
      }
    });
    return {valid_pass_count,
            has_plausible_length && driver.get_passes().get_mq_coder().is_segment_length_plausible(allows_overrun)};
  }
};

}  // namespace j2k
