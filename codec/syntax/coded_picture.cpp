// Chooses the least lossy form of a picture that a profile allows.
#include <algorithm>
#include <utility>

#include "codec/runtime/error.h"
#include "codec/syntax/profiles.h"

namespace j2k {
namespace {

// Returns whether each component is known to be colour or opacity.
bool has_known_components(const PictureFormat& format) {
  const size_t color_count = count_color_components(format.color);
  return format.color != ColorModel::unknown && format.components.size() >= color_count &&
         format.components.size() <= color_count + 1;
}

void convert_to_cinema(PictureDescription& picture) {
  picture.format.color = ColorModel::rgb;
  picture.format.components.assign(3, {.depth = kCinemaDepth});
  const PictureMetadata input = std::exchange(picture.metadata, kXyzMetadata);
  picture.metadata.scan = input.scan;
  picture.metadata.unit = input.unit;
}

// Chroma becomes 4:2:2 if that discards no sample, and is then co-sited, as broadcast equipment assumes.
void convert_to_video_profile(PictureDescription& picture, const ComponentLimits& limits) {
  std::vector<ComponentFormat>& components = picture.format.components;
  components.resize(std::min(components.size(), limits.max_count));
  const u8 depth = std::ranges::max(components, {}, &ComponentFormat::depth).depth;
  const bool is_422 = picture.format.color == ColorModel::yuv && components[1].sub_x > 1 && components[2].sub_x > 1;
  for (size_t c = 0; c < components.size(); ++c) {
    const ComponentFormat coded{.depth = std::clamp(depth, limits.min_depth, limits.max_depth),
                                .sub_x = static_cast<u8>(is_422 && (c == 1 || c == 2) ? 2 : 1)};
    if (coded.sub_x != components[c].sub_x || coded.sub_y != components[c].sub_y)
      picture.metadata.chroma_site = is_422 ? ChromaSite::left : ChromaSite::unspecified;
    components[c] = coded;
  }
}

// Gives each component a plane of its own.
void make_planar(PictureFormat& format) {
  format.packing = {};
  format.padding_component.reset();
  for (u16 plane_index = 0; ComponentFormat& c : format.components) {
    const u8 bytes = c.depth > 8 ? 2 : 1;
    c = {plane_index++, 0, bytes, bytes, c.depth, 0, c.sub_x, c.sub_y, c.is_signed};
  }
}

}  // namespace

PictureDescription choose_coded_picture(const PictureFormat& input, const EncoderSettings& settings) {
  PictureDescription coded{input, settings.metadata};
  const bool is_cinema = settings.xyz_from || settings.profile == Profile::dci;
  if (input.has_floats() && (is_cinema || settings.profile != Profile::none))
    throw Error(ErrorCode::invalid_argument, "the format has half floats, which no profile allows");
  if (!has_known_components(input)) {
    if (!settings.scaling && !settings.xyz_from) return coded;
    throw Error(ErrorCode::invalid_argument,
                "scaling and conversion to X'Y'Z' require gray, RGB or YCbCr, with or "
                "without alpha, but the format has ",
                input.components.size(), " components",
                input.color == ColorModel::unknown ? " and no colour model" : "");
  }
  const bool is_allowed = profile_accepts_format(settings, input) && !settings.xyz_from;
  if (is_cinema) convert_to_cinema(coded);
  if (is_allowed && !settings.scaling) return {input, coded.metadata};
  if (!is_allowed && !is_cinema) convert_to_video_profile(coded, get_component_limits(settings));
  if (settings.scaling) {
    coded.format.width = settings.scaling->size.width;
    coded.format.height = settings.scaling->size.height;
  }
  make_planar(coded.format);
  return coded;
}

}  // namespace j2k
