// A scalar implementation of the DWT (T.800 annex F) and the colour transforms (annex G), in double precision.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "codec/syntax/interval.h"

namespace j2k::test::reference_dwt {

// The values of a tile-component or a subband, addressed by absolute coordinates.
struct Array2d {
  explicit Array2d(const Rect& area) : area(area), values(area.get_area()) {}

  double& at(i64 x, i64 y) { return values[(y - area.y.lo) * area.x.size() + x - area.x.lo]; }

  Rect area;
  std::vector<double> values;
};

template <class PointFn>
void for_each_point(const Rect& area, PointFn point_fn) {
  for (i64 y = area.y.lo; y < area.y.hi; ++y) {
    for (i64 x = area.x.lo; x < area.x.hi; ++x) point_fn(x, y);
  }
}

// 1D_SD (F.4.6) or 1D_SR (F.3.6), in place. `get_value(i)` returns a reference to the value at coordinate i.
template <class ValueFn>
void filter_signal(Interval interval, bool is_reversible, bool is_inverse, ValueFn get_value) {
  if (interval.size() == 1) {
    if (interval.lo % 2 == 0) return;
    double& value = get_value(interval.lo);
    value *= is_inverse ? 0.5 : 2;
    if (is_reversible) value = std::floor(value);
    return;
  }
  // The constants are those of table F.4.
  constexpr double kWeights[] = {-1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971};
  constexpr double kK = 1.230174104914001;
  const auto scale_values = [&](double low_pass_factor) {
    for (i64 i = interval.lo; i < interval.hi; ++i) get_value(i) *= i % 2 == 0 ? low_pass_factor : 1 / low_pass_factor;
  };
  if (!is_reversible && is_inverse) scale_values(kK);
  const int step_count = is_reversible ? 2 : 4;
  for (int iteration = 0; iteration < step_count; ++iteration) {
    const int step = is_inverse ? step_count - 1 - iteration : iteration;
    for (i64 i = interval.lo; i < interval.hi; ++i) {
      if (i % 2 == step % 2) continue;  // Even steps modify the odd coordinates.
      const double sum = get_value(i > interval.lo ? i - 1 : i + 1) + get_value(i + 1 < interval.hi ? i + 1 : i - 1);
      const double reversible_delta = step == 0 ? -std::floor(sum / 2) : std::floor((sum + 2) / 4);
      get_value(i) += (is_inverse ? -1 : 1) * (is_reversible ? reversible_delta : kWeights[step] * sum);
    }
  }
  if (!is_reversible && !is_inverse) scale_values(1 / kK);
}

// Analysis filters the columns first (F.4.2), and synthesis filters the rows first (F.3.2).
inline void filter_level(Array2d& array, bool is_reversible, bool is_inverse) {
  for (const bool is_horizontal : {is_inverse, !is_inverse}) {
    const Interval lines = is_horizontal ? array.area.y : array.area.x;
    for (i64 line = lines.lo; line < lines.hi; ++line) {
      filter_signal(is_horizontal ? array.area.x : array.area.y, is_reversible, is_inverse,
                    [&](i64 i) -> double& { return is_horizontal ? array.at(i, line) : array.at(line, i); });
    }
  }
}

// Returns the subbands in the order of QCD: LL, then HL, LH and HH from coarse to fine.
inline std::vector<Array2d> analyse_component(Array2d array, u32 level_count, bool is_reversible) {
  if (level_count == 0) return {array};
  filter_level(array, is_reversible, false);
  std::vector<Array2d> subbands;
  for (u32 orientation = 0; orientation < 4; ++orientation) {
    Array2d subband(array.area.to_subband(orientation));
    for_each_point(subband.area, [&](i64 x, i64 y) {
      subband.at(x, y) = array.at(2 * x + orientation % 2, 2 * y + orientation / 2);
    });
    if (orientation == 0) {
      subbands = analyse_component(subband, level_count - 1, is_reversible);
    } else {
      subbands.push_back(subband);
    }
  }
  return subbands;
}

// `subbands` points to 3 * level_count + 1 subbands in the order of QCD.
inline Array2d synthesise_component(const Array2d* subbands, const Rect& area, u32 level_count, bool is_reversible) {
  if (level_count == 0) return subbands[0];
  Array2d array(area);
  for (u32 orientation = 0; orientation < 4; ++orientation) {
    Array2d subband = orientation == 0
                          ? synthesise_component(subbands, area.to_subband(0), level_count - 1, is_reversible)
                          : subbands[3 * (level_count - 1) + orientation];
    for_each_point(subband.area, [&](i64 x, i64 y) {
      array.at(2 * x + orientation % 2, 2 * y + orientation / 2) = subband.at(x, y);
    });
  }
  filter_level(array, is_reversible, true);
  return array;
}

// The RCT (G.2) or the ICT (G.3), in place.
inline void transform_colors(std::vector<Array2d>& components, bool is_reversible, bool is_inverse) {
  using Pixel = std::array<double, 3>;
  const auto transform_pixel = [&](double i0, double i1, double i2) -> Pixel {
    if (is_reversible && !is_inverse) return {std::floor((i0 + 2 * i1 + i2) / 4), i2 - i1, i0 - i1};
    if (is_reversible) {
      const double green = i0 - std::floor((i1 + i2) / 4);
      return {i2 + green, green, i1 + green};
    }
    if (is_inverse) return {i0 + 1.402 * i2, i0 - 0.344136 * i1 - 0.714136 * i2, i0 + 1.772 * i1};
    return {0.299 * i0 + 0.587 * i1 + 0.114 * i2, -0.168736 * i0 - 0.331264 * i1 + 0.5 * i2,
            0.5 * i0 - 0.418688 * i1 - 0.081312 * i2};
  };
  for (size_t i = 0; i < components[0].values.size(); ++i) {
    const Pixel pixel = transform_pixel(components[0].values[i], components[1].values[i], components[2].values[i]);
    for (size_t c = 0; c < 3; ++c) components[c].values[i] = pixel[c];
  }
}

}  // namespace j2k::test::reference_dwt
