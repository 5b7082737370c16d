// Reads and writes a lane's columns of the coefficient planes: the subbands of a level, and the intermediate LL planes.
//
// Rows are padded, so a lane accesses all its columns as a vector if any of them is inside the level. A lane that is
// entirely outside loads the nearest columns inside, and stores nothing.
#pragma once

#include <type_traits>

#include "codec/dwt/dwt_frame.h"
#include "codec/dwt/kernels/filters.h"
#include "codec/dwt/kernels/lifting.h"

namespace j2k {

// Clamps `x`, the first column of a lane, to the lanes that overlap `interval`.
template <u32 ColumnCount>
J2K_FN i32 clamp_lane_column(i32 x, Interval32 interval) {
  constexpr i32 kAlignmentMask = -static_cast<i32>(ColumnCount);
  return min(max(x, interval.lo & kAlignmentMask), (interval.hi - 1) & kAlignmentMask);
}

// Returns the offset in the coefficient buffer of subband `band`, or else of the intermediate plane at `word_offset`.
template <class Frame>
J2K_FN u32 get_plane_word_offset(const Frame& frame, u32 word_offset, u32 band) {
  return band != kNotCoded ? frame.coefficients.get_subband(band).word_offset : frame.plane_word_offset + word_offset;
}

// The coded LL subband, or an intermediate LL plane. The latter holds 16-bit integers if `scale_16bit` is not 0 and the
// frame has `ll1_is_16bit` set.
template <class Filter, u32 Count>
struct LowPassPlane {
  using Value = typename Filter::Value;

  u32 start;
  bool is_16bit, has_integers;
  float factor;

  LowPassPlane() = default;
  template <class Frame>
  J2K_FN LowPassPlane(const Frame& frame, u32 word_offset, u32 band, float gain, float scale_16bit)
      : start(get_plane_word_offset(frame, word_offset, band)),
        is_16bit(std::is_same_v<Value, float> && scale_16bit != 0 && frame.ll1_is_16bit),
        has_integers(band != kNotCoded || is_16bit),
        factor(gain * (band != kNotCoded ? frame.coefficients.get_subband(band).scale_factor
                       : is_16bit        ? scale_16bit
                                         : 1)) {}

  // `lane_offset` selects the columns of a later lane of the same run.
  J2K_FN void prefetch_row(const u32* base, u32 index, Words<Count>& words, size_t lane_offset = 0) const {
    is_16bit ? load_words<Count / 2>(base + (start + index / 2) + lane_offset * (Count / 2), words.at)
             : load_words<Count>(base + (start + index) + lane_offset * Count, words.at);
  }
  J2K_FN void unpack_row(const Words<Count>& prefetched, Value* values) const {
    const Words<Count> words = is_16bit ? widen(prefetched, true) : prefetched;
    J2K_VECTOR
    for (size_t i = 0; i < Count; ++i) {
      const Value integer = Filter::from_integer(words.at[i]);
      values[i] = Filter::apply_scale(has_integers ? integer : Filter::from_word(words.at[i]), factor);
    }
  }
  J2K_FN void write_row(u32* base, u32 index, const Value* values, size_t lane_offset = 0) const {
    // With this offset, the low half of a float's word is its nearest integer. Truncation would move every sample
    // towards mid-grey, again in each generation.
    const Value rounding_offset = Filter::from_word(is_16bit ? IrreversibleFilter::kMagicBits : 0);
    u32 words[Count];
    J2K_VECTOR
    for (size_t i = 0; i < Count; ++i) {
      const Value value = Filter::apply_scale(values[i], factor);
      words[i] = has_integers && !is_16bit ? Filter::to_integer(value) : Filter::to_word(value + rounding_offset);
    }
    is_16bit ? store_words<Count / 2>(base + (start + index / 2) + lane_offset * (Count / 2), narrow<Count>(words).at)
             : store_words<Count>(base + (start + index) + lane_offset * Count, words);
  }
};

// The occupancy flags of the code-blocks that contain a lane's columns, for the two rows of blocks that a strip can
// overlap.
template <u32 ComponentCount>
class LaneOccupancy {
 public:
  // This many consecutive rows of a level overlap at most two rows of code-blocks.
  static constexpr i32 kMaxRowCount = 2 << OccupancyMap::kMinBlockLog2;

