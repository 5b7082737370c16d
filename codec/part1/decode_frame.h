// The per-frame arguments of the Part 1 decoder's kernels.
#pragma once

#include "codec/part1/passes/state_bitmaps.h"
#include "codec/tier1/block_decode_frame.h"

namespace j2k {

struct Part1DecodeResult {
  u32 group_index;
  u32 valid_pass_count;
};

struct Part1DecodeFrame : BlockDecodeFrame {
  ScheduledJobs<Part1DecodeJob> schedule;
  u32* unstuffed_words;
  Part1DecodeResult* results;  // By position in the schedule order.
};

}  // namespace j2k
