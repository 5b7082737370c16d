// Copies a plane of 16-bit words and swaps the bytes of each word, so that all other kernels access little-endian
// samples.
//
// Parallel:       one warp per row. A lane copies 16 or 4 bytes as far as the alignment allows, and otherwise one.
// Memory traffic: each byte is read once and written once.
// Preconditions:  `row_bytes` is even, and the planes do not overlap.
#pragma once

#include "codec/runtime/simt/warp.h"

namespace j2k {

struct ByteSwapKernel : Kernel {
  static constexpr const char* kName = "repack";

  const u8* source;
  u8* target;
  i32 source_pitch, target_pitch;
  u32 row_bytes;

  J2K_FN void run(u32 row, u32 /*frame_index*/, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const u8* source_row = source + i64{row} * source_pitch;
    u8* target_row = target + i64{row} * target_pitch;
    const uintptr_t address_bits = reinterpret_cast<uintptr_t>(source_row) | reinterpret_cast<uintptr_t>(target_row);
    const u32 copied_bytes = address_bits % 16 == 0  ? copy_vectors<4>(source_row, target_row)
                             : address_bits % 4 == 0 ? copy_vectors<1>(source_row, target_row)
                                                     : 0;
    for_each_strided(row_bytes - copied_bytes, [&](u32 index) {
      store<u8>(target_row + copied_bytes + index, load<u8>(source_row + copied_bytes + (index ^ 1)));
    });
  }

  // Copies the row's whole vectors of `WordCount` 32-bit words, and returns their size in bytes.
  template <u32 WordCount>
  J2K_FN u32 copy_vectors(const u8* source_row, u8* target_row) const {
    constexpr u32 kVectorBytes = 4 * WordCount;
    for_each_prefetched<4>(
        row_bytes / kVectorBytes,
        [&](size_t index) {
          Words<WordCount> words;
          load_words<WordCount>(source_row + index * kVectorBytes, words.at);
          return words;
        },
        [&](size_t index, Words<WordCount> words) {
          J2K_UNROLL
          for (u32& word : words.at) word = byte_permute(word, 0, 0x2301);
          store_words<WordCount>(target_row + index * kVectorBytes, words.at);
        });
    return row_bytes - row_bytes % kVectorBytes;
  }
};

}  // namespace j2k
