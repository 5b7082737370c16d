// The configuration that all frames of a decoder share.
#pragma once

#include <optional>
#include <vector>

#include "codec/api/image_info.h"
#include "codec/pixel/convert/conversion_plan.h"
#include "codec/pixel/xyz_tables.h"

namespace j2k {

// How a component's samples are converted to a greater depth.
enum class DepthScaling : u8 {
  shift,              // Limited range: the added bits are zero.
  full_range,         // The maximum maps to the maximum.
  full_range_chroma,  // The maximum maps to the maximum, and the middle of the range to the middle.
};

struct DecoderConfig {
  // Throws Error if the format cannot represent the image.
  DecoderConfig(ImageInfo image, PictureFormat format, const DecoderSettings& settings);

  const PictureFormat& get_output_format() const { return conversion ? conversion->target_format : format; }

  // With a conversion, these three describe its source, which may have fewer resolutions than the caller's image.
  ImageInfo image;
  PictureFormat format;
  DecoderSettings settings;
  std::optional<ConversionPlan> conversion;  // Set unless the inverse wavelet and the channel mapping give the output.
  std::optional<XyzTables> xyz;              // Set if the inverse wavelet converts X'Y'Z' to RGB.
  std::vector<DepthScaling> depth_scalings;  // By component of the image.
};

// Returns the index of the image component for component `index` of the format. Gray is replicated to R, G and B.
size_t get_source_component(size_t index, const ImageInfo& image, const PictureFormat& format);

}  // namespace j2k
