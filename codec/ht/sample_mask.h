// Masks over a group of 4x4 samples in the HT refinement passes. A sample's bit index is 4 * column + row.
#pragma once

#include "codec/runtime/int_math.h"

namespace j2k {

// Adds the samples directly above and below those of `sample_mask`.
constexpr u32 dilate_vertically(u32 sample_mask) {
  return sample_mask | (sample_mask & 0x7777) << 1 | (sample_mask & 0xEEEE) >> 1;
}

}  // namespace j2k