  LaneOccupancy() = default;
  // `x` and `first_row` are in the level's coordinates.
  J2K_FN LaneOccupancy(const InverseDwtFrame& frame, const DwtLevelParams* levels, i32 x, i32 first_row) {
    const u32 column = levels->band_x + x / 2;
    const u32 upper_row =
        (levels->band_y + max(first_row, levels->y.lo) / 2) | get_low_bits(~0U, OccupancyMap::kMinBlockLog2);
    const u32 lower_row = min(upper_row + 1, levels->band_y + (levels->y.hi - 1) / 2);
    last_upper_row_ = upper_row - levels->band_y;
    J2K_UNROLL
    for (u32 c = 0; c < ComponentCount; ++c) {
      const auto load_flags = [&](u32 row) {
        return load<u32>(frame.occupancy + size_t{4} * levels[c].occupancy_map.get_word_index(column, row));
      };
      flags_ |= (load_flags(upper_row) | load_flags(lower_row) << 4) << c;
    }
  }

  J2K_FN bool has_same_flags(const LaneOccupancy& other) const { return flags_ == other.flags_; }

  // `row` is in subband coordinates.
  J2K_FN u32 get_row_flags(i32 row) const { return shift_right(flags_, row > last_upper_row_ ? 4 : 0); }
  static constexpr u32 get_flag_mask(u32 component, u32 high_band) { return 1U << (8 * high_band + component); }

 private:
  u32 flags_ = 0;
  i32 last_upper_row_ = 0;
};

// Accesses the four subbands of a level, for each component. A low-pass row of the level interleaves LL and HL, and a
// high-pass row interleaves LH and HH.
template <class Filter, u32 ComponentCount, bool IsInverse>
class SubbandIo {
 public:
  static constexpr u32 kSubbandColumnCount = get_lane_column_count(ComponentCount) / 2;
  using Value = typename Filter::Value;
  using Line = SplitLaneRow<Value, 2 * kSubbandColumnCount>;
  struct PrefetchedRow {
    Words<kSubbandColumnCount> words[ComponentCount][2];
  };

  SubbandIo() = default;
  // Synthesis must not load a row above `first_row`.
  J2K_FN SubbandIo(const DwtFrame<IsInverse>& frame, const DwtLevelParams* levels, i32 x, i32 first_row)
      : base_(keep_in_register(reinterpret_cast<u32*>(frame.coefficients.data))),
        first_index_(levels->band_shape.bias + clamp_lane_column<2 * kSubbandColumnCount>(x, levels->x) / 2),
        pitch_(levels->band_shape.pitch),
        index_shift_(frame.coefficients.get_subband(levels->high_band).is_32bit ? 0 : 1),
        high_start_(frame.coefficients.get_subband(levels->high_band).word_offset),
        band_stride_(frame.coefficients.get_subband(levels->high_band + 1).word_offset - high_start_) {
    if constexpr (IsInverse) {
      zeros_ = reinterpret_cast<const u32*>(frame.occupancy);
      occupancy_ = {frame, levels, clamp_lane_column<2 * kSubbandColumnCount>(x, levels->x), first_row};
    }
    const auto get_gain = [&](u32 orientation) {
      return IsInverse ? 1 / Filter::get_gain(orientation) : Filter::get_gain(orientation);
    };
    J2K_UNROLL
    for (u32 c = 0; c < ComponentCount; ++c) {
      low_[c] = {frame, levels[c].low_word_offset, levels[c].low_band, get_gain(0),
                 IsInverse ? 0 : levels[c].low_scale};
      J2K_UNROLL
      for (u32 b = 0; b < 3; ++b) {
        factors_[c][b] = get_gain(b + 1) * frame.coefficients.get_subband(levels[c].high_band + b).scale_factor;
      }
    }
  }

  J2K_FN bool has_same_occupancy(const SubbandIo& other) const { return occupancy_.has_same_flags(other.occupancy_); }

  // Issues the loads of row `y` of the level. Their results are first used in `unpack_row`.
  template <bool IsHighPass>
  J2K_FN void prefetch_row(i32 y, PrefetchedRow& prefetched) const {
    const u32 index = get_index(y);
    const u32 flags = occupancy_.get_row_flags(y >> 1);
    J2K_UNROLL
    for (u32 c = 0; c < ComponentCount; ++c) {
      if (!IsHighPass) low_[c].prefetch_row(base_, index, prefetched.words[c][0]);
      J2K_UNROLL_ALWAYS
      for (u32 parity = IsHighPass ? 0 : 1; parity < 2; ++parity) {
        const u32* coefficients = get_high_address(c, get_high_band<IsHighPass>(parity), index);
        load_high(is_occupied(flags, c, get_high_band<IsHighPass>(parity)) ? coefficients : zeros_, index_shift_ != 0,
                  prefetched.words[c][parity]);
      }
    }
  }

