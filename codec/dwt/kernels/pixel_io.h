// Reads and writes a lane's columns of a picture in any pixel format, with the DC level shift and the colour transform.
//
// A lane uses vector accesses if its columns are aligned and all inside the picture, and otherwise one access per
// sample. `SampleStride` is kDynamicStride, or the bytes per pixel if every lane of the warp is known to use vector
// accesses, which removes the run-time checks.
#pragma once

#include "codec/dwt/kernels/subband_io.h"

namespace j2k {

inline constexpr u32 kDynamicStride = 0;

template <u32 ComponentCount>
struct PixelColumns {
  static constexpr u32 kColumnCount = get_lane_column_count(ComponentCount);

  SampleView views[ComponentCount];  // `data` points to the lane's first column in row 0 of the level.
  u32 column_mask;                   // Bit i is set if column i is inside the level's window.
  u32 vector_stride;  // The sample stride of all components if vector access is possible, or kDynamicStride.

  const ColorMap* color_map;

  PixelColumns() = default;
  J2K_FN PixelColumns(const PictureView& picture, const DwtLevelParams* levels, i32 x)
      : color_map(ComponentCount == 3 ? picture.color_map : nullptr) {
    const Interval32 window = levels->window_x;
    x = clamp_lane_column<kColumnCount>(x, window);
    const auto get_mask_before = [&](i32 end_x) {
      return get_low_bits(~0U, min(max(end_x - x, 0), static_cast<i32>(kColumnCount)));
    };
    column_mask = get_mask_before(window.hi) & ~get_mask_before(window.lo);
    J2K_UNROLL
    for (u32 c = 0; c < ComponentCount; ++c) {
      SampleView& view = views[c] = picture.components[levels[c].component];
      view.data = keep_in_register(view.data + i64{levels->pixel_y} * view.pitch +
                                   i64{levels->pixel_x + x} * view.sample_stride);
      if (c == 0)
        vector_stride =
            column_mask == (1U << kColumnCount) - 1 && view.sample_stride <= 4 ? view.sample_stride : kDynamicStride;
      const u32 misalignment = (reinterpret_cast<uintptr_t>(view.data) | view.pitch) &
                               (get_access_alignment(kColumnCount * view.sample_stride) - 1);
      if (misalignment != 0 || view.sample_stride != vector_stride || view.offset + view.bytes > view.sample_stride)
        vector_stride = kDynamicStride;
    }
  }

  // Moves to the next lane's columns. Both lanes must be entirely inside the level's window.
  J2K_FN void advance_lane() {
    J2K_UNROLL_ALWAYS
    for (SampleView& view : views) view.data += size_t{kColumnCount} * view.sample_stride;
  }

  J2K_FN u8* get_row(u32 component, i32 y) const {
    return add_product(views[component].data, y, views[component].pitch);
  }
  // Returns true if the samples need no colour map, sign conversion or bit replication.
  J2K_FN bool is_unconverted() const {
    const auto is_plain = [](const SampleView& view) {
      return !view.is_signed && view.replication.added_bit_count == 0;
    };
    return color_map == nullptr && is_plain(views[0]) && is_plain(views[ComponentCount / 2]) &&
           is_plain(views[ComponentCount - 1]);
  }
  // Returns true if PixelReader accepts `vector_stride` as its `SampleStride`. Of those variants, only that for 2 bytes
  // clamps samples, since the usual formats with other strides have no excess bits.
  J2K_FN bool has_reader_variant() const {
    return vector_stride == 2 || (views[0].excess_bit_count | views[ComponentCount / 2].excess_bit_count |
                                  views[ComponentCount - 1].excess_bit_count) == 0;
  }
  // Applies the colour map, and returns false if there is none.
  J2K_FN bool apply_color_map(Words<kColumnCount>* samples) const {
    if constexpr (ComponentCount == 3) {
      if (color_map == nullptr) return false;
      J2K_UNROLL
      for (u32 i = 0; i < kColumnCount; ++i)
        color_map->convert_pixel(samples[0].at[i], samples[1].at[i], samples[2].at[i]);
    }
    return ComponentCount == 3;
  }
  J2K_FN bool is_planar() const {
    return vector_stride == views[0].bytes && vector_stride == views[ComponentCount / 2].bytes &&
           vector_stride == views[ComponentCount - 1].bytes;
  }
  // Returns true for three one-byte components in one plane.
  J2K_FN bool is_packed() const {
    return ComponentCount == 3 && vector_stride >= 3 && views[0].data == views[ComponentCount / 2].data &&
           views[0].data == views[ComponentCount - 1].data &&
           (views[0].bytes | views[ComponentCount / 2].bytes | views[ComponentCount - 1].bytes) == 1;
  }
};

template <class Filter, u32 ComponentCount, u32 SampleStride>
class PixelReader {
 public:
  static constexpr u32 kColumnCount = get_lane_column_count(ComponentCount);
  using Line = LaneRow<typename Filter::Value, kColumnCount>;
  struct PrefetchedRow {
    Words<kColumnCount> words[ComponentCount];
  };

