// Resolves what a stream's samples mean, from the decoder's properties, the frame's labels and the input caps.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "codec/api/image_info.h"
#include "gst/decoder/field_pairer.h"

namespace j2k {

// What is known about a frame from outside its bytes.
struct FrameOrigin {
  const GstCaps* caps = nullptr;  // Null if upstream sends no caps.
  bool is_in_mxf = false;         // The frame was found between MXF packets, with no demuxer.
  std::optional<FieldPair> fields;
};

// The result's model is gray, RGB, YCbCr or X'Y'Z', and its range and unit are specified. For a pair of fields, its
// scan is one of the two field orders. Throws Error for a colour model that raw video lacks.
PictureMetadata resolve_stream_metadata(const ImageInfo& image, PictureMetadata overrides, const FrameOrigin& origin);

// Fills the colorimetry and the chroma site of a resolved `metadata` with GStreamer's defaults at `full_height`, the
// height before any reduction. Gray defaults to the primaries and the transfer function of sRGB.
PictureMetadata fill_default_metadata(PictureMetadata metadata, uint32_t full_height);

}  // namespace j2k
