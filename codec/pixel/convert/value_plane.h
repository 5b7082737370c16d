// How the conversion kernels address a component in device memory, and its values in shared memory.
//
// A value is a sample on a scale where black, neutral chroma and full opacity are 0, and the nominal range is 1.
#pragma once

#include "codec/pixel/convert/chunk.h"
#include "codec/pixel/sample_view.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

// Adjacent values, which one instruction loads from shared memory or stores there.
template <class Real, u32 Count = kQuadSize>
struct alignas(Count * sizeof(float)) ValueVector : RegisterArray<Real, Count> {
  // `index` counts vectors, and `values` must be aligned.
  J2K_FN static ValueVector& get(Real* values, size_t index) { return reinterpret_cast<ValueVector*>(values)[index]; }
  J2K_FN static ValueVector get(const Real* values, size_t index) {
    return reinterpret_cast<const ValueVector*>(values)[index];
  }
};

// Identifies unsigned samples that each have a word to themselves and fill it if it is a byte, in a plane whose quads
// are aligned.
constexpr u32 get_vector_layout(u32 word_bytes, u32 sample_stride) { return word_bytes << 8 | sample_stride; }

// The rows of a component, or those of one field.
struct ValuePlane {
  SampleView view;    // If `view.bytes` is 4, the plane holds values as floats.
  i64 pitch;          // It replaces `view.pitch`, which cannot hold twice the largest pitch.
  i32 zero_sample;    // The sample whose value is 0.
  u32 vector_layout;  // From get_vector_layout, or 0.

  // The result does not include `view.offset`.
  J2K_FN u8* get_pixel_address(u32 column, u32 row) const {
    return view.data + row * pitch + size_t{column} * view.sample_stride;
  }
};

}  // namespace j2k
