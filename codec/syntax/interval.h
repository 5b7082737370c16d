// Intervals and rectangles in absolute coordinates (T.800 annex B).
#pragma once

#include <algorithm>

#include "codec/runtime/int_math.h"

namespace j2k {

// Half-open interval [lo, hi) on one axis. SIZ fields fill 32 bits, so rounding up needs 64.
struct Interval {
  i64 lo = 0, hi = 0;

  constexpr i64 size() const { return hi - lo; }
  constexpr bool empty() const { return hi <= lo; }

  // Maps the interval to a grid that is `factor` times coarser (equations B-12 and B-14).
  constexpr Interval subsample(i64 factor) const { return {ceil_div(lo, factor), ceil_div(hi, factor)}; }
  // Maps the interval to its low-pass or high-pass subband (one level of equation B-15).
  constexpr Interval to_subband(bool is_high_pass) const {
    return is_high_pass ? Interval{lo / 2, hi / 2} : subsample(2);
  }
  constexpr Interval intersect(Interval other) const {
    const i64 start = std::max(lo, other.lo);
    return {start, std::max(start, std::min(hi, other.hi))};
  }
  // Returns the indices of the elements that this interval overlaps, in a partition with elements of size 2^log2_size.
  constexpr Interval get_partition_range(int log2_size) const {
    return empty() ? Interval{} : Interval{lo >> log2_size, ceil_div(hi, i64{1} << log2_size)};
  }
  // Returns element `index` of that partition.
  static constexpr Interval get_partition_element(i64 index, int log2_size) {
    return {index << log2_size, (index + 1) << log2_size};
  }

  bool operator==(const Interval&) const = default;
};
static_assert(Interval{3, 4}.to_subband(false).empty());  // A single sample at an odd coordinate is high-pass only.

struct Rect {
  Interval x, y;

  constexpr bool empty() const { return x.empty() || y.empty(); }
  constexpr u64 get_area() const { return static_cast<u64>(x.size()) * static_cast<u64>(y.size()); }
  constexpr Rect subsample(i64 factor_x, i64 factor_y) const { return {x.subsample(factor_x), y.subsample(factor_y)}; }
  constexpr Rect intersect(const Rect& other) const { return {x.intersect(other.x), y.intersect(other.y)}; }
  // Orientations 0 to 3 are LL, HL, LH and HH.
  constexpr Rect to_subband(u32 orientation) const {
    return {x.to_subband((orientation & 1) != 0), y.to_subband(orientation >= 2)};
  }

  bool operator==(const Rect&) const = default;
};

}  // namespace j2k
