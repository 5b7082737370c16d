// Derives the output image from the container, the coding parameters and the decoder settings.
#pragma once

#include "codec/api/image_info.h"
#include "codec/layout/layout.h"
#include "codec/syntax/codestream.h"
#include "codec/syntax/file_format/boxes.h"

namespace j2k {

// Returns the area and resolution to decode. Throws Error if `settings` select no pixels.
DecodeWindow compute_decode_window(const CodingParameters& parameters, const DecoderSettings& settings);

struct OutputDescription {
  // Calls `container.resolve_channels`. Throws Error if the header exceeds a limit of TableSizes.
  OutputDescription(Jp2Container& container, const Codestream& codestream, const DecoderSettings& settings);

  ImageInfo image;
  std::vector<Channel> channels;  // The source of each entry of `image.components`.
};

}  // namespace j2k
