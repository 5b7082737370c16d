// Test pictures in GStreamer buffers, written and read without the plugin's format tables.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <vector>

#include "gst/common/gst_ptr.h"

namespace j2k::test {

using Bytes = std::vector<uint8_t>;
using Samples = std::vector<std::vector<int>>;  // Indexed by component, then in row-major order.

inline constexpr GstClockTime kFrameDuration = GST_SECOND / 25;
inline constexpr uint8_t kPoison = 0xA5;

// The default size is odd, to detect rounding errors in subsampled planes.
GstVideoInfo make_video_info(GstVideoFormat format = GST_VIDEO_FORMAT_I420, int width = 67, int height = 35);
CapsPtr make_video_caps(const GstVideoInfo& info);

// Returns `info` with unaligned strides and plane offsets.
GstVideoInfo make_padded_info(GstVideoInfo info);
void add_video_meta(GstBuffer* buffer, GstVideoInfo layout);

// Returns uniform noise over the full sample range, seeded with `frame_index`.
Samples make_noise(const GstVideoInfo& info, int frame_index);
void write_samples(GstBuffer* buffer, const GstVideoInfo& info, const Samples& samples);
Samples read_samples(GstBuffer* buffer, const GstVideoInfo& info);

// Returns a timestamped buffer that holds `make_noise(info, frame_index)`. Padding bytes are kPoison.
BufferPtr make_frame(const GstVideoInfo& info, int frame_index = 0);
void set_timestamps(GstBuffer* buffer, int frame_index);

Bytes copy_buffer_bytes(GstBuffer* buffer);
BufferPtr make_buffer(const Bytes& bytes);

}  // namespace j2k::test
