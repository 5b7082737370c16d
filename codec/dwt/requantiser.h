// Per-subband tables that rate control derives from a frame's base step.
#pragma once

#include "codec/runtime/int_math.h"

namespace j2k {

// How the stored coefficients of a subband become quantisation indices.
struct Requantiser {
  // The base step at which a stored coefficient of 1 equals one quantiser step of this subband. So
  // `magnitude * unit / base_step` is the quantisation index.
  float unit;
  u32 multiplier;    // 2^32 times the ratio of index to stored coefficient; or 0 if the coefficients are the indices.
  u32 stats_stride;  // A sampled histogram counts one in this many quads. It is a power of two.
  bool is_coarse;    // The subband belongs to neither of the two finest levels.
};

// The first three tile-parts of a cinema frame each have a size limit.
inline constexpr u32 kLimitedTilePartCount = 3;

// How the truncation points of a subband compete with those of others.
struct SlopeParams {
  float distortion_weight;  // Multiplies a squared error that is measured in the subband's quantiser steps.
  u32 limit_index;          // The subband's tile-part if that has a size limit, and otherwise kLimitedTilePartCount.
};

}  // namespace j2k
