// The matrices and transfer functions that convert a pixel from one colour space to another.
#pragma once

#include <optional>

#include "codec/api/conversion.h"
#include "codec/pixel/color_matrix.h"
#include "codec/runtime/int_math.h"

namespace j2k {

// The metadata of a conversion's two sides, with the defaults that PictureDescription lists.
struct ColorEndpoints {
  // Throws Error unless both models are gray, RGB, YCbCr or X'Y'Z'.
  ColorEndpoints(const PictureMetadata& source_metadata, const PictureMetadata& target_metadata);

  PictureMetadata source, target;
  std::optional<Colorimetry> source_colorimetry;  // It replaces the source's primaries and transfer function.
};

// Returns the description's metadata, with the format's model if it has none.
PictureMetadata get_metadata_with_model(const PictureDescription& description);

// Gray is luma without chroma. Colours outside the target's gamut are clipped, and the white point is not adapted.
struct ColorTransform {
  // Throws Error if the conversion is impossible.
  explicit ColorTransform(const ColorEndpoints& endpoints);

  // The part that operates on linear light.
  struct LinearStage {
    double source_gamma = 1, target_gamma = 1;  // As in Colorimetry.
    ColorMatrix linear_matrix{}, output_matrix{};
  };

  // Returns the source component that each target component equals, or 3 for one that is 0. Returns nullopt if any
  // target component depends on several.
  std::optional<std::array<u32, 3>> find_component_sources() const;

  ColorMatrix input_matrix{};  // To R'G'B', or to the target's components if there is no linear stage.
  std::optional<LinearStage> linear_stage;
};

}  // namespace j2k
