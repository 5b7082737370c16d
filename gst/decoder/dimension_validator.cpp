#include "gst/decoder/dimension_validator.h"

#include "codec/api/runtime.h"

namespace j2k {
namespace {

// A first frame of up to this many pixels, which is more than 8K, is not checked.
constexpr uint64_t kMaxUncheckedPixels = uint64_t{1} << 26;

}  // namespace

void DimensionValidator::validate_frame(const ImageInfo& image, std::span<const uint8_t> bytes,
                                        const DecoderSettings& settings) {
  const uint64_t pixel_count = uint64_t{image.width} * image.height;
  if (pixel_count <= max_pixel_count_) return;
  if (pixel_count > (max_pixel_count_ == 0 ? kMaxUncheckedPixels : 2 * max_pixel_count_) &&
      !is_consistent(bytes, settings.max_pixels)) {
    throw Error(ErrorCode::malformed, "SIZ declares ", image.width, "x", image.height,
                " (largest earlier frame: ", max_pixel_count_,
                " pixels), but the packet headers are inconsistent with that size");
  }
  max_pixel_count_ = pixel_count;
}

}  // namespace j2k
