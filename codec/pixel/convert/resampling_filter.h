// The Lanczos filter that resamples one axis of a component.
#pragma once

#include <array>
#include <vector>

#include "codec/pixel/convert/chunk.h"

namespace j2k {

// Equally spaced samples on one axis, in a coordinate system that source and target share.
struct SampleGrid {
  double first_position = 0, spacing = 1;
  u32 sample_count = 0;

  bool operator==(const SampleGrid&) const = default;
};

struct AxisMapping {
  SampleGrid source, target;
  u32 first_index = 0, end_index = 0;  // The target samples that belong to the picture. The others are not filtered.

  bool operator==(const AxisMapping&) const = default;
};

// Three lobes, stretched to the coarser of the two grids. Samples beyond the source's edges repeat the edge sample.
struct ResamplingFilter {
  explicit ResamplingFilter(const AxisMapping& mapping);

  bool is_identity() const {
    return kind == FilterKind::copy && mapping.end_index - mapping.first_index == mapping.target.sample_count &&
           mapping.source.sample_count == mapping.target.sample_count;
  }

  AxisMapping mapping;
  FilterKind kind = FilterKind::general;
  u32 tap_count = 0;
  std::vector<u32> first_taps;  // The first source index of each target sample. It never decreases.
  std::vector<double> weights;  // See get_weight_offset.
  u32 copy_offset = 0;          // For a copy, the source index less the target index, modulo 2^32.
  // The weights of a doubling filter for two target samples, or those of a halving filter for one, away from the edges.
  std::array<double, kPeriodicWeightCount> periodic_weights = {};
  // The target samples whose chunks need no table: see RowResampler.
  u32 first_interior_index = 0, interior_count = 0;

 private:
  void find_interior_chunks();
};

}  // namespace j2k
