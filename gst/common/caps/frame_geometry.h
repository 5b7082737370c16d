// Chooses the size and the pixel aspect ratio that an element scales to, from downstream's caps.
#pragma once

#include <gst/gst.h>

#include <optional>

#include "codec/api/picture_metadata.h"

namespace j2k {

struct PixelAspectRatio {
  int numerator = 1, denominator = 1;

  bool operator==(const PixelAspectRatio&) const = default;
};

struct PixelGeometry {
  FrameSize size;
  PixelAspectRatio pixel_aspect_ratio;

  bool operator==(const PixelGeometry&) const = default;
};

struct OutputGeometry : PixelGeometry {
  // Set if the picture is scaled: the part of each codestream, a frame or a field, between the black bars.
  std::optional<Region> scaled_area = std::nullopt;

  bool operator==(const OutputGeometry&) const = default;
};

// Returns `source` if `fields` accepts it, and otherwise the nearest size that keeps the display aspect ratio, with
// square pixels if `fields` allows them. Returns nullopt if `fields` accepts no valid size. `metadata` gives the scan
// and the unit; sizes are those of frames.
std::optional<OutputGeometry> choose_output_geometry(const PixelGeometry& source, const PictureMetadata& metadata,
                                                     const GstStructure* fields);

}  // namespace j2k
