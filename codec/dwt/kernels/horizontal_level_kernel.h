// One level of the inverse DWT that has no vertical filter (T.801 annex F), from a low-pass plane and one subband to an
// intermediate plane.
//
// Parallel:       one warp per strip, and a lane per pair of output samples.
// Serial:         the lifting steps, on a window of 5 or 9 coefficients in registers.
// Memory traffic: each sample is written once. The windows overlap, so the cache serves most loads.
// Preconditions:  the intervals and strips come from DwtPlan, and the subband's empty code-blocks are zeroed. Any
//                 coefficient value is safe.
// Boundary:       symmetric extension at the edges of the tile-component; parity follows absolute coordinates.
#pragma once

#include "codec/dwt/kernels/dwt_kernel.h"

namespace j2k {

template <class Filter>
struct HorizontalLevelKernel : DwtKernel<true> {
  static constexpr const char* kName = "wavelet";

  J2K_FN void run(u32 work_item, u32 frame_index, Empty& /*storage*/, const Empty& /*tables*/) const {
    constexpr u32 kPairsPerRow = get_strip_column_count(1) / 2;
    const Strip strip = strips[work_item];
    const InverseDwtFrame frame = frames[frame_index];
    const DwtLevelParams& level = levels[strip.level_index];
    const i32 first_row = max(strip.y, level.window_y.lo);
    for_each_strided((strip.y + strip.row_count - first_row) * kPairsPerRow, [&](u32 index) {
      const i32 x = strip.x + 2 * static_cast<i32>(index % kPairsPerRow);
      if (level.window_x.overlaps(x, 2))
        synthesise_pair(frame, level, x, first_row + static_cast<i32>(index / kPairsPerRow));
    });
  }

 private:
  using Value = typename Filter::Value;
  static constexpr i32 kStepCount = Filter::kStepCount;

  // Writes the columns `x`, which is even, and `x + 1`, if they are in the level's window.
  J2K_FN static void synthesise_pair(const InverseDwtFrame& frame, const DwtLevelParams& level, i32 x, i32 y) {
    constexpr i32 kWindowSize = 2 * kStepCount + 1, kEvenIndex = kStepCount - 1;
    Value values[kWindowSize];
    J2K_UNROLL
    for (i32 i = 0; i < kWindowSize; ++i)
      values[i] = load_coefficient(frame, level, mirror_column(x - kEvenIndex + i, level.x), y);
    if (level.x.hi - level.x.lo == 1) {
      values[kEvenIndex] = Filter::synthesise_single_sample(values[kEvenIndex], false);
      values[kEvenIndex + 1] = Filter::synthesise_single_sample(values[kEvenIndex + 1], true);
    } else {
      J2K_UNROLL
      for (i32 pass = 1; pass <= kStepCount; ++pass) {
        J2K_UNROLL
        for (i32 i = pass; i < kWindowSize - pass; i += 2)
          values[i] =
              Filter::template apply_lifting_step<true>(kStepCount - pass, values[i], values[i - 1] + values[i + 1]);
      }
    }
    u32* plane = reinterpret_cast<u32*>(frame.coefficients.data) +
                 get_plane_word_offset(frame, level.resolution_word_offset, kNotCoded);
    J2K_UNROLL
    for (i32 parity = 0; parity < 2; ++parity) {
      if (level.window_x.contains(x + parity))
        store<u32>(plane + get_index(level.resolution_shape, x + parity, y),
                   Filter::to_word(values[kEvenIndex + parity]));
    }
  }

  J2K_FN static u32 get_index(PlaneShape shape, i32 x, i32 y) {
    return static_cast<u32>(shape.bias) + static_cast<u32>(y) * static_cast<u32>(shape.pitch) + static_cast<u32>(x);
  }

  // Whole-sample symmetric extension (T.800 F.3.7).
  J2K_FN static i32 mirror_column(i32 x, Interval32 interval) {
    if (interval.contains(x)) return x;
    const u32 period = max(2 * (interval.hi - interval.lo - 1), 1);
    const u32 phase = unsigned_abs(x - interval.lo) % period;
    return interval.lo + static_cast<i32>(min(phase, period - phase));
  }

  // Returns column `x` of the interleaved signal, dequantised and with the filter's gain.
  J2K_FN static Value load_coefficient(const InverseDwtFrame& frame, const DwtLevelParams& level, i32 x, i32 y) {
    const bool is_high_pass = (x & 1) != 0;
    const u32 band = is_high_pass ? level.high_band : level.low_band;
    const u32 index = get_index(level.band_shape, x >> 1, y);
    const u8* plane = frame.coefficients.data + u64{get_plane_word_offset(frame, level.low_word_offset, band)} * 4;
    const float gain = is_high_pass ? 1 / IrreversibleFilter::kK : IrreversibleFilter::kK;
    if (band == kNotCoded) return Filter::apply_scale(Filter::from_word(load<u32>(plane + u64{index} * 4)), gain);
    const SubbandParams subband = frame.coefficients.get_subband(band);
    const i32 integer = subband.is_32bit ? load<i32>(plane + u64{index} * 4) : load<i16>(plane + u64{index} * 2);
    return Filter::apply_scale(Filter::from_integer(integer), gain * subband.scale_factor);
  }
};

}  // namespace j2k