  template <bool IsHighPass>
  J2K_FN void unpack_row(const PrefetchedRow& prefetched, Line* lines) const {
    J2K_UNROLL
    for (u32 c = 0; c < ComponentCount; ++c) {
      if (!IsHighPass) low_[c].unpack_row(prefetched.words[c][0], lines[c].halves[0].at);
      J2K_UNROLL_ALWAYS
      for (u32 parity = IsHighPass ? 0 : 1; parity < 2; ++parity) {
        unpack_high(prefetched.words[c][parity], index_shift_ != 0, factors_[c][get_high_band<IsHighPass>(parity)],
                    lines[c].halves[parity].at);
      }
    }
  }

  template <bool IsHighPass>
  J2K_FN void write_row(i32 y, const Line* lines) {
    const u32 index = get_index(y);
    J2K_UNROLL
    for (u32 c = 0; c < ComponentCount; ++c) {
      if (!IsHighPass) low_[c].write_row(base_, index, lines[c].halves[0].at);
      J2K_UNROLL_ALWAYS
      for (u32 parity = IsHighPass ? 0 : 1; parity < 2; ++parity) {
        const u32 band = get_high_band<IsHighPass>(parity);
        write_high(get_high_address(c, band, index), index_shift_ != 0, factors_[c][band], lines[c].halves[parity].at,
                   max_magnitudes_[c][band]);
      }
    }
  }

  // The host's order of the same accesses: one subband of component `c`, for a run of `lane_count` lanes from this one
  // on, whose values are consecutive. `orientation` is 0 to 3 for LL, HL, LH and HH.
  J2K_FN void read_run(i32 y, u32 c, u32 orientation, u32 lane_count, Value* values) const {
    const u32 index = get_index(y);
    if (orientation == 0) {
      return for_each_lane_offset(lane_count, values,
                                  [&, low = low_[c], base = base_](size_t offset, Value* lane_values) {
                                    Words<kSubbandColumnCount> words;
                                    low.prefetch_row(base, index, words, offset);
                                    low.unpack_row(words, lane_values);
                                  });
    }
    const bool has_data = is_occupied(occupancy_.get_row_flags(y >> 1), c, orientation - 1);
    const u32* source = has_data ? get_high_address(c, orientation - 1, index) : zeros_;
    const size_t word_stride = has_data ? kSubbandColumnCount >> index_shift_ : 0;
    const auto read_lanes = [&, factor = factors_[c][orientation - 1]](bool is_16bit) {
      for_each_lane_offset(lane_count, values, [&](size_t offset, Value* lane_values) {
        Words<kSubbandColumnCount> words;
        load_high(source + offset * word_stride, is_16bit, words);
        unpack_high(words, is_16bit, factor, lane_values);
      });
    };
    index_shift_ != 0 ? read_lanes(true) : read_lanes(false);
  }
  J2K_FN void write_run(i32 y, u32 c, u32 orientation, u32 lane_count, Value* values) {
    const u32 index = get_index(y);
    if (orientation == 0) {
      return for_each_lane_offset(lane_count, values,
                                  [&, low = low_[c], base = base_](size_t offset, Value* lane_values) {
                                    low.write_row(base, index, lane_values, offset);
                                  });
    }
    u32* destination = get_high_address(c, orientation - 1, index);
    auto maximum = max_magnitudes_[c][orientation - 1];
    const auto write_lanes = [&, factor = factors_[c][orientation - 1]](bool is_16bit) {
      for_each_lane_offset(lane_count, values, [&](size_t offset, Value* lane_values) {
        write_high(destination + offset * (kSubbandColumnCount >> is_16bit), is_16bit, factor, lane_values, maximum);
      });
    };
    index_shift_ != 0 ? write_lanes(true) : write_lanes(false);
    max_magnitudes_[c][orientation - 1] = maximum;
  }

  // Returns the largest magnitude that the lane has written to HL, LH or HH.
  J2K_FN u32 get_max_magnitude(u32 component, u32 high_band) const {
    return Filter::to_integer(
        Filter::apply_scale(max_magnitudes_[component][high_band].get(), factors_[component][high_band]));
  }

 private:
  // Returns 0 for HL, 1 for LH or 2 for HH, from the parity of a column that is not in LL.
  template <bool IsHighPass>
  static constexpr u32 get_high_band(u32 parity) {
    return IsHighPass ? 1 + parity : 0;
  }

