// The image properties from a codestream's main header, and the decoder settings that affect them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "codec/api/colorimetry.h"
#include "codec/api/picture.h"
#include "codec/api/picture_metadata.h"
#include "codec/api/size_limits.h"

namespace j2k {

// What the decoder converts an image to. The output format may then have any size, colour model and sampling.
struct OutputConversion {
  PictureMetadata source, target;  // See PictureDescription. The source describes the image.
  // The part of the output that shows the image; the rest is black. By default, all of it.
  std::optional<Region> area = std::nullopt;
  // How many more resolutions the decoder may discard if `area` does not need them: see count_discardable_levels.
  uint32_t max_discarded_level_count = 0;

  bool operator==(const OutputConversion&) const = default;
};

struct DecoderSettings {
  uint64_t max_pixels = kDefaultMaxPixels;  // Larger images are rejected before any allocation.
  uint32_t reduce = 0;                      // The resolutions to discard; each halves both dimensions.
  uint32_t max_layers = UINT32_MAX;
  std::optional<Region> region;  // In full-resolution pixels. It is clipped to the image, which it must overlap.
  // Outputs the codestream's components, ignoring a file's palette and channel order.
  bool raw_components = false;
  // Converts an image with `is_xyz` to RGB with this colorimetry, at the depth of the output format.
  std::optional<Colorimetry> xyz_to = std::nullopt;
  // The range of the colour samples, which determines how they are converted to a greater depth. If it is unspecified,
  // it is that of the image's labels, or else limited for YCbCr and full for the other models.
  ColorRange range = ColorRange::unspecified;
  // Omits the channels that a file declares to be neither colour nor opacity. It has no effect with `raw_components`.
  bool omit_extra_channels = false;
  // If set, it replaces `xyz_to` and `range`.
  std::optional<OutputConversion> conversion = std::nullopt;
  // Without it, an image with half floats is rejected, so that no caller takes them for integers.
  bool accepts_floats = false;

  bool operator==(const DecoderSettings&) const = default;
};

struct ComponentInfo {
  uint32_t width = 0, height = 0;
  uint8_t depth = 8;
  bool is_signed = false;
  uint8_t sub_x = 1, sub_y = 1;
  bool is_float = false;  // As in ComponentFormat.

  bool operator==(const ComponentInfo&) const = default;
};

enum class AlphaMode : uint8_t { none, straight, premultiplied };

struct ImageInfo {
  uint32_t width = 0, height = 0;
  // The model for a PictureFormat that holds the image, from its labels alone: gray, RGB (also for X'Y'Z'), YCbCr, or
  // unknown for any other.
  ColorModel color = ColorModel::unknown;
  std::vector<ComponentInfo> components;  // The colour channels in order, then opacity, then any others.
  AlphaMode alpha = AlphaMode::none;      // What the component after the colour channels is.
  bool has_part1_blocks = false;
  bool can_convert_xyz = false;  // The image has three 12-bit components under the colour transform.
  // The components are X'Y'Z', and `can_convert_xyz` holds. A caller that knows better than the labels may change it.
  bool is_xyz = false;
  ImageLabels labels = {};                // For resolve_metadata.
  std::vector<uint8_t> icc_profile = {};  // From a file's colr box, or empty. ROMM-RGB is given as a profile too.
  // The name of the file's colour space if it has no ColorModel, such as PhotoYCC. Otherwise empty. The text is static,
  // and ends with a null character.
  std::string_view other_color_space = {};
  uint32_t origin_x = 0, origin_y = 0;  // The position of the first pixel on the reference grid, after `reduce`.

  // Sets `color` and `is_xyz` from a model that `resolve_metadata` returned.
  void set_color_model(ColorModel model) {
    is_xyz = model == ColorModel::xyz && can_convert_xyz;
    color = model == ColorModel::xyz ? ColorModel::rgb : model <= ColorModel::yuv ? model : ColorModel::unknown;
  }

  bool operator==(const ImageInfo&) const = default;
};

// Parses the main header, in a few microseconds. Throws Error if the header is invalid or unsupported.
ImageInfo read_image_info(std::span<const uint8_t> bytes, const DecoderSettings& settings = {});

// Parses every header and packet header, without decoding. Returns whether they are consistent with each other and with
// the size of `bytes`.
bool is_consistent(std::span<const uint8_t> bytes, uint64_t max_pixels = kDefaultMaxPixels);

// Returns how many resolutions beyond `settings.reduce` every tile allows to discard, or 0 for an image with a palette.
uint32_t count_discardable_levels(std::span<const uint8_t> bytes, const DecoderSettings& settings = {});

// Returns a format with one plane of 16-bit words per component, which can represent any image. If the image origin is
// odd, a subsampled plane can be one row or column larger than its component, whose last row or column is then
// replicated.
PictureFormat make_planar_format(const ImageInfo& image);

}  // namespace j2k
