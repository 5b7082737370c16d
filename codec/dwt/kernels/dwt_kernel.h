// One level of the two-dimensional DWT per launch (T.800 annex F), fused with pixel access, the colour transform and
// quantisation.
//
// Parallel:       one warp per strip of 240 columns (120 of each of three components with the colour transform).
// Serial:         pairs of rows, top to bottom. Vertical lifting uses a lane's registers, and horizontal lifting uses
//                 shuffles.
// Memory traffic: each sample is read once and written once, plus a halo of one lane at each side and up to 4 rows at
//                 each end. The next pair of rows is prefetched while the current pair is filtered. Synthesis does
//                 not load empty code-blocks. The first level of analysis reports magnitude bounds.
// Preconditions:  the intervals and strips come from DwtPlan. Any coefficient value is safe.
// Boundary:       symmetric extension at the edges of the tile-component; parity follows absolute coordinates.
// Variants:       most strips are regular (WarpWindow::is_regular) and allow vector accesses. They run an instance of
//                 the loop without the boundary and format checks.
#pragma once

#include <type_traits>

#include "codec/dwt/kernels/filters.h"
#include "codec/dwt/kernels/magnitude_bounds.h"
#include "codec/dwt/kernels/pixel_io.h"

namespace j2k {

// The arguments that all DWT kernels have.
template <bool IsInverse>
struct DwtKernel : Kernel {
  const DwtFrame<IsInverse>* frames;
  const DwtLevelParams* levels;
  const Strip* strips;
};

// Transforms one strip. A `SampleStride` other than kDynamicStride selects the variant for regular strips.
template <class Filter, u32 ComponentCount, bool HasPixels, bool IsInverse, u32 SampleStride>
class StripFilter {
 public:
  static constexpr bool kIsRegular = SampleStride != kDynamicStride;
  static constexpr u32 kColumnCount = get_lane_column_count(ComponentCount);
  static constexpr i32 kHalo = Filter::kStepCount;
  static_assert(Strip::kMaxRowCount + 2 * (kHalo + 1) <= LaneOccupancy<ComponentCount>::kMaxRowCount);

  J2K_FN StripFilter(const DwtFrame<IsInverse>& frame, const DwtLevelParams* level, const Strip& strip)
      : warp_window_(*level, strip),
        output_rows_(level->window_y),
        first_row_(strip.y),
        end_row_(strip.y + strip.row_count) {
    for_each_lane_nosync([&](u32 lane_index) {
      LaneState& lane = lanes_[lane_index];
      const i32 x = warp_window_.get_first_column(lane_index);
      lane.resolution_io = ResolutionIo(frame, level, x);
      lane.subband_io = {frame, level, x, first_row_ - kHalo - 1};
      lane.is_writer = is_output_lane(lane_index) && level->window_x.overlaps(x, kColumnCount);
    });
    if constexpr (kHostSchedule) {
      continuation_mask_ = ballot([&](u32 lane) {
        const i32 x = warp_window_.get_first_column(lane);
        return lane != 0 && x - static_cast<i32>(kColumnCount) >= level->window_x.lo &&
               x + static_cast<i32>(kColumnCount) <= level->window_x.hi &&
               lanes_[lane].subband_io.has_same_occupancy(lanes_[lane - 1].subband_io);
      });
    } else {
      prefetch_row_pair(first_row_ - 2 * kHalo);
    }
  }

  J2K_FN void run() {
    // Unrolling lets the sliding window rotate its registers without move instructions. With three components it would
    // spill registers, and overflow the instruction cache.
    if constexpr (kIsRegular && ComponentCount == 1) {
      J2K_UNROLL_TWICE
      for (i32 y = first_row_ - 2 * kHalo; y < end_row_; y += 2) process_row_pair(y);
    } else {
      J2K_ROLLED
      for (i32 y = first_row_ - 2 * kHalo; y < end_row_; y += 2) process_row_pair(y);
    }
  }

  J2K_FN u32 get_max_magnitude(u32 lane, u32 component, u32 high_band) const {
    return lanes_[lane].subband_io.get_max_magnitude(component, high_band);
  }