  J2K_FN u32 get_index(i32 y) const { return first_index_ + (y >> 1) * pitch_; }
  static constexpr bool is_occupied(u32 flags, u32 component, u32 high_band) {
    return (flags & LaneOccupancy<ComponentCount>::get_flag_mask(component, high_band)) != 0;
  }

  J2K_FN static void load_high(const u32* source, bool is_16bit, Words<kSubbandColumnCount>& words) {
    is_16bit ? load_words<kSubbandColumnCount / 2>(source, words.at)
             : load_words<kSubbandColumnCount>(source, words.at);
  }
  J2K_FN static void unpack_high(const Words<kSubbandColumnCount>& loaded, bool is_16bit, float factor, Value* values) {
    const Words<kSubbandColumnCount> words = widen(loaded, is_16bit);
    J2K_VECTOR
    for (size_t i = 0; i < kSubbandColumnCount; ++i)
      values[i] = Filter::apply_scale(Filter::from_integer(words.at[i]), factor);
  }
  J2K_FN static void write_high(u32* destination, bool is_16bit, float factor, const Value* values,
                                MaxMagnitude<Value, kSubbandColumnCount>& maximum) {
    u32 words[kSubbandColumnCount];
    J2K_VECTOR
    for (size_t i = 0; i < kSubbandColumnCount; ++i)
      words[i] = Filter::to_integer(Filter::apply_scale(values[i], factor));
    maximum.update(values);
    is_16bit ? store_words<kSubbandColumnCount / 2>(destination, narrow<kSubbandColumnCount>(words).at)
             : store_words<kSubbandColumnCount>(destination, words);
  }

  template <class LaneFn>
  J2K_FN static void for_each_lane_offset(u32 lane_count, Value* values, LaneFn lane_fn) {
    for (size_t offset = 0; offset < lane_count; ++offset) lane_fn(offset, values + offset * kSubbandColumnCount);
  }

  J2K_FN u32* get_high_address(u32 component, u32 high_band, u32 index) const {
    return base_ + (high_start_ + (index >> index_shift_)) + u64{band_stride_} * (3 * component + high_band);
  }

  u32* base_;
  const u32* zeros_ = nullptr;
  u32 first_index_, pitch_;
  u32 index_shift_;  // Converts a coefficient index to a word index: 1 for 16-bit coefficients, 0 for 32-bit.
  u32 high_start_, band_stride_;  // In words. The high-pass subbands are consecutive: see allocate_subbands.
  LaneOccupancy<ComponentCount> occupancy_;
  LowPassPlane<Filter, kSubbandColumnCount> low_[ComponentCount];
  float factors_[ComponentCount][3];
  MaxMagnitude<Value, kSubbandColumnCount> max_magnitudes_[ComponentCount][3];
};

// Accesses a LowPassPlane as the interleaved signal of a level, with the interface of PixelReader and PixelWriter.
template <class Filter, u32 ColumnCount, bool MayBe16Bit = false>
class ResolutionPlane {
 public:
  using Line = LaneRow<typename Filter::Value, ColumnCount>;
  using PrefetchedRow = Words<ColumnCount>;

  ResolutionPlane() = default;
  template <class Frame>
  J2K_FN ResolutionPlane(const Frame& frame, const DwtLevelParams* level, i32 x, u32 band = kNotCoded)
      : base_(keep_in_register(reinterpret_cast<u32*>(frame.coefficients.data))),
        first_index_(level->resolution_shape.bias + clamp_lane_column<ColumnCount>(x, level->x)),
        pitch_(level->resolution_shape.pitch),
        plane_(frame, level->resolution_word_offset, band, 1,
               MayBe16Bit && level->resolution_scale != 0 ? 1 / level->resolution_scale : 0) {}

  J2K_FN void advance_lane() { first_index_ += ColumnCount; }

  J2K_FN void prefetch_row(i32 y, PrefetchedRow& prefetched) const {
    plane_.prefetch_row(base_, first_index_ + y * pitch_, prefetched);
  }
  J2K_FN void unpack_row(const PrefetchedRow& prefetched, Line* line) const { plane_.unpack_row(prefetched, line->at); }
  J2K_FN void write_row(i32 y, Line* line) const { plane_.write_row(base_, first_index_ + y * pitch_, line->at); }

 private:
  u32* base_;
  u32 first_index_, pitch_;
  LowPassPlane<Filter, ColumnCount> plane_;
};

}  // namespace j2k
