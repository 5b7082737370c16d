#include "codec/layout/output_description.h"

#include <algorithm>

#include "codec/layout/table_sizes.h"
#include "codec/syntax/codestream.h"

namespace j2k {
namespace {

ColorModel get_coded_model(const std::vector<ComponentInfo>& components, bool mct) {
  if (components.size() < 3) return ColorModel::gray;
  if (mct) return ColorModel::rgb;
  const auto is_subsampled = [&](size_t c) {
    return components[c].sub_x > components[0].sub_x || components[c].sub_y > components[0].sub_y;
  };
  return is_subsampled(1) && is_subsampled(2) ? ColorModel::yuv : ColorModel::unknown;
}

PictureMetadata get_profile_metadata(u16 rsiz, bool can_be_xyz) {
  constexpr u16 kFirstCinemaProfile = 3, kLastCinemaProfile = 7;
  if (rsiz >= kFirstCinemaProfile && rsiz <= kLastCinemaProfile && can_be_xyz) return kXyzMetadata;
  if (!RsizFields(rsiz).main_level) return {};
  return {.primaries = kPrimariesBt709, .transfer = kTransferBt709};
}

const ComponentStyle& find_component_with_min_levels(const TileStyle& style) {
  return *std::ranges::min_element(style.components, {}, &ComponentStyle::count_reducible_levels);
}

}  // namespace

DecodeWindow compute_decode_window(const CodingParameters& parameters, const DecoderSettings& settings) {
  const Rect& image = parameters.siz.area;
  DecodeWindow window{image, settings.reduce};
  check_reduce(settings.reduce, find_component_with_min_levels(parameters.styles.main));
  if (const auto& region = settings.region) {
    const auto make_interval = [](i64 origin, i64 start, i64 size) {
      return Interval{origin + start, origin + start + size};
    };
    window.area = image.intersect(
        {make_interval(image.x.lo, region->x, region->width), make_interval(image.y.lo, region->y, region->height)});
  }
  if (window.get_component_area({}).empty()) {
    const Region region =
        settings.region.value_or(Region{0, 0, static_cast<u32>(image.x.size()), static_cast<u32>(image.y.size())});
    throw Error(ErrorCode::invalid_argument, "the region of ", region.width, "x", region.height, " at ", region.x, ",",
                region.y, " with reduce=", settings.reduce, " selects no pixels of the ", image.x.size(), "x",
                image.y.size(), " image");
  }
  return window;
}

OutputDescription::OutputDescription(Jp2Container& container, const Codestream& codestream,
                                     const DecoderSettings& settings) {
  const CodingParameters& parameters = codestream.parameters;
  const DecodeWindow window = compute_decode_window(parameters, settings);
  TableSizes(parameters, window.area, settings.max_pixels).check_against_packet_bytes(codestream.max_packet_bytes);
  const ColorModel declared_model =
      codestream.metadata.model != ColorModel::unknown ? codestream.metadata.model : container.color.metadata.model;
  ChannelList list =
      settings.raw_components
          ? make_default_channel_list(make_identity_channels(parameters.siz.components.size()), declared_model)
          : container.resolve_channels(parameters.siz, declared_model);
  channels = std::move(list.channels);
  if (settings.omit_extra_channels && !settings.raw_components) channels.resize(channels.size() - list.extra_count);
  image.alpha = list.alpha;
  const Rect output_area = window.get_component_area({});
  image.width = output_area.x.size();
  image.height = output_area.y.size();
  image.origin_x = output_area.x.lo;
  image.origin_y = output_area.y.lo;
  for (const Channel& channel : channels) {
    const ComponentParameters& c = parameters.siz.components[channel.component_index];
    if (c.is_float && !settings.accepts_floats) {
      throw Error(ErrorCode::unsupported, "component ", channel.component_index,
                  " has half-float samples (NLT type 3), which only libcudaj2k decodes, with its option half_floats");
    }
    const Rect area = window.get_component_area(c);
    ComponentInfo& info = image.components.emplace_back(
        ComponentInfo{static_cast<u32>(area.x.size()), static_cast<u32>(area.y.size()), c.depth, c.is_signed, c.sub_x,
                      c.sub_y, c.is_float && !channel.palette_column});
    if (channel.palette_column) {
      info.depth = container.palette[*channel.palette_column].depth;
      info.is_signed = container.palette[*channel.palette_column].is_signed;
    }
  }
  const TileStyle& style = parameters.styles.main;
  const auto is_cinema_component = [](const ComponentParameters& c) { return c == ComponentParameters{kCinemaDepth}; };
  // The X'Y'Z' conversion follows the inverse colour transform, which the cinema profiles always use.
  image.can_convert_xyz = style.mct && parameters.styles.overrides.empty() && container.palette.empty() &&
                          channels.size() == 3 && parameters.siz.components.size() == 3 &&
                          std::ranges::is_sorted(channels, {}, &Channel::component_index) &&
                          std::ranges::all_of(parameters.siz.components, is_cinema_component);
  image.labels = {get_coded_model(image.components, style.mct), codestream.metadata, container.color.metadata,
                  get_profile_metadata(codestream.profile_rsiz, image.can_convert_xyz)};
  image.icc_profile.assign(container.color.icc_profile.begin(), container.color.icc_profile.end());
  if (container.color.metadata.model == ColorModel::unknown)
    image.other_color_space = container.color.other_color_space;
  // The colour transform implies RGB only in the absence of a label.
  if (!image.other_color_space.empty() && image.labels.coded_model == ColorModel::rgb)
    image.labels.coded_model = ColorModel::unknown;
  image.set_color_model(resolve_metadata(image.labels).model);
  image.has_part1_blocks = std::ranges::any_of(style.components, [](const ComponentStyle& c) {
    return (c.block_style & (BlockStyle::kHt | BlockStyle::kMixed)) != BlockStyle::kHt;
  });
}

ImageInfo read_image_info(std::span<const uint8_t> bytes, const DecoderSettings& settings) {
  Jp2Container container(bytes);
  return OutputDescription(container, read_main_header(container.codestream, settings.max_pixels), settings).image;
}

uint32_t count_discardable_levels(std::span<const uint8_t> bytes, const DecoderSettings& settings) {
  const Jp2Container container(bytes);
  if (!container.palette.empty()) return 0;
  const PerTile<TileStyle> styles = read_codestream(container.codestream, settings.max_pixels).parameters.styles;
  u32 level_count = find_component_with_min_levels(styles.main).count_reducible_levels();
  for (const auto& [tile_index, style] : styles.overrides)
    level_count = std::min(level_count, find_component_with_min_levels(style).count_reducible_levels());
  return level_count - std::min(level_count, settings.reduce);
}

PictureFormat make_planar_format(const ImageInfo& image) {
  PictureFormat format{image.width, image.height, image.color, {}, {}};
  for (const ComponentInfo& c : image.components) {
    format.components.push_back(
        {static_cast<u16>(format.components.size()), 0, 2, 2, c.depth, 0, c.sub_x, c.sub_y, c.is_float, c.is_float});
  }
  return format;
}

}  // namespace j2k