  PixelReader() = default;
  J2K_FN PixelReader(const ForwardDwtFrame& frame, const DwtLevelParams* levels, i32 x)
      : columns_(frame.picture, levels, x) {}

  J2K_FN void advance_lane() { columns_.advance_lane(); }

  // Issues the loads of row `y`. Their results are first used in `unpack_row`.
  J2K_FN void prefetch_row(i32 y, PrefetchedRow& prefetched) const {
    J2K_UNROLL
    for (u32 c = 0; c < ComponentCount; ++c) {
      const SampleView& view = columns_.views[c];
      const u8* row_data = columns_.get_row(c, y);
      u32* words = prefetched.words[c].at;
      if (dispatch_stride([&]<u32 Stride>() { load_words<Stride * kColumnCount / 4>(row_data, words); })) continue;
      J2K_UNROLL
      for (u32 i = 0; i < kColumnCount; ++i) {
        if ((columns_.column_mask >> i & 1) == 0) continue;
        const u8* address = row_data + view.offset + size_t{i} * view.sample_stride;
        words[i] = view.bytes == 1 ? load<u8>(address) : load<u8>(address) | load<u8>(address + 1) << 8;
      }
    }
  }

  J2K_FN void unpack_row(const PrefetchedRow& prefetched, Line* lines) const {
    Words<kColumnCount> samples[ComponentCount];
    J2K_UNROLL
    for (u32 c = 0; c < ComponentCount; ++c) {
      const SampleView& view = columns_.views[c];
      const u32* words = prefetched.words[c].at;
      const u32 bit_count = view.depth + view.excess_bit_count;
      // Each sample is clamped to `depth` bits, so that no input can overflow a subband.
      if constexpr (SampleStride == 2) {
        samples[c] = extract_u16<kColumnCount>(words, 8U * view.offset + view.shift, get_low_bits(~0U, bit_count),
                                               get_low_bits(~0U, view.depth));
      } else if (!dispatch_stride([&]<u32 Stride>() {
                   extract_samples<Stride>(words, 8U * view.offset + view.shift, bit_count, samples[c].at);
                 })) {
        extract_samples<4>(words, view.shift, bit_count, samples[c].at);
      }
      if (SampleStride == kDynamicStride && view.is_signed) {
        J2K_UNROLL
        for (u32& sample : samples[c].at) sample = view.from_signed(sample);
      } else if (SampleStride == kDynamicStride && view.excess_bit_count != 0) {
        J2K_UNROLL
        for (u32& sample : samples[c].at) sample = view.from_unsigned(sample);
      }
    }
    const bool has_color_map = SampleStride == kDynamicStride && columns_.apply_color_map(samples);
    J2K_VECTOR
    for (u32 i = 0; i < kColumnCount; ++i) {
      J2K_UNROLL
      for (u32 c = 0; c < ComponentCount; ++c)
        lines[c].at[i] = Filter::from_sample(samples[c].at[i], has_color_map ? kCinemaDepth : columns_.views[c].depth);
      if constexpr (ComponentCount == 3) Filter::apply_forward_mct(lines[0].at[i], lines[1].at[i], lines[2].at[i]);
    }
  }

 private:
  // Calls `action` with the sample stride as a template argument. Returns false if vector access is not possible.
  template <class Action>
  J2K_FN bool dispatch_stride(Action action) const {
    const u32 stride = SampleStride != kDynamicStride ? SampleStride : columns_.vector_stride;
    switch (stride) {
      case 1:
        action.template operator()<1>();
        return true;
      case 2:
        action.template operator()<2>();
        return true;
      case 3:
        action.template operator()<3>();
        return true;
      case 4:
        action.template operator()<4>();
        return true;
      default:
        return false;
    }
  }

  template <u32 Stride>
  J2K_FN static void extract_samples(const u32* words, u32 shift, u32 bit_count, u32* samples) {
    J2K_UNROLL
    for (u32 i = 0; i < kColumnCount; ++i) {
      const u32 word_index = i * Stride / 4;
      const u32 bit_offset = 8 * (i * Stride % 4);
      const u32 bits =
          Stride == 3
              ? shift_right(funnel_right(words[word_index], words[min(word_index + 1, kColumnCount - 1)], bit_offset),
                            shift)
              : shift_right(words[word_index], bit_offset + shift);
      samples[i] = bits & get_low_bits(~0U, bit_count);
    }
  }

  PixelColumns<ComponentCount> columns_;
};

// A `SampleStride` of 1 or 2 implies planar components, and 3 or 4 implies packed components.
template <class Filter, u32 ComponentCount, u32 SampleStride>
class PixelWriter {
 public:
  static constexpr u32 kColumnCount = get_lane_column_count(ComponentCount);
  using Line = LaneRow<typename Filter::Value, kColumnCount>;

