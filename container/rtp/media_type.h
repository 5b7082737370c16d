// The parameters of the media type video/jpeg2000-scl, and the colour fields of the payload header.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "codec/api/image_info.h"
#include "container/rtp/payload_header.h"

namespace j2k::rtp {

// Returns nullopt if the header cannot describe the components, or if `metadata` has no H.273 code.
std::optional<ColorFields> to_color_fields(const ImageInfo& image, const PictureMetadata& metadata);

// The model is RGB or YCbCr, by the matrix.
PictureMetadata to_picture_metadata(const ColorFields& color);

using MediaParameters = std::map<std::string, std::string>;

// Returns `signal`, and of `width`, `height`, `sample` and `pixel` those that can describe the codestreams.
MediaParameters make_media_parameters(ImageType image_type, const std::optional<ImageInfo>& image,
                                      const std::optional<ColorFields>& color);

// Returns what a value of `pixel` says about the colours. RGB may have either range.
PictureMetadata parse_pixel_parameter(std::string_view value);

}  // namespace j2k::rtp
