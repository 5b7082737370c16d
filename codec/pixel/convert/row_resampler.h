// Reads a chunk of one row of a component, resampled to the target's grid.
#pragma once

#include "codec/pixel/convert/vertical_resampler.h"

namespace j2k {

inline constexpr u32 kSpanColumnCount = 256;  // The source columns that are filtered vertically at a time.

template <class Real>
struct RowResampler {
  VerticalResampler<Real> vertical;
  FilterView<Real> horizontal;
  Real periodic_weights[kPeriodicWeightCount];  // Those of `horizontal`.

  // The chunks that start in this range of columns are whole and inside the picture, and suit `read_interior_chunk`.
  u32 first_interior_column, interior_column_count;

  // Sets `count` values, from `first_column` of the target's `row`. `span` is scratch memory for kSpanColumnCount.
  J2K_FN void read_chunk(u32 row, u32 first_column, u32 count, Real* values, Real* span) const {
    const bool is_picture_row = row >= vertical.filter.first_index && row < vertical.filter.end_index;
    if (is_picture_row && first_column - first_interior_column < interior_column_count)
      return read_interior_chunk(row, first_column, values, span);
    const u32 first = max(first_column, horizontal.first_index);
    const u32 end = min(first_column + count, horizontal.end_index);
    const bool is_in_picture = is_picture_row && first < end;
    if (!is_in_picture || end - first != count) for_each_strided_rolled(count, [&](u32 index) { values[index] = 0; });
    if (!is_in_picture) return;
    values += first - first_column;
    const u32 source_start = load<u32>(horizontal.first_taps + first) / kQuadSize * kQuadSize;
    const u32 source_end = load<u32>(horizontal.first_taps + end - 1) + horizontal.tap_count;
    J2K_ROLLED
    for (u32 span_start = source_start; span_start < source_end; span_start += kSpanColumnCount) {
      const u32 span_end = min(span_start + kSpanColumnCount, source_end);
      vertical.read_columns(row, span_start, span_end - span_start, span);
      if (horizontal.tap_count == kUpsamplingTapCount && source_end - source_start <= kSpanColumnCount)
        return upsample_span(first, end - first, span_start, span, values);
      accumulate_span(first, end - first, span_start, span_end, span_start == source_start, span, values);
    }
  }

 private:
  // Serves conversions without scaling, whose weights repeat. It needs none of the horizontal filter's tables.
  J2K_FN void read_interior_chunk(u32 row, u32 first_column, Real* values, Real* span) const {
    constexpr u32 kHalfCount = kChunkColumnCount / 2;
    switch (horizontal.kind) {
      case FilterKind::doubling:
        vertical.read_columns(row, first_column / 2 - kDoublingMargin, kHalfCount + 2 * kDoublingMargin, span);
        return filter_periodically<1, 2, kDoublingMargin, kDoublingTapCount>(span, kChunkColumnCount, values);
      case FilterKind::halving:
        J2K_ROLLED
        for (u32 start = 0; start < kChunkColumnCount; start += kHalfCount) {
          vertical.read_columns(row, 2 * (first_column + start) - kHalvingMargin,
                                kChunkColumnCount + 2 * kHalvingMargin, span);
          filter_periodically<2, 1, kHalvingMargin, kHalvingTapCount>(span, kHalfCount, values + start);
        }
        return;
      default:
        vertical.read_columns(row, first_column + horizontal.copy_offset, kChunkColumnCount, values);
    }
  }

  // Makes `TargetStep` values from each `SourceStep` columns, with weights that are the same for all of them.
  template <u32 SourceStep, u32 TargetStep, u32 Margin, u32 TapCount>
  J2K_FN void filter_periodically(const Real* span, u32 count, Real* __restrict values) const {
    constexpr u32 kVectorSize = min(kQuadSize * SourceStep / TargetStep, kQuadSize);
    constexpr u32 kStride = kQuadSize * SourceStep / TargetStep / kVectorSize;
    constexpr u32 kVectorCount = 2 * Margin / kVectorSize + kStride;
    using Vector = ValueVector<Real, kVectorSize>;
    for_each_strided(count / kQuadSize, [&](size_t quad_index) {
      Vector window[kVectorCount];
      J2K_UNROLL_ALWAYS
      for (u32 i = 0; i < kVectorCount; ++i) window[i] = Vector::get(span, quad_index * kStride + i);
      ValueVector<Real> sums{};
      J2K_UNROLL_ALWAYS
      for (u32 i = 0; i < kQuadSize; ++i) {
        J2K_UNROLL_ALWAYS
        for (u32 tap = 0; tap < TapCount; ++tap) {
          const u32 column = Margin + i / TargetStep * SourceStep + tap - count_leading_taps(TapCount);
          sums.at[i] = multiply_add(periodic_weights[i % TargetStep * TapCount + tap],
                                    window[column / kVectorSize].at[column % kVectorSize], sums.at[i]);
        }
      }
      ValueVector<Real>::get(values, quad_index) = sums;
    });
  }

  J2K_FN void upsample_span(u32 first, u32 count, u32 span_start, const Real* span, Real* __restrict values) const {
    const u32* first_taps = horizontal.first_taps + first;
    const Real* weights = horizontal.get_weights(first);
    for_each_strided(count, [&](size_t index) {
      const auto offset = static_cast<i32>(load<u32>(first_taps + index) - span_start);
      Real sum = 0;
      J2K_UNROLL
      for (i32 tap = 0; tap < i32{kUpsamplingTapCount}; ++tap)
        sum = multiply_add(load<Real>(weights + size_t{kChunkColumnCount} * tap + index), span[offset + tap], sum);
      values[index] = sum;
    });
  }

  // Adds those taps of each value that lie in the span.
  J2K_FN void accumulate_span(u32 first, u32 count, u32 span_start, u32 span_end, bool is_first_span, const Real* span,
                              Real* values) const {
    const Real* weights = horizontal.get_weights(first);
    for_each_strided(count, [&](u32 index) {
      const u32 first_tap = load<u32>(horizontal.first_taps + first + index);
      const u32 end = min(first_tap + horizontal.tap_count, span_end);
      Real sum = is_first_span ? 0 : values[index];
      for (u32 column = max(first_tap, span_start); column < end; ++column) {
        const Real* weight = weights + size_t{column - first_tap} * kChunkColumnCount + index;
        sum = multiply_add(load<Real>(weight), span[column - span_start], sum);
      }
      values[index] = sum;
    });
  }
};

}  // namespace j2k