  PixelWriter() = default;
  J2K_FN PixelWriter(const InverseDwtFrame& frame, const DwtLevelParams* levels, i32 x)
      : columns_(frame.picture, levels, x) {}

  J2K_FN void advance_lane() { columns_.advance_lane(); }

  J2K_FN void write_row(i32 y, Line* lines) const {
    if constexpr (ComponentCount == 3) {
      J2K_VECTOR
      for (u32 i = 0; i < kColumnCount; ++i) Filter::apply_inverse_mct(lines[0].at[i], lines[1].at[i], lines[2].at[i]);
    }
    if constexpr (SampleStride == 1 || SampleStride == 2) {
      J2K_UNROLL
      for (u32 c = 0; c < ComponentCount; ++c) {
        const SampleView& view = columns_.views[c];
        write_planar(columns_.get_row(c, y), Filter::template to_packed_samples<kColumnCount>(lines[c].at, view.depth),
                     view.shift, SampleStride);
      }
    } else {
      convert_and_write_row(y, lines);
    }
  }

 private:
  J2K_FN void convert_and_write_row(i32 y, const Line* lines) const {
    const bool has_color_map = SampleStride == kDynamicStride && columns_.color_map != nullptr;
    Words<kColumnCount> samples[ComponentCount];
    J2K_VECTOR
    for (u32 i = 0; i < kColumnCount; ++i) {
      J2K_UNROLL
      for (u32 c = 0; c < ComponentCount; ++c)
        samples[c].at[i] = Filter::to_sample(lines[c].at[i], has_color_map ? kCinemaDepth : columns_.views[c].depth);
    }
    if (has_color_map) columns_.apply_color_map(samples);
    if (SampleStride == kDynamicStride && !columns_.is_unconverted()) {
      J2K_UNROLL
      for (u32 c = 0; c < ComponentCount; ++c) {
        const SampleView& view = columns_.views[c];
        if (view.replication.added_bit_count != 0) {
          J2K_UNROLL
          for (u32& sample : samples[c].at) sample = view.replication.apply(sample, view.depth);
        }
        if (view.is_signed) {
          J2K_UNROLL
          for (u32& sample : samples[c].at) sample = view.to_stored(sample);
        }
      }
    }
    const u32 stride = SampleStride != kDynamicStride ? SampleStride : columns_.vector_stride;
    if (SampleStride != kDynamicStride ? SampleStride >= 3 : columns_.is_packed()) {
      if constexpr (ComponentCount == 3) write_packed(y, samples, stride);
    } else {
      write_components(y, samples, stride);
    }
  }

  J2K_FN void write_components(i32 y, const Words<kColumnCount>* samples, u32 stride) const {
    J2K_UNROLL
    for (u32 c = 0; c < ComponentCount; ++c) {
      if (columns_.is_planar()) {
        write_planar(columns_.get_row(c, y), narrow<kColumnCount>(samples[c].at), columns_.views[c].shift, stride);
      } else {
        J2K_UNROLL
        for (u32 i = 0; i < kColumnCount; ++i) {
          if ((columns_.column_mask >> i & 1) != 0)
            store_sample(columns_.views[c], columns_.get_row(c, y), i, samples[c].at[i]);
        }
      }
    }
  }

  J2K_FN static void write_planar(u8* row_data, Words<kColumnCount / 2> half_words, u32 shift, u32 stride) {
    u32* words = half_words.at;
    J2K_VECTOR
    for (u32& word : half_words.at) word <<= shift;
    if (stride == 2) {
      store_words<kColumnCount / 2>(row_data, words);
    } else {
      J2K_UNROLL
      for (size_t i = 0; i < kColumnCount / 4; ++i) words[i] = byte_permute(words[2 * i], words[2 * i + 1], 0x6420);
      store_words<kColumnCount / 4>(row_data, words);
    }
  }

  // Writes four pixels of three or four bytes each. The fourth byte is set to 0xFF.
  J2K_FN void write_packed(i32 y, const Words<kColumnCount>* samples, u32 stride) const {
    u32 padding_bits = ~0U;
    J2K_UNROLL
    for (const SampleView& view : columns_.views) padding_bits &= ~(0xFFU << 8 * view.offset);
    u32 pixels[kColumnCount];
    J2K_UNROLL
    for (u32 i = 0; i < kColumnCount; ++i) {
      pixels[i] = padding_bits;
      J2K_UNROLL
      for (u32 c = 0; c < 3; ++c) {
        pixels[i] += (samples[c].at[i] & 0xFF) * (1U << (8 * columns_.views[c].offset + columns_.views[c].shift));
      }
    }
    if (stride == 4) return store_words<4>(columns_.get_row(0, y), pixels);
    const u32 words[] = {byte_permute(pixels[0], pixels[1], 0x4210), byte_permute(pixels[1], pixels[2], 0x5421),
                         byte_permute(pixels[2], pixels[3], 0x6542)};
    store_words<3>(columns_.get_row(0, y), words);
  }

  PixelColumns<ComponentCount> columns_;
};

}  // namespace j2k
