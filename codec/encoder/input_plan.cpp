#include "codec/encoder/input_plan.h"

#include <algorithm>
#include <span>
#include <utility>

namespace j2k {
namespace {

bool has_rgb_of_one_depth(const PictureFormat& format) {
  return format.color == ColorModel::rgb && format.components.size() >= 3 &&
         std::ranges::all_of(std::span(format.components).first(3), [&](const ComponentFormat& c) {
           return c.depth == format.components[0].depth && c.sub_x == 1 && c.sub_y == 1;
         });
}

// A cinema master has its 12 bits at the top of 16, above zeros or repeated bits. Discarding those is exact.
void select_cinema_bits(PictureFormat& format) {
  for (ComponentFormat& component : format.components) {
    if (component.depth <= kCinemaDepth) continue;
    component.shift += component.depth - kCinemaDepth;
    component.depth = kCinemaDepth;
  }
}

}  // namespace

InputPlan::InputPlan(PictureFormat picture_format, EncoderSettings requested_settings)
    : format(std::move(picture_format)), settings(std::move(requested_settings)) {
  format.validate();
  PictureMetadata metadata = settings.metadata;
  if (settings.profile == Profile::dci && format.color == ColorModel::rgb && !settings.xyz_from) {
    metadata.model = ColorModel::xyz;
    metadata.range = ColorRange::full;
    select_cinema_bits(format);
  } else if (settings.xyz_from && format.color == ColorModel::rgb) {
    metadata.model = ColorModel::rgb;
    metadata.range = settings.xyz_from->limited_range ? ColorRange::limited : ColorRange::full;
  }
  const PictureDescription target = choose_coded_picture(format, settings);
  if (settings.metadata != PictureMetadata{}) settings.metadata = target.metadata;

  const bool is_scaled = settings.scaling.has_value();
  if (settings.xyz_from && !is_scaled && has_rgb_of_one_depth(format)) {
    xyz.emplace(*settings.xyz_from, format.components[0].depth, XyzTables::ConversionDirection::to_xyz);
    transform_format = format;
    transform_format.components.resize(3);
    return;
  }
  transform_format = target.format;
  if (is_scaled || target.format != format || settings.xyz_from) {
    conversion.emplace(
        PictureDescription{format, metadata}, target,
        ConversionOptions{.target_area = is_scaled ? std::optional(settings.scaling->area) : std::nullopt,
                          .source_colorimetry = settings.xyz_from});
  }
}

}  // namespace j2k
