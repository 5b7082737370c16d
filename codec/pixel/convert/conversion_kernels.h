// Resamples components, and converts their colours, with one rounding at the end.
//
// Parallel:       one warp per chunk of a target row. It filters the source vertically, then horizontally.
// Shared memory:  the chunk of each component, and a span of vertically filtered source columns.
// Memory traffic: each target sample is written once. The source's rows are read once per tap, mostly from the cache.
// Variants:       double precision for deep RGB targets. At the gamut boundary a channel is a small difference of large
//                 terms, and the inverse EOTF is steep near 0.
#pragma once

#include "codec/pixel/convert/curve.h"
#include "codec/pixel/convert/row_resampler.h"
#include "codec/pixel/convert/row_writer.h"

namespace j2k {

template <class Real>
struct ConversionKernelBase : Kernel {
  static constexpr const char* kName = "convert";
  static constexpr u32 kWarpsPerBlock = 32 / sizeof(Real);  // Shared memory limits it.
  // The loads are short and dependent, so many warps must hide their latency.
  static constexpr u32 kMinBlocksPerSm = 4;

  struct Chunk {
    u32 row, first_column, column_count;
  };

  u32 width, row_count, chunks_per_row;

  // The warps of a thread block have adjacent rows, so they share source rows in the L1 cache. The row may be past the
  // last one.
  J2K_FN Chunk get_chunk(u32 work_item) const {
    const u32 block_index = work_item / kWarpsPerBlock;
    const u32 first_column = block_index % chunks_per_row * kChunkColumnCount;
    return {block_index / chunks_per_row * kWarpsPerBlock + work_item % kWarpsPerBlock, first_column,
            min(width - first_column, kChunkColumnCount)};
  }
};

// Converts one component.
struct ResampleKernel : ConversionKernelBase<float> {
  struct alignas(16) SharedStorage {
    float values[kChunkColumnCount], span[kSpanColumnCount];
  };

  RowResampler<float> input;
  RowWriter<float> output;

  J2K_FN void run(u32 work_item, u32 /*frame_index*/, SharedStorage& storage, const Tables& /*tables*/) const {
    const Chunk chunk = get_chunk(work_item);
    if (chunk.row >= row_count) return;
    input.read_chunk(chunk.row, chunk.first_column, chunk.column_count, storage.values, storage.span);
    output.write_chunk(chunk.row, chunk.first_column, chunk.column_count, storage.values);
  }
};

template <class Real>
struct PixelMatrix {
  Real at[3][3];

  J2K_FN void apply(Real* pixel) const {
    const Real first = pixel[0], second = pixel[1], third = pixel[2];
    J2K_UNROLL
    for (u32 c = 0; c < 3; ++c)
      pixel[c] = multiply_add(at[c][0], first, multiply_add(at[c][1], second, at[c][2] * third));
  }
};

// The device's copy of a ColorTransform.
template <class Real>
struct PixelTransform {
  PixelMatrix<Real> input_matrix, linear_matrix, output_matrix;
  Curve<Real> eotf, inverse_eotf;  // If they are null, only the input matrix applies.
};

// Converts the colour components together, all on the grid of the target's pixels.
template <class Real>
struct ColorKernel : ConversionKernelBase<Real> {
  struct alignas(16) SharedStorage {
    Real values[3][kChunkColumnCount], span[kSpanColumnCount];
  };

  RowResampler<Real> inputs[3];
  PixelTransform<Real> transform;
  RowWriter<Real> outputs[3];
  u32 output_count;
  bool has_padded_pixels;  // See write_padded_pixels.

  J2K_FN void run(u32 work_item, u32 /*frame_index*/, SharedStorage& storage, const Kernel::Tables& /*tables*/) const {
    const auto chunk = this->get_chunk(work_item);
    if (chunk.row >= this->row_count) return;
    J2K_ROLLED
    for (u32 c = 0; c < 3; ++c)
      inputs[c].read_chunk(chunk.row, chunk.first_column, chunk.column_count, storage.values[c], storage.span);
    transform.eotf.segments != nullptr ? transform_chunk<true>(chunk.column_count, storage)
                                       : transform_chunk<false>(chunk.column_count, storage);
    if (has_padded_pixels)
      return write_padded_pixels(outputs, chunk.row, chunk.first_column, chunk.column_count, storage.values);
    J2K_UNROLL
    for (u32 c = 0; c < 3; ++c) {
      if (c < output_count)
        outputs[c].write_chunk(chunk.row, chunk.first_column, chunk.column_count, storage.values[c]);
    }
  }

  template <bool HasCurves>
  J2K_FN void transform_chunk(u32 count, SharedStorage& storage) const {
    const PixelTransform<Real> local = transform;  // The host compiler then knows that no store changes it.
    for_each_strided_rolled(ceil_div(count, kQuadSize), [&](size_t quad_index) {
      ValueVector<Real> quads[3];
      J2K_UNROLL_ALWAYS
      for (u32 c = 0; c < 3; ++c) quads[c] = ValueVector<Real>::get(storage.values[c], quad_index);
      J2K_VECTOR
      for (u32 i = 0; i < kQuadSize; ++i) {
        Real pixel[] = {quads[0].at[i], quads[1].at[i], quads[2].at[i]};
        local.input_matrix.apply(pixel);
        if constexpr (HasCurves) {
          J2K_UNROLL
          for (Real& value : pixel) value = local.eotf.evaluate(value);
          local.linear_matrix.apply(pixel);
          J2K_UNROLL
          for (Real& value : pixel) value = local.inverse_eotf.evaluate(value);
          local.output_matrix.apply(pixel);
        }
        J2K_UNROLL
        for (u32 c = 0; c < 3; ++c) quads[c].at[i] = pixel[c];
      }
      J2K_UNROLL_ALWAYS
      for (u32 c = 0; c < 3; ++c) ValueVector<Real>::get(storage.values[c], quad_index) = quads[c];
    });
  }
};

}  // namespace j2k
