// The raw video caps of an image file.
#pragma once

#include <string>
#include <vector>

#include "gst/common/gst_ptr.h"
#include "image/image_header.h"

namespace j2k {

CapsPtr make_image_template_caps();

// Returns the colour fields of `overrides`, and the file's where those are unspecified. Throws Error, which names
// `path`, if caps cannot describe the result.
PictureMetadata resolve_image_metadata(const ImageHeader& header, const PictureMetadata& overrides,
                                       const std::string& path);

// Returns the fixed caps that hold the image without loss, the preferred first. They have no frame rate.
std::vector<CapsPtr> list_image_caps(const ImageHeader& header, const PictureMetadata& metadata, bool has_cuda_context);

// Returns the first of `candidates` that `peer_caps` accepts. CUDA memory must be listed explicitly. Throws
// NegotiationError if there is none.
GstCaps* choose_image_caps(const std::vector<CapsPtr>& candidates, const GstCaps* peer_caps);

}  // namespace j2k
