// Upper bounds on the magnitudes in the finest level's code-blocks, which the forward DWT computes as a by-product. At
// low rates about half of those blocks quantise to zero, and the bound lets the block coders skip loading them.
//
// A frame has one word per occupancy flag (see OccupancyMap). It holds the bound plus 1, or 0 for a block without a
// bound. A bound covers the whole of each strip that overlaps the block, because an atomic operation per lane would
// cost more than the additional skipped blocks save.
#pragma once

#include "codec/dwt/dwt_frame.h"

namespace j2k {

// `get_max_magnitude(lane, component, high_band)` returns the largest magnitude that a lane has written to HL, LH or
// HH.
template <u32 ComponentCount, class MaxMagnitudeFn>
J2K_FN void report_magnitude_bounds(const ForwardDwtFrame& frame, const DwtLevelParams* levels, const Strip& strip,
                                    MaxMagnitudeFn get_max_magnitude) {
  constexpr u32 kSubbandCount = 3 * ComponentCount;
  static_assert(kWarpSize / kSubbandCount >
                ceil_div(get_strip_column_count(ComponentCount) / 2, 1 << OccupancyMap::kMinBlockLog2));
  static_assert(Strip::kMaxRowCount / 2 <= 1 << OccupancyMap::kMinBlockLog2);
  // Each lane handles one subband in one column of code-blocks.
  Lanes<u32> bounds = {};
  J2K_UNROLL
  for (u32 band = 0; band < kSubbandCount; ++band) {
    const u32 bound = warp_max(map_lanes([&](u32 lane) { return get_max_magnitude(lane, band / 3, band % 3); }));
    for_each_lane_nosync([&](u32 lane) {
      if (lane % kSubbandCount == band) bounds[lane] = bound;
    });
  }
  const u32 left = levels->band_x + max(strip.x, levels->x.lo) / 2;
  const u32 right = levels->band_x + (min(strip.x + get_strip_column_count(ComponentCount), levels->x.hi) - 1) / 2;
  const u32 top = levels->band_y + max(strip.y, levels->y.lo) / 2;
  const u32 bottom = levels->band_y + (strip.y + strip.row_count - 1) / 2;
  for_each_lane_nosync([&](u32 lane) {
    const OccupancyMap occupancy_map = levels[lane % kSubbandCount / 3].occupancy_map;
    const u32 top_word = occupancy_map.get_word_index(left, top) + lane / kSubbandCount;
    if (occupancy_map.pitch == 0 || top_word > occupancy_map.get_word_index(right, top)) return;
    const auto update_bound = [&](u32 word_index) {
      atomic_max_global(*assume_global(frame.magnitude_bounds + (4 * word_index + lane % 3)), bounds[lane] + 1);
    };
    update_bound(top_word);
    if (occupancy_map.get_word_index(left, bottom) != occupancy_map.get_word_index(left, top))
      update_bound(top_word + occupancy_map.pitch);
  });
}

}  // namespace j2k
