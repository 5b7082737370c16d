// Reads the main headers of a stream's frames, which seldom differ in more than their quantisation and lengths.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "codec/api/image_info.h"

namespace j2k {

class ImageInfoCache {
 public:
  // Like j2k::read_image_info, but it may leave an invalid QCD, QCC, TLM or PLM segment for the decoder to report. The
  // result is valid until the next call.
  const ImageInfo& read_image_info(std::span<const uint8_t> bytes, const DecoderSettings& settings);

 private:
  ImageInfo image_;
  // `image_` is the result for these segments and settings, and for at least this many bytes after the main header.
  std::vector<uint8_t> segments_;
  DecoderSettings settings_;
  size_t min_body_bytes_ = 0;
  std::vector<uint8_t> new_segments_;
};

}  // namespace j2k
