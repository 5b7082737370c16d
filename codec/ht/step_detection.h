// Finds the steps with which an earlier generation of a frame was quantised.
//
// A decoder reconstructs each coefficient at the midpoint of its quantisation interval, and rounding the samples moves
// it only slightly. Quantising with the same steps again therefore loses almost nothing. With any other step, each
// generation adds its own quantisation error.
#pragma once

#include <cmath>
#include <span>

#include "codec/runtime/int_math.h"

namespace j2k {

// Rate control uses only log steps that are multiples of 1 / kHtLatticeDensity, so that they can be found exactly.
inline constexpr int kHtLatticeDensity = 32;
inline double round_to_ht_lattice(double log_step) {
  return std::round(log_step * kHtLatticeDensity) / kHtLatticeDensity;
}

// The largest difference between the log steps of the coarse subbands and of the others.
inline constexpr double kMaxCoarseOffset = 1.5;

struct DetectedSteps {
  double log_step, coarse_offset;
  double score;  // 1 if all magnitudes are at the midpoints of the steps' intervals, and about 0 if they are random.
};

// `histogram` comes from MagnitudeHistogramKernel, and its first bin starts at `min_log_step`. Returns the lattice
// steps from `min_log_step` to `max_log_step` whose midpoints match the most magnitudes.
DetectedSteps detect_steps(std::span<const u32> histogram, double min_log_step, double max_log_step);

}  // namespace j2k