 private:
  using Value = typename Filter::Value;
  using StripLifting = Lifting<Filter, IsInverse, kColumnCount, kIsRegular>;
  using InputLine = std::conditional_t<IsInverse, typename StripLifting::SplitLine, typename StripLifting::Line>;
  using OutputLine = std::conditional_t<IsInverse, typename StripLifting::Line, typename StripLifting::SplitLine>;
  using ResolutionIo =
      std::conditional_t<HasPixels,
                         std::conditional_t<IsInverse, PixelWriter<Filter, ComponentCount, SampleStride>,
                                            PixelReader<Filter, ComponentCount, SampleStride>>,
                         ResolutionPlane<Filter, kColumnCount, !IsInverse>>;
  using SourceIo = std::conditional_t<IsInverse, SubbandIo<Filter, ComponentCount, IsInverse>, ResolutionIo>;

  struct LaneState {
    ResolutionIo resolution_io;
    SubbandIo<Filter, ComponentCount, IsInverse> subband_io;
    bool is_writer;
    typename SourceIo::PrefetchedRow prefetched[2] = {};
  };

  // Prefetches the last two input rows that output rows y and y + 1 depend on.
  J2K_FN void prefetch_row_pair(i32 y) {
    const i32 upper_row = warp_window_.template mirror_row<kIsRegular>(y + kHalo - 1);
    const i32 lower_row = warp_window_.template mirror_row<kIsRegular>(y + kHalo);
    for_each_lane_nosync([&](u32 lane_index) {
      LaneState& lane = lanes_[lane_index];
      if constexpr (IsInverse) {
        lane.subband_io.template prefetch_row<false>(upper_row, lane.prefetched[0]);
        lane.subband_io.template prefetch_row<true>(lower_row, lane.prefetched[1]);
      } else {
        lane.resolution_io.prefetch_row(upper_row, lane.prefetched[0]);
        lane.resolution_io.prefetch_row(lower_row, lane.prefetched[1]);
      }
    });
  }

  J2K_FN void process_row_pair(i32 y) {
    if constexpr (kHostSchedule) {
      read_runs(y);
    } else {
      unpack_row_pair();
      // The last iteration reloads its own rows. With a branch here, the compiler would wait for the loads to copy
      // them.
      prefetch_row_pair(y + 2 < end_row_ ? y + 2 : y);
    }
    if constexpr (IsInverse) lift_rows_horizontally();
    J2K_UNROLL
    for (u32 c = 0; c < ComponentCount; ++c)
      sliding_windows_[c].lift_vertically(rows_[0][c], rows_[1][c], warp_window_.y);
    if (y < first_row_) return;
    if constexpr (!IsInverse) lift_rows_horizontally();
    if constexpr (kHostSchedule) {
      write_runs(y);
    } else {
      write_row_pair(y);
    }
  }

  J2K_FN void unpack_row_pair() {
    for_each_lane_nosync([&](u32 lane_index) {
      LaneState& lane = lanes_[lane_index];
      InputLine lines[2][ComponentCount];
      if constexpr (IsInverse) {
        lane.subband_io.template unpack_row<false>(lane.prefetched[0], lines[0]);
        lane.subband_io.template unpack_row<true>(lane.prefetched[1], lines[1]);
      } else {
        lane.resolution_io.unpack_row(lane.prefetched[0], lines[0]);
        lane.resolution_io.unpack_row(lane.prefetched[1], lines[1]);
      }
      J2K_UNROLL_ALWAYS
      for (u32 i = 0; i < 2 * ComponentCount; ++i) rows_[i % 2][i / 2].set_line(lane_index, lines[i % 2][i / 2]);
    });
  }

  J2K_FN void write_row_pair(i32 y) {
    for_each_lane_nosync([&](u32 lane_index) {
      LaneState& lane = lanes_[lane_index];
      if (!lane.is_writer) return;
      OutputLine lines[2][ComponentCount];
      J2K_UNROLL_ALWAYS
      for (u32 i = 0; i < 2 * ComponentCount; ++i) rows_[i % 2][i / 2].get_line(lane_index, lines[i % 2][i / 2]);
      if constexpr (IsInverse) {
        if (y >= output_rows_.lo) lane.resolution_io.write_row(y, lines[0]);
        if (y + 1 < output_rows_.hi) lane.resolution_io.write_row(y + 1, lines[1]);
      } else {  // The subbands' storage includes both rows, even if one is outside the level.
        lane.subband_io.template write_row<false>(y, lines[0]);
        lane.subband_io.template write_row<true>(y, lines[1]);
      }
    });
  }

