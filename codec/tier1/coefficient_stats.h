// The results of CoefficientStatsKernel, and its per-frame arguments.
#pragma once

#include "codec/dwt/coefficient_buffer.h"
#include "codec/dwt/requantiser.h"

namespace j2k {

// The histogram counts quads by their largest magnitude, in quarter octaves. A magnitude of one quantiser step at a
// base step of 1 starts bin kUnitStepBin. The coarse subbands are counted in a second set of bins.
inline constexpr u32 kHistogramBins = 256, kUnitStepBin = 127, kHistogramWords = 2 * kHistogramBins;

struct BlockStats {
  u32 max_magnitude;
  float magnitude_sum;
};

struct CoefficientStatsFrame {
  EncoderCoefficients coefficients;
  const Requantiser* requantisers;
  u32* histogram;           // Null if it is not needed.
  BlockStats* block_stats;  // By block. If it is null, the kernel reads only a sample of the large subbands.
};

// The magnitude histogram counts single coefficients. Its bins divide each of 8 octaves into 256 equal parts. The
// coarse subbands are counted in a second set of bins.
inline constexpr u32 kMagnitudeBinsPerOctave = 256, kMagnitudeBins = 8 * kMagnitudeBinsPerOctave;
inline constexpr u32 kMagnitudeHistogramWords = 2 * kMagnitudeBins;

struct MagnitudeHistogramFrame {
  EncoderCoefficients coefficients;
  const Requantiser* requantisers;
  float scale;  // The reciprocal of the base step at which the first bin starts at one quantiser step.
  u32* histogram;
};

}  // namespace j2k
