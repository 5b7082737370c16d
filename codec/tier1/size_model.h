// Predicts the size of a frame at any base step, from the histogram of CoefficientStatsKernel.
#pragma once

#include <cmath>
#include <span>

#include "codec/tier1/coefficient_stats.h"
#include "codec/tier1/size_search.h"

namespace j2k {

// A log step is a base step on the scale of the histogram's bins: in quarter octaves.
inline double to_log_step(double quant_step) { return kUnitStepBin + 4 * std::log2(quant_step); }
inline double to_quant_step(double log_step) { return std::exp2((log_step - kUnitStepBin) / 4); }

inline constexpr double kMaxLogStep = kUnitStepBin + 8;

// Both curves are indexed by log step.
struct SizePrediction {
  SizeCurve frame;            // Includes the packet headers.
  SizeCurve coarse_subbands;  // The block data of the coarse subbands.
};

SizePrediction predict_sizes(std::span<const u32> histogram, size_t block_count);

// Returns the quads of all subbands in the bins [first_bin, end_bin).
double count_quads(std::span<const u32> histogram, size_t first_bin, size_t end_bin);

// Returns whether the histogram has separate peaks near `log_step`. That of a camera picture has none. Those of
// graphics and periodic patterns have, and so has that of a picture that was decoded from JPEG 2000.
bool has_histogram_peaks(std::span<const u32> histogram, double log_step);

}  // namespace j2k