  // The host's order of the same accesses: by row, then by run of lanes, so that the inner loop only moves data.
  J2K_FN void read_runs(i32 y) {
    J2K_VECTOR
    for (u32 row = 0; row < 2; ++row) {
      const i32 source_row = warp_window_.template mirror_row<kIsRegular>(y + kHalo - 1 + static_cast<i32>(row));
      for_each_lane_run(continuation_mask_, [&](u32 first_lane, u32 lane_count) {
        if constexpr (IsInverse) {
          for_each_half_row(row, first_lane, [&](u32 c, u32 orientation, Value* values) {
            lanes_[first_lane].subband_io.read_run(source_row, c, orientation, lane_count, values);
          });
        } else {
          ResolutionIo io = lanes_[first_lane].resolution_io;
          for (u32 lane = first_lane; lane < first_lane + lane_count; ++lane, io.advance_lane()) {
            typename SourceIo::PrefetchedRow loaded = {};
            InputLine lines[ComponentCount];
            io.prefetch_row(source_row, loaded);
            io.unpack_row(loaded, lines);
            J2K_UNROLL_ALWAYS
            for (u32 c = 0; c < ComponentCount; ++c) rows_[row][c].set_line(lane, lines[c]);
          }
        }
      });
    }
  }

  J2K_FN void write_runs(i32 y) {
    constexpr u32 kHaloBoundaryMask = 1U << 1 | 1U << (kWarpSize - 1);
    J2K_VECTOR
    for (u32 row = 0; row < 2; ++row) {
      const i32 output_row = y + static_cast<i32>(row);
      if (IsInverse && !output_rows_.contains(output_row)) continue;
      for_each_lane_run(continuation_mask_ & ~kHaloBoundaryMask, [&](u32 first_lane, u32 lane_count) {
        if (!lanes_[first_lane].is_writer) return;
        if constexpr (IsInverse) {
          ResolutionIo io = lanes_[first_lane].resolution_io;
          for (u32 lane = first_lane; lane < first_lane + lane_count; ++lane, io.advance_lane()) {
            OutputLine lines[ComponentCount];
            J2K_UNROLL_ALWAYS
            for (u32 c = 0; c < ComponentCount; ++c) rows_[row][c].get_line(lane, lines[c]);
            io.write_row(output_row, lines);
          }
        } else {
          for_each_half_row(row, first_lane, [&](u32 c, u32 orientation, Value* values) {
            lanes_[first_lane].subband_io.write_run(y, c, orientation, lane_count, values);
          });
        }
      });
    }
  }

  // Calls half_fn(component, orientation, values) with the values of each subband in `row`, from `first_lane` on.
  template <class HalfFn>
  J2K_FN void for_each_half_row(u32 row, u32 first_lane, HalfFn half_fn) {
    J2K_VECTOR
    for (u32 i = 0; i < 2 * ComponentCount; ++i)
      half_fn(i / 2, 2 * row + i % 2, &rows_[row][i / 2].halves[i % 2].at(first_lane, 0));
  }

  J2K_FN void lift_rows_horizontally() {
    J2K_UNROLL
    for (u32 i = 0; i < 2 * ComponentCount; ++i) StripLifting::lift_horizontally(warp_window_, rows_[i % 2][i / 2]);
  }

  WarpWindow<kColumnCount> warp_window_;
  Interval32 output_rows_;
  i32 first_row_, end_row_;
  Lanes<LaneState> lanes_;
  // For for_each_lane_run. The lanes of a run are entirely inside the level's window, and have the same occupancy.
  u32 continuation_mask_ = 0;
  typename StripLifting::SplitRow rows_[2][ComponentCount];
  typename StripLifting::SlidingWindow sliding_windows_[ComponentCount];
};

// `HasPixels` is true for the finest level, whose resolution is the picture rather than a ResolutionPlane.
// `ComponentCount` is 3 with the multiple component transform (MCT), and otherwise 1.
template <class Filter, u32 ComponentCount, bool HasPixels, bool IsInverse>
struct DwtLevelKernel : DwtKernel<IsInverse> {
  static constexpr const char* kName = HasPixels ? "pixels" : "wavelet";
  static constexpr u32 kMinBlocksPerSm = ComponentCount == 1 ? 4 : 3;

