// Converts between an MXF timecode track and GstVideoTimeCode.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <string>

#include "codec/api/encoder_settings.h"
#include "container/mxf/track.h"

namespace j2k {

// Adds nothing at a frame rate for which GStreamer has no timecode.
void add_timecode_meta(GstBuffer* buffer, const mxf::Timecode& start, FrameRate frame_rate, u64 frame_index);

// Returns `timecode` at `frame_rate`, which may differ from its own rate, or nullopt if it is not valid at that rate.
std::optional<mxf::Timecode> to_mxf_timecode(const GstVideoTimeCode& timecode, FrameRate frame_rate);

// Throws Error unless `text` is a valid timecode at `frame_rate`.
mxf::Timecode parse_timecode(const std::string& text, FrameRate frame_rate);

}  // namespace j2k
