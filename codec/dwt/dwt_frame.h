// The per-frame arguments of the DWT kernels.
#pragma once

#include <type_traits>

#include "codec/dwt/coefficient_buffer.h"
#include "codec/pixel/sample_view.h"

namespace j2k {

struct ForwardDwtFrame {
  CoefficientBuffer coefficients;
  PictureView picture;
  u32* magnitude_bounds;  // See magnitude_bounds.h.
  u32 plane_word_offset;  // The start of the intermediate LL planes in the coefficient buffer, after the subbands.
  bool ll1_is_16bit;      // Whether the 9/7 wavelet stores the LL band of its first level in 16 bits.
};

struct InverseDwtFrame {
  CoefficientBuffer coefficients;
  PictureView picture;
  // See OccupancyMap. Its first four words are zero, and the kernel loads them in place of an empty block's
  // coefficients.
  const u8* occupancy;
  u32 plane_word_offset;
  static constexpr bool ll1_is_16bit = false;
};

template <bool IsInverse>
using DwtFrame = std::conditional_t<IsInverse, InverseDwtFrame, ForwardDwtFrame>;

}  // namespace j2k