  J2K_FN void run(u32 work_item, u32 frame_index, Empty& /*storage*/, const Empty& /*tables*/) const {
    const Strip strip = this->strips[work_item];
    const DwtFrame<IsInverse> frame = this->frames[frame_index];
    const DwtLevelParams* level = this->levels + strip.level_index;
    const WarpWindow<get_lane_column_count(ComponentCount)> warp_window(*level, strip);
    const auto filter_strip = [&]<u32 SampleStride>() {
      StripFilter<Filter, ComponentCount, HasPixels, IsInverse, SampleStride> strip_filter(frame, level, strip);
      strip_filter.run();
      if constexpr (HasPixels && !IsInverse)
        report_magnitude_bounds<ComponentCount>(
            frame, level, strip, [&](auto... indices) { return strip_filter.get_max_magnitude(indices...); });
    };
    if constexpr (HasPixels) {
      const Lanes<u32> lane_strides = map_lanes([&](u32 lane) {
        const PixelColumns<ComponentCount> columns(frame.picture, level, warp_window.get_first_column(lane));
        return warp_window.is_regular() && columns.is_unconverted() &&
                       (IsInverse ? columns.is_planar() || columns.is_packed() : columns.has_reader_variant())
                   ? columns.vector_stride
                   : kDynamicStride;
      });
      const u32 stride = ballot([&](u32 lane) { return lane_strides[lane] == kDynamicStride; }) != 0
                             ? kDynamicStride
                             : broadcast(lane_strides, 0);
      if (stride == 1) return filter_strip.template operator()<1>();
      if (stride == 2) return filter_strip.template operator()<2>();
      if constexpr (ComponentCount == 3) {
        if (stride == 3) return filter_strip.template operator()<3>();
      }
      if constexpr (ComponentCount == 3 || !IsInverse) {
        if (stride == 4) return filter_strip.template operator()<4>();
      }
    } else if (ballot([&](u32) { return warp_window.is_regular(); }) != 0) {
      return filter_strip.template operator()<4>();
    }
    filter_strip.template operator()<kDynamicStride>();
  }
};

// Converts directly between pixels and the LL subband, for tile-components with zero decomposition levels.
//
// Parallel:       one warp per strip.
// Serial:         rows, top to bottom.
// Memory traffic: each sample is read once and written once.
// Preconditions:  as for DwtLevelKernel.
template <class Filter, u32 ComponentCount, bool IsInverse>
struct PixelCopyKernel : DwtKernel<IsInverse> {
  static constexpr const char* kName = "pixels";
  static constexpr u32 kColumnCount = get_lane_column_count(ComponentCount);
  using Plane = ResolutionPlane<Filter, kColumnCount>;
  using Reader = PixelReader<Filter, ComponentCount, kDynamicStride>;

  J2K_FN void run(u32 work_item, u32 frame_index, Empty& /*storage*/, const Empty& /*tables*/) const {
    const Strip strip = this->strips[work_item];
    const DwtFrame<IsInverse> frame = this->frames[frame_index];
    const DwtLevelParams* level = this->levels + strip.level_index;
    for_each_lane_nosync([&](u32 lane) {
      const i32 x = WarpWindow<kColumnCount>(*level, strip).get_first_column(lane);
      if (!is_output_lane(lane) || !level->window_x.overlaps(x, kColumnCount)) return;
      Plane planes[ComponentCount];
      J2K_UNROLL
      for (u32 c = 0; c < ComponentCount; ++c) planes[c] = {frame, level + c, x, level[c].low_band};
      const std::conditional_t<IsInverse, PixelWriter<Filter, ComponentCount, kDynamicStride>, Reader> pixels(frame,
                                                                                                              level, x);
      for (i32 y = max(strip.y, level->window_y.lo); y < strip.y + strip.row_count; ++y) {
        typename Plane::Line lines[ComponentCount];
        if constexpr (IsInverse) {
          J2K_UNROLL
          for (u32 c = 0; c < ComponentCount; ++c) {
            typename Plane::PrefetchedRow prefetched;
            planes[c].prefetch_row(y, prefetched);
            planes[c].unpack_row(prefetched, lines + c);
          }
          pixels.write_row(y, lines);
        } else {
          typename Reader::PrefetchedRow prefetched = {};
          pixels.prefetch_row(y, prefetched);
          pixels.unpack_row(prefetched, lines);
          J2K_UNROLL
          for (u32 c = 0; c < ComponentCount; ++c) planes[c].write_row(y, lines + c);
        }
      }
    });
  }
};

}  // namespace j2k
