// What a job needs to know about an input before it builds its pipeline, from the first decoded frame and samples.
#pragma once

#include <gst/audio/audio.h>
#include <gst/video/video.h>

#include <map>
#include <string>
#include <vector>

#include "tools/cudaj2k/common/input.h"

namespace j2k::tool {

struct PictureInfo {
  GstVideoInfo video{};  // Before any rotation.
  GstVideoOrientationMethod orientation = GST_VIDEO_ORIENTATION_IDENTITY;
  GstClockTimeDiff start_time = 0;  // The running time of the first frame.
  GstClockTime duration = 0;        // An estimate, or 0 if it is unknown.
  StreamCounts streams;
  // The values in `video` that the decoder's caps lack, as string fields.
  std::map<std::string, std::string> missing_caps_fields;

  bool is_hdr() const;
  bool is_interlaced() const { return GST_VIDEO_INFO_IS_INTERLACED(&video); }
  // Returns the size of the upright picture in square pixels.
  FrameSize get_display_size() const;
};

// Throws Error if the input has no picture.
PictureInfo probe_picture(Input input);

// Returns the input's frame rate or, if that is variable, a constant one that keeps every frame. It reads the first
// timestamps, and all of them unless those follow a common rate.
FrameRate probe_frame_rate(const Input& input, const PictureInfo& picture);

struct SoundInfo {
  std::vector<GstAudioInfo> tracks;
  GstClockTimeDiff start_time = 0;  // The running time of the first track's first sample.
  bool has_picture = false;
};

// Throws Error if a track has no decoder.
SoundInfo probe_sound(const Input& input);

}  // namespace j2k::tool
