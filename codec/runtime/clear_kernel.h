// Zeroes several ranges of device memory in one launch.
//
// Parallel:  a warp per 1024 words. The launch's frame index selects the range.
#pragma once

#include "codec/runtime/simt/warp.h"

namespace j2k {

struct WordRange {
  u32* words;
  u32 word_count;
};

struct ClearKernel : Kernel {
  static constexpr const char* kName = "clear";
  static constexpr u32 kWordsPerWarp = 1024;

  const WordRange* ranges;

  J2K_FN void run(u32 work_item, u32 range_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const WordRange range = ranges[range_index];
    const u32 first = work_item * kWordsPerWarp;
    if (first >= range.word_count) return;
    for_each_strided(min(range.word_count - first, u32{kWordsPerWarp}),
                     [&](u32 index) { store<u32>(range.words + (first + index), 0); });
  }
};

}  // namespace j2k
