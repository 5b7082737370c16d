// The steps that Part 1 rate control may use for a frame.
//
// The quantisers of steps that differ by whole octaves are nested. Truncation of a decoded frame therefore finds the
// previous generation's passes again at any finer step of the same lattice, and adds no error.
#pragma once

#include <cmath>
#include <optional>
#include <span>

#include "codec/tier1/coefficient_stats.h"

namespace j2k {

struct StepLattice {
  // The log step of one of its steps: an integer, so there are four lattices. The default is the powers of two.
  double origin = kUnitStepBin;

  double round_down(double log_step) const { return origin + 4 * std::floor((log_step - origin) / 4); }
};

// In both functions, `histogram` comes from CoefficientStatsKernel.

// Returns the lattice through the integer `log_step`, or the default if the next generation could not detect that one
// in samples of `depth` bits.
StepLattice choose_step_lattice(std::span<const u32> histogram, double log_step, u32 depth);

// Returns the lattice of the previous generation, whose last bit-plane is near `log_step`, or nullopt if the
// histogram shows none.
std::optional<StepLattice> detect_step_lattice(std::span<const u32> histogram, double log_step);

}  // namespace j2k
