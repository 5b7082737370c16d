// An upper bound on the coefficients of the 5/3 wavelet, for any picture.
#pragma once

#include <algorithm>

#include "codec/runtime/int_math.h"

namespace j2k {

// Returns the largest magnitude that a subband can have if no sample's magnitude exceeds 2^(depth - 1). `level` is 1
// for the finest subbands, and 0 for an untransformed component.
constexpr u32 get_reversible_magnitude_bound(u32 depth, u32 level, u32 orientation) {
  // The sums of the absolute taps of the iterated low-pass and high-pass analysis filters by level, rounded up. They
  // include the symmetric extension. The last entry bounds all further levels.
  constexpr u32 kLastTableLevel = 5;
  constexpr double kGains[2][kLastTableLevel + 1] = {{1, 1.5, 1.625, 1.6875, 1.70, 1.73},
                                                     {1, 2, 2.5, 2.75, 2.81, 2.88}};
  const auto get_gain = [&](u32 level_count) {
    const u32 index = std::min(level_count, kLastTableLevel);
    return kGains[orientation % 2][index] * kGains[orientation / 2][index];
  };
  // Each level's rounding adds at most this to a coefficient, and the later levels filter that error like a sample.
  // It dominates the bound at small depths.
  constexpr double kMaxRoundingError = 1.75;
  double bound = get_gain(level) * (1U << (depth - 1));
  for (u32 later_level_count = 0; later_level_count < level; ++later_level_count)
    bound += kMaxRoundingError * get_gain(later_level_count);
  return static_cast<u32>(bound);
}

}  // namespace j2k
