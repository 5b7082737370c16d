// One-dimensional lifting in registers, for analysis and synthesis: vertically within a lane, and horizontally between
// the lanes of a warp.
#pragma once

#include "codec/layout/jobs.h"
#include "codec/runtime/simt/warp_row.h"

namespace j2k {

// A lane's columns of one row.
template <class Value, u32 ColumnCount>
using LaneRow = RegisterArray<Value, ColumnCount>;

// The same columns as they lie in the subbands: the even ones, then the odd ones.
template <class Value, u32 ColumnCount>
struct SplitLaneRow {
  LaneRow<Value, ColumnCount / 2> halves[2];
};

// Returns false for the first and the last lane, which hold the halo.
J2K_FN bool is_output_lane(u32 lane) { return lane - 1 < kWarpSize - 2; }

// The columns of a level that a warp covers. Columns outside the level may hold any value, because no column inside the
// level depends on them.
template <u32 ColumnCount>
struct WarpWindow {
  Interval32 x, y;
  i32 first_column;  // The first column of lane 0.

  J2K_FN WarpWindow(const DwtLevelParams& level, const Strip& strip)
      : x(level.x), y(level.y), first_column(strip.x - static_cast<i32>(ColumnCount)) {}

  J2K_FN i32 get_first_column(u32 lane) const { return first_column + static_cast<i32>(lane * ColumnCount); }
  // Returns true if each end of the row that the warp covers is at a lane boundary, and one reflection maps every halo
  // row into the level.
  J2K_FN bool is_regular() const {
    const Interval32 warp_columns{first_column, get_first_column(kWarpSize)};
    return (x.lo % ColumnCount == 0 || !warp_columns.contains(x.lo)) &&
           (x.hi % ColumnCount == 0 || !warp_columns.contains(x.hi)) && y.hi - y.lo >= 8;
  }

  // Whole-sample symmetric extension (T.800 F.3.7).
  template <bool IsRegular>
  J2K_FN i32 mirror_row(i32 row) const {
    const i32 last_row = y.hi - 1;
    if (!IsRegular && last_row == y.lo) return last_row;
    J2K_ROLLED
    do {
      row = max(row, 2 * y.lo - row);
      row = min(row, 2 * last_row - row);
    } while (!IsRegular && row < y.lo);
    return row;
  }
};

template <class Filter, bool IsInverse, u32 ColumnCount, bool IsRegular>
struct Lifting {
  using Value = typename Filter::Value;
  using Line = LaneRow<Value, ColumnCount>;
  using SplitLine = SplitLaneRow<Value, ColumnCount>;
  using HalfRow = WarpRow<Value, ColumnCount / 2>;
  static constexpr u32 kStepCount = Filter::kStepCount;

  J2K_FN static Value apply_step(u32 step, Value target, Value neighbour_sum) {
    return Filter::template apply_lifting_step<IsInverse>(IsInverse ? kStepCount - 1 - step : step, target,
                                                          neighbour_sum);
  }
  J2K_FN static Value transform_single_sample(Value value, bool is_odd) {
    return IsInverse ? Filter::synthesise_single_sample(value, is_odd) : Filter::analyse_single_sample(value, is_odd);
  }

  // A warp's part of a row. Even and odd columns are separate arrays, so that each lifting step is a vectorisable loop
  // on the host.
  struct SplitRow {
    HalfRow halves[2];

    J2K_FN void get_line(u32 lane, Line& line) {
      line = interleave<ColumnCount / 2>(&halves[0].at(lane, 0), &halves[1].at(lane, 0));
    }
    J2K_FN void set_line(u32 lane, const Line& line) {
      J2K_VECTOR
      for (u32 i = 0; i < ColumnCount / 2; ++i) {
        halves[0].at(lane, i) = line.at[2 * i];
        halves[1].at(lane, i) = line.at[2 * i + 1];
      }
    }
    J2K_FN void get_line(u32 lane, SplitLine& line) {
      J2K_VECTOR
      for (u32 i = 0; i < ColumnCount / 2; ++i) {
        line.halves[0].at[i] = halves[0].at(lane, i);
        line.halves[1].at[i] = halves[1].at(lane, i);
      }
    }
    J2K_FN void set_line(u32 lane, const SplitLine& line) {
      J2K_VECTOR
      for (u32 i = 0; i < ColumnCount / 2; ++i) {
        halves[0].at(lane, i) = line.halves[0].at[i];
        halves[1].at(lane, i) = line.halves[1].at[i];
      }
    }
  };

