// The decoded video before any conversion, as the choice of the output needs it.
#pragma once

#include <gst/video/video.h>

#include <cstddef>

#include "codec/api/image_info.h"
#include "gst/common/caps/frame_geometry.h"
#include "gst/decoder/coded_frame.h"
#include "gst/decoder/decoder_properties.h"

namespace j2k {

struct SourceVideo {
  ImageInfo frame;           // For separate fields, its height is that of both.
  PictureMetadata labels;    // From resolve_stream_metadata.
  PictureMetadata metadata;  // `labels` with the defaults of fill_default_metadata.
  PixelAspectRatio pixel_aspect_ratio;
  bool may_convert_xyz = true;

  bool has_separate_fields() const { return metadata.unit == PictureUnit::field; }
  bool has_alpha() const { return frame.components.size() > count_color_components(metadata.model); }
};

// `header` is that of one codestream of `input`. `input_state` is null if upstream sends no caps. Throws Error for a
// colour model that raw video lacks.
SourceVideo describe_source_video(const ImageInfo& header, const CodedFrame& input, const DecoderStreamConfig& config,
                                  const GstVideoCodecState* input_state, bool is_in_mxf);

}  // namespace j2k
