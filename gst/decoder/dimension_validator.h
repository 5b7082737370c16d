// Rejects corrupt SIZ dimensions before they cause gigabytes of allocations and seconds of decoding.
#pragma once

#include <cstdint>
#include <span>

#include "codec/api/image_info.h"

namespace j2k {

class DimensionValidator {
 public:
  // Must be called for every frame. Throws Error if the image is far larger than the stream's earlier images and the
  // packet headers are inconsistent with its size.
  void validate_frame(const ImageInfo& image, std::span<const uint8_t> bytes, const DecoderSettings& settings);

 private:
  uint64_t max_pixel_count_ = 0;
};

}  // namespace j2k