  // The partially lifted rows that a warp keeps between iterations.
  struct SlidingWindow {
    SplitRow rows[kStepCount] = {};

    // Consumes input rows r and r + 1, and overwrites them with output rows r - kStepCount + 1 and r - kStepCount + 2.
    // r is odd in analysis and even in synthesis.
    J2K_FN void lift_vertically(SplitRow& upper, SplitRow& lower, Interval32 y) {
      const bool is_single_row = !IsRegular && y.hi - y.lo == 1;
      J2K_UNROLL
      for (u32 parity = 0; parity < 2; ++parity) {
        for_each_element<HalfRow>([&](u32 i) {
          const auto get_element = [&](SplitRow& row) -> Value& { return row.halves[parity][i]; };
          const Value upper_input = get_element(upper);
          Value target = upper_input;
          Value below = get_element(lower);
          J2K_UNROLL
          for (u32 step = 0; step < kStepCount; ++step) {
            const Value above = get_element(rows[step]);
            get_element(rows[step]) = below;
            below = apply_step(step, target, above + below);
            target = above;
          }
          get_element(upper) = is_single_row ? transform_single_sample(get_element(lower), IsInverse) : below;
          get_element(lower) =
              is_single_row ? transform_single_sample(upper_input, !IsInverse) : get_element(rows[kStepCount - 1]);
        });
      }
    }
  };

  // Only the results in output lanes are valid.
  J2K_FN static void lift_horizontally(const WarpWindow<ColumnCount>& warp_window, SplitRow& row) {
    if (!IsRegular && warp_window.x.hi - warp_window.x.lo == 1) {
      return for_each_element<HalfRow>([&](u32 i) {
        row.halves[0][i] = transform_single_sample(row.halves[0][i], false);
        row.halves[1][i] = transform_single_sample(row.halves[1][i], true);
      });
    }
    J2K_UNROLL
    for (u32 step = 0; step < kStepCount; step += 2) {
      apply_horizontal_step<IsInverse ? 0 : 1>(warp_window, row, step);
      apply_horizontal_step<IsInverse ? 1 : 0>(warp_window, row, step + 1);
    }
  }

 private:
  template <u32 Parity>
  J2K_FN static void apply_horizontal_step(const WarpWindow<ColumnCount>& warp_window, SplitRow& row, u32 step) {
    HalfRow& near_neighbours = row.halves[1 - Parity];
    auto far_neighbours = Parity == 0 ? near_neighbours.shuffle_from_left() : near_neighbours.shuffle_from_right();
    // Symmetric extension (T.800 F.3.7): at `x.lo` and `x.hi - 1`, copies the in-range neighbour over the out-of-range
    // one. Either neighbour may be overwritten in place, because that column is outside the level.
    const auto extend_edge = [&](i32 edge_x, bool is_left_edge) {
      const u32 index = edge_x - warp_window.first_column;
      const u32 lane_column = !IsRegular ? index % ColumnCount : is_left_edge ? 0 : ColumnCount - 1;
      const u32 lane = index / ColumnCount;
      run_on_lane(lane, [&] {
        J2K_UNROLL
        for (u32 i = 0; i < ColumnCount / 2; ++i) {
          Value& outside = is_left_edge == (Parity == 0) ? far_neighbours.at(lane, i) : near_neighbours.at(lane, i);
          Value& inside = is_left_edge == (Parity == 0) ? near_neighbours.at(lane, i) : far_neighbours.at(lane, i);
          outside = lane_column == 2 * i + Parity ? inside : outside;
        }
      });
    };
    extend_edge(warp_window.x.lo, true);
    extend_edge(warp_window.x.hi - 1, false);
    for_each_element<HalfRow>([&](u32 i) {
      row.halves[Parity][i] = apply_step(step, row.halves[Parity][i], near_neighbours[i] + far_neighbours[i]);
    });
  }
};

}  // namespace j2k
