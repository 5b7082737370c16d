// The input and the output of a block decoder's kernels.
#pragma once

#include "codec/dwt/coefficient_buffer.h"
#include "codec/tier2/block_jobs.h"

namespace j2k {

struct BlockDecodeFrame {
  CodedData data;
  CoefficientBuffer coefficients;
};

// `magnitude` has one fractional bit. `HasRoi` undoes the shift of a region of interest (T.800 H.1).
// `sign` is 1 for a negative value. With `IsPacked`, each word holds two 16-bit values, and 0 must have the sign 0.
template <bool HasRoi, bool IsPacked = false>
J2K_FN u32 make_coefficient(u32 magnitude, u32 sign, SubbandParams subband) {
  static_assert(!HasRoi || !IsPacked);
  if (HasRoi && magnitude >> subband.roi_shift > 1) magnitude >>= subband.roi_shift;
  magnitude >>= subband.reversible ? 1 : 0;
  if constexpr (IsPacked) return ((magnitude & (subband.reversible ? 0x7FFF7FFF : ~0U)) ^ sign * 0xFFFF) + sign;
  return sign != 0 ? 0 - magnitude : magnitude;
}

}  // namespace j2k
