#include "codec/pixel/decoder_config.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "codec/api/decoder.h"
#include "codec/layout/layout.h"

namespace j2k {
namespace {

size_t count_color_channels(const ImageInfo& image, ColorModel labelled_model) {
  if (image.components.size() < 3 || labelled_model == ColorModel::gray) return 1;
  return labelled_model == ColorModel::cmyk || labelled_model == ColorModel::ycck ? 4 : 3;
}

std::vector<DepthScaling> choose_depth_scalings(const ImageInfo& image, const PictureFormat& format, ColorRange range) {
  const PictureMetadata labels = resolve_metadata(image.labels);
  // The format's model comes first, since the caller may know more than the labels.
  const bool is_ycbcr = format.color == ColorModel::unknown
                            ? labels.model == ColorModel::yuv || labels.model == ColorModel::ycck
                            : format.color == ColorModel::yuv;
  if (range == ColorRange::unspecified) range = labels.range;
  const bool is_limited = range == ColorRange::unspecified ? is_ycbcr : range == ColorRange::limited;
  std::vector scalings(image.components.size(), DepthScaling::full_range);
  for (size_t c = 0; c < std::min(count_color_channels(image, labels.model), scalings.size()); ++c) {
    if (is_limited) {
      scalings[c] = DepthScaling::shift;
    } else if (is_ycbcr && (c == 1 || c == 2)) {
      scalings[c] = DepthScaling::full_range_chroma;
    }
  }
  return scalings;
}

// Returns whether the inverse wavelet and the channel mapping give the converted samples, with `xyz_to` for X'Y'Z'.
// They only replicate chroma, and shift full-range samples to fewer bits.
bool is_fused_conversion(const ImageInfo& image, const PictureFormat& format, const ColorEndpoints& colors,
                         const Region& area) {
  const PictureMetadata &source = colors.source, &target = colors.target;
  if (area != Region{0, 0, image.width, image.height} || check_output_format(image, format)) return false;
  const bool is_rgb_from_xyz = source.model == ColorModel::xyz && target.model == ColorModel::rgb;
  const bool is_rgb_from_gray = source.model == ColorModel::gray && target.model == ColorModel::rgb;
  if (is_rgb_from_xyz ? !image.is_xyz
                      : (source.model != target.model && !is_rgb_from_gray) || source.range != target.range ||
                            !ColorTransform(colors).find_component_sources()) {
    return false;
  }
  for (size_t c = 0; c < format.components.size(); ++c) {
    const ComponentInfo& decoded = image.components[get_source_component(c, image, format)];
    const ComponentFormat& output = format.components[c];
    const bool is_subsampled = decoded.sub_x != 1 || decoded.sub_y != 1;
    const bool has_valid_depth = is_rgb_from_xyz ? output.depth == format.components[0].depth
                                                 : output.depth >= decoded.depth || source.range == ColorRange::limited;
    if (decoded.sub_x != output.sub_x || decoded.sub_y != output.sub_y || !has_valid_depth ||
        (is_subsampled && source.chroma_site != target.chroma_site)) {
      return false;
    }
  }
  return true;
}

// Discarding a resolution of an interlaced frame would mix its fields.
u32 choose_discarded_level_count(const ImageInfo& image, const OutputConversion& conversion, const Region& area) {
  if (has_interlaced_frames(conversion.source)) return 0;
  const u32 ratio = std::min(image.width / std::max(area.width, 1U), image.height / std::max(area.height, 1U));
  return std::min<u32>(std::bit_width(std::max(ratio, 1U)) - 1, conversion.max_discarded_level_count);
}

void discard_levels(ImageInfo& image, u32 level_count) {
  const Rect area{{image.origin_x, i64{image.origin_x} + image.width},
                  {image.origin_y, i64{image.origin_y} + image.height}};
  const auto set_size = [&](auto& item, u8 sub_x, u8 sub_y) {
    const Rect reduced = DecodeWindow{area, level_count}.get_component_area({.sub_x = sub_x, .sub_y = sub_y});
    item.width = reduced.x.size();
    item.height = reduced.y.size();
  };
  set_size(image, 1, 1);
  for (ComponentInfo& component : image.components) set_size(component, component.sub_x, component.sub_y);
}

// Replaces `config.settings.conversion` by the settings of a fused conversion, or by a plan and its source.
void resolve_conversion(DecoderConfig& config) {
  const OutputConversion request = *std::exchange(config.settings.conversion, std::nullopt);
  ImageInfo& image = config.image;
  const PictureDescription target{config.format, request.target};
  const PictureMetadata source = get_metadata_with_model({make_planar_format(image), request.source});
  const ColorEndpoints colors(source, get_metadata_with_model(target));
  const Region area = request.area.value_or(Region{0, 0, target.format.width, target.format.height});
  config.settings.range = colors.source.range;
  config.settings.xyz_to.reset();
  if (is_fused_conversion(image, target.format, colors, area)) {
    if (colors.source.model == ColorModel::xyz && colors.target.model == ColorModel::rgb)
      config.settings.xyz_to = to_colorimetry(colors.target);
    return;
  }
  const SourceWindow window{{image.origin_x, image.origin_y, image.width, image.height},
                            choose_discarded_level_count(image, request, area)};
  config.settings.reduce += window.discarded_level_count;
  discard_levels(image, window.discarded_level_count);
  config.format = make_planar_format(image);
  config.conversion.emplace(PictureDescription{config.format, source}, target,
                            ConversionOptions{.target_area = area, .source_window = window});
}

}  // namespace

size_t get_source_component(size_t index, const ImageInfo& image, const PictureFormat& format) {
  return format.components.size() == image.components.size() ? index : std::max<size_t>(index, 2) - 2;
}

std::optional<Error> check_output_format(const ImageInfo& image, const PictureFormat& format) {
  const size_t component_count = image.components.size();
  const bool replicates_gray =
      component_count >= 1 && component_count <= 2 && format.components.size() == component_count + 2;
  if (format.width != image.width || format.height != image.height ||
      (format.components.size() != component_count && !replicates_gray)) {
    return Error(ErrorCode::invalid_argument, "the image is ", image.width, "x", image.height, " with ",
                 component_count, " components, but the output format is ", format.width, "x", format.height, " with ",
                 format.components.size());
  }
  for (size_t c = 0; c < format.components.size(); ++c) {
    const ComponentInfo& source = image.components[get_source_component(c, image, format)];
    const ComponentFormat& output = format.components[c];
    if (source.is_float != output.is_float) {
      return Error(ErrorCode::invalid_argument, "component ", c, " has is_float=", +source.is_float,
                   " in the image, but ", +output.is_float, " in the output format");
    }
    if (source.sub_x % output.sub_x != 0 || source.sub_y % output.sub_y != 0) {
      return Error(ErrorCode::invalid_argument, "component ", c, " is subsampled by ", +source.sub_x, "x",
                   +source.sub_y, " in the image, which is not a multiple of the output format's ", +output.sub_x, "x",
                   +output.sub_y);
    }
  }
  return std::nullopt;
}

DecoderConfig::DecoderConfig(ImageInfo image, PictureFormat format, const DecoderSettings& settings)
    : image(std::move(image)), format(std::move(format)), settings(settings) {
  this->format.validate();
  const u64 sample_limit = get_max_sample_count(std::min(settings.max_pixels, kMaxPixels));
  if (const u64 sample_count = this->format.get_sample_count(); sample_count > sample_limit) {
    throw Error({ErrorCode::over_limit, ErrorScope::stream}, "the output format has ", sample_count,
                " samples, more than the ", sample_limit, " that max-pixels allows");
  }
  if (settings.conversion) resolve_conversion(*this);
  if (std::optional<Error> error = check_output_format(this->image, this->format)) throw std::move(*error);
  depth_scalings = choose_depth_scalings(this->image, this->format, this->settings.range);
  if (!this->image.is_xyz || !this->settings.xyz_to) return;
  const u32 depth = this->format.components[0].depth;
  for (const ComponentFormat& component : this->format.components) {
    if (component.depth == depth) continue;
    throw Error(ErrorCode::invalid_argument,
                "the conversion from X'Y'Z' requires RGB components of one depth, but got ", depth, " and ",
                +component.depth, " bits");
  }
  xyz.emplace(*this->settings.xyz_to, depth, XyzTables::ConversionDirection::to_rgb);
}

}  // namespace j2k
