// Writes one component of the output picture from a decoded component that does not match it sample for sample: with
// a palette lookup, upsampling by replication, or rounding to fewer bits. The DWT writes all other pictures directly.
//
// Parallel:       one warp per row.
// Memory traffic: 2 bytes read and one sample written per output sample, plus the palette lookup.
// Preconditions:  the source has aligned 16-bit samples. An empty source is valid, and reads as mid-range.
#pragma once

#include "codec/pixel/sample_view.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

struct RemapKernel : Kernel {
  static constexpr const char* kName = "remap";

  struct Axis {
    u32 source_count;
    u32 output_subsampling, source_subsampling;
    u32 source_start;  // The grid coordinate of the source's first sample.

    J2K_FN u32 get_source_index(u32 index) const {
      return min((max(index * output_subsampling, source_start) - source_start) / source_subsampling, source_count - 1);
    }
  };

  SampleView source, target;
  Axis x, y;
  u32 width;
  const u16* palette;
  u32 palette_size;  // It is 0 without a palette.
  u32 discarded_bit_count;

  J2K_FN void run(u32 row, u32 /*frame_index*/, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const bool is_source_empty = x.source_count == 0 || y.source_count == 0;
    for_each_strided(width, [&](u32 column) {
      u32 sample = is_source_empty ? 1U << (source.depth - 1)
                                   : load<u16>(source.data + i64{y.get_source_index(row)} * source.pitch +
                                               size_t{2} * x.get_source_index(column));
      if (palette_size != 0) sample = load<u16>(palette + min(sample, palette_size - 1));
      sample = min((sample + (1U << discarded_bit_count) / 2) >> discarded_bit_count, (1U << target.depth) - 1);
      if (target.replication.added_bit_count != 0) sample = target.replication.apply(sample, target.depth);
      store_sample(target, target.data + i64{row} * target.pitch, column, target.to_stored(sample));
    });
  }
};

}  // namespace j2k
