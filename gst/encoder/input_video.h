// The encoder's input caps, and what they say about the samples.
#pragma once

#include <gst/video/video.h>

#include "codec/api/colorimetry.h"
#include "codec/api/picture_metadata.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

struct InputVideo {
  GstVideoInfo info{};
  CapsPtr caps;
};

// sYCC, the YCbCr of JPEG and JP2 files.
inline constexpr GstVideoColorimetry kSyccColorimetry = {GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_BT601,
                                                         GST_VIDEO_TRANSFER_SRGB, GST_VIDEO_COLOR_PRIMARIES_BT709};

// Takes each field from `overrides`, or else from the caps, or else from the format's default. The unit is a frame.
PictureMetadata resolve_input_metadata(const InputVideo& input, const PictureMetadata& overrides);

}  // namespace j2k
