// Code-block style flags (T.800 table A.19, T.814 table A.3).
#pragma once

#include "codec/runtime/int_math.h"

namespace j2k {

struct BlockStyle {
  static constexpr u8 kBypass = 0x01;
  static constexpr u8 kResetContexts = 0x02;
  static constexpr u8 kTerminateAll = 0x04;
  static constexpr u8 kCausal = 0x08;
  static constexpr u8 kPredictable = 0x10;
  static constexpr u8 kSegmentationSymbols = 0x20;
  static constexpr u8 kHt = 0x40;
  static constexpr u8 kMixed = 0x80;  // With kHt: each code-block is either HT or Part 1.

  // The flags that a Part 1 decoder must act on.
  static constexpr u8 kDecoderModeMask = kBypass | kResetContexts | kTerminateAll | kCausal | kSegmentationSymbols;
};

// Returns whether a Part 1 code-block with `style` can have more than one codeword segment.
constexpr bool has_multiple_segments(u32 style) {
  return (style & (BlockStyle::kBypass | BlockStyle::kTerminateAll)) != 0;
}

// Returns whether a Part 1 codeword segment ends with pass `pass_index` (T.800 tables D.8 and D.9). Pass 0 is the first
// cleanup pass.
constexpr bool ends_segment(u32 style, u32 pass_index) {
  return (style & BlockStyle::kTerminateAll) != 0 ||
         ((style & BlockStyle::kBypass) != 0 && pass_index >= 9 && pass_index % 3 != 1);
}

}  // namespace j2k
