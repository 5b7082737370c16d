// The part of a row that one warp converts, and the layout of filter weights that follows from it.
#pragma once

#include "codec/runtime/int_math.h"

namespace j2k {

// A lane processes four adjacent columns, so that each address and memory access serves all of them.
inline constexpr u32 kQuadSize = 4;
// With the filter's overlap, half as many chroma samples give each lane of a warp four.
inline constexpr u32 kChunkColumnCount = 240;

enum class FilterKind : u8 {
  general,
  copy,      // The target's samples have one tap each, at consecutive source samples.
  doubling,  // Target samples 2 n and 2 n + 1 each have kDoublingTapCount taps around source sample n.
  halving,   // Target sample n has kHalvingTapCount taps around source sample 2 n.
};

inline constexpr u32 kUpsamplingTapCount = 6, kDoublingTapCount = 7, kHalvingTapCount = 12;
// The source columns on each side of a chunk that only the overlap of those filters requires, in whole quads.
inline constexpr u32 kDoublingMargin = 4, kHalvingMargin = 8;
inline constexpr u32 kPeriodicWeightCount = 2 * kDoublingTapCount;

// Returns how many taps of a doubling or halving filter precede the source sample that they surround.
constexpr u32 count_leading_taps(u32 tap_count) { return (tap_count - 1) / 2; }

// Returns the position of the first weight of target sample `index`. Each further weight is kChunkColumnCount later, so
// that the lanes read adjacent weights at constant offsets.
constexpr size_t get_weight_offset(u32 index, u32 tap_count) {
  return size_t{index - index % kChunkColumnCount} * tap_count + index % kChunkColumnCount;
}

}  // namespace j2k
