// The encoders that the quality sweep compares.
#pragma once

#include <gst/video/video.h>

#include <functional>
#include <string>
#include <vector>

#include "codec/api/encoder_settings.h"
#include "tests/support/image.h"

namespace j2k::bench {

struct Generation {
  test::Image decoded;
  size_t bytes;
  u32 whole_encoding_count = 0;  // How often rate control encoded all blocks. It is 0 for the reference encoders.
};

// Encodes one generation within a size limit, and decodes it.
using GenerationCoder = std::function<Generation(const test::Image&)>;

struct QualityCodec {
  std::string name;
  GstVideoFormat video_format;
  EncoderSettings settings;
  GenerationCoder (*make_coder)(const PictureFormat& format, const EncoderSettings& settings, u64 max_bytes);
  std::string reference_name = {};  // The codec that this one is compared with, if any.
};

// A reference precedes the codecs that are compared with it.
std::vector<QualityCodec> make_quality_codecs();

}  // namespace j2k::bench
