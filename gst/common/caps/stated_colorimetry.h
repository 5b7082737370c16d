// GstVideoInfo discards the whole colorimetry of YCbCr without a matrix, which would make HDR pass as BT.709.
#pragma once

#include <gst/video/video.h>

#include <optional>

namespace j2k {

// `info` is that of `caps`. Returns the discarded colorimetry, with defaults for its unknown fields, or nullopt if none
// was discarded.
inline std::optional<GstVideoColorimetry> recover_stated_colorimetry(const GstVideoInfo& info, const GstCaps* caps) {
  const char* text = gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry");
  GstVideoColorimetry stated{};
  if (!GST_VIDEO_INFO_IS_YUV(&info) || !text || !gst_video_colorimetry_from_string(&stated, text) ||
      stated.matrix != GST_VIDEO_COLOR_MATRIX_UNKNOWN) {
    return std::nullopt;
  }
  GstVideoColorimetry colorimetry = info.colorimetry;
  if (stated.range != GST_VIDEO_COLOR_RANGE_UNKNOWN) colorimetry.range = stated.range;
  if (stated.transfer != GST_VIDEO_TRANSFER_UNKNOWN) colorimetry.transfer = stated.transfer;
  if (stated.primaries != GST_VIDEO_COLOR_PRIMARIES_UNKNOWN) colorimetry.primaries = stated.primaries;
  if (stated.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020) colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_BT2020;
  return colorimetry;
}

}  // namespace j2k
