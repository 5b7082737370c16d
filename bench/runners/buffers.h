// Zero-copy conversion between the benchmark's frames and codestreams and GstBuffer.
#pragma once

#include <gst/gst.h>

#include <memory>

#include "bench/runners/runner.h"
#include "codec/api/encoder.h"

namespace j2k::bench {

using BufferRef = std::shared_ptr<GstBuffer>;

// Takes ownership of one reference to `buffer`.
inline BufferRef adopt_buffer(GstBuffer* buffer) { return {buffer, gst_buffer_unref}; }

// Sets the CUDA context of the benchmark's frames on `element`.
void share_cuda_context(GstElement* element);

// Returns whether an element's raw input or output is in CUDA memory for `job`.
bool uses_cuda_memory(const Job& job);

// The caller owns the caps.
GstCaps* make_raw_caps(const Job& job, int frame_rate);

// The wrapped memory must outlive the buffer.
BufferRef wrap_in_buffer(const Frame& frame, const Job& job);
BufferRef wrap_in_buffer(const EncodedFrame& codestream);

// `buffer` stays mapped for the lifetime of the returned object.
Frame map_frame(const BufferRef& buffer, const Job& job, GstMapFlags access = GST_MAP_READ);
EncodedFrame map_codestream(const BufferRef& buffer);

// Blocks until the device has finished writing `buffer`.
void wait_for_device(GstBuffer* buffer);

}  // namespace j2k::bench
