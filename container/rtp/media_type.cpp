#include "container/rtp/media_type.h"

#include <algorithm>

namespace j2k::rtp {
namespace {

struct PixelFormat {
  std::string_view name;
  u8 chroma_sub_x, chroma_sub_y;
  ColorFields color;
};

constexpr PixelFormat kPixelFormats[] = {
    {"rgb444sdr", 1, 1, {1, 1, 0}},   {"rgb444wcg", 1, 1, {9, 1, 0}},   {"rgb444pq", 1, 1, {9, 16, 0}},
    {"rgb444hlg", 1, 1, {9, 18, 0}},  {"ycbcr420sdr", 2, 2, {1, 1, 1}}, {"ycbcr422sdr", 2, 1, {1, 1, 1}},
    {"ycbcr422wcg", 2, 1, {9, 1, 9}}, {"ycbcr422pq", 2, 1, {9, 16, 9}}, {"ycbcr422hlg", 2, 1, {9, 18, 9}}};

const PixelFormat* find_pixel_format(const ImageInfo& image, ColorFields color) {
  constexpr u8 kBt709TransferAliases[] = {6, 14, 15};  // H.273 gives the same curve for BT.601 and BT.2020.
  if (image.components.size() != 3) return nullptr;
  if (std::ranges::count(kBt709TransferAliases, color.transfer) != 0) color.transfer = kTransferBt709;
  if (color.matrix == kMatrixIdentity) color.is_full_range = false;
  const auto* format = std::ranges::find_if(kPixelFormats, [&](const PixelFormat& candidate) {
    const auto has_subsampling = [&](const ComponentInfo& component) {
      return component.sub_x == candidate.chroma_sub_x && component.sub_y == candidate.chroma_sub_y;
    };
    return candidate.color == color && has_subsampling(image.components[1]) && has_subsampling(image.components[2]);
  });
  return format != std::end(kPixelFormats) ? format : nullptr;
}

const char* get_signal_name(ImageType type) {
  constexpr const char* kNames[] = {"prog", "tff", "bff", "psf"};
  return kNames[(static_cast<size_t>(type) + 1) / 2];
}

}  // namespace

std::optional<ColorFields> to_color_fields(const ImageInfo& image, const PictureMetadata& metadata) {
  const bool is_rgb = metadata.model == ColorModel::rgb || metadata.model == ColorModel::xyz;
  const bool has_model = is_rgb || metadata.model == ColorModel::yuv || metadata.model == ColorModel::gray;
  const auto to_code = [](u16 code) { return static_cast<u8>(code <= UINT8_MAX ? code : kUnspecifiedCode); };
  const ColorFields color{to_code(metadata.primaries), to_code(metadata.transfer),
                          to_code(is_rgb ? kMatrixIdentity : metadata.matrix),
                          metadata.range == ColorRange::unspecified ? metadata.model != ColorModel::yuv
                                                                    : metadata.range == ColorRange::full};
  const bool has_code =
      color.primaries != kUnspecifiedCode || color.transfer != kUnspecifiedCode || color.matrix != kUnspecifiedCode;
  return has_model && has_code && image.components.size() <= 4 ? std::optional(color) : std::nullopt;
}

PictureMetadata to_picture_metadata(const ColorFields& color) {
  return {color.matrix == kMatrixIdentity ? ColorModel::rgb : ColorModel::yuv, color.primaries, color.transfer,
          color.matrix, color.is_full_range ? ColorRange::full : ColorRange::limited};
}

MediaParameters make_media_parameters(ImageType image_type, const std::optional<ImageInfo>& image,
                                      const std::optional<ColorFields>& color) {
  MediaParameters parameters{{"signal", get_signal_name(image_type)}};
  if (!image) return parameters;
  parameters["width"] = std::to_string(image->width);
  parameters["height"] = std::to_string(image->height);
  for (const u8 depth : {8, 10, 12, 16}) {
    const auto has_depth = [&](const ComponentInfo& c) { return c.depth == depth && !c.is_signed; };
    if (std::ranges::all_of(image->components, has_depth)) parameters["sample"] = std::to_string(depth);
  }
  if (const PixelFormat* format = color ? find_pixel_format(*image, *color) : nullptr)
    parameters["pixel"] = format->name;
  return parameters;
}

PictureMetadata parse_pixel_parameter(std::string_view value) {
  const auto* format = std::ranges::find(kPixelFormats, value, &PixelFormat::name);
  if (format == std::end(kPixelFormats)) return {};
  PictureMetadata metadata = to_picture_metadata(format->color);
  if (metadata.model == ColorModel::rgb) metadata.range = ColorRange::unspecified;
  return metadata;
}

}  // namespace j2k::rtp
