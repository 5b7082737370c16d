#include "lib/image.h"

#include <utility>

#include "codec/api/conversion.h"
#include "codec/api/decoder.h"

namespace j2k::lib {
namespace {

// Whether the labels are those of the enumerated colour spaces of JP2.
bool is_srgb_family(const PictureMetadata& labels) {
  return labels.range == ColorRange::full &&
         (labels.model == ColorModel::gray ||
          (labels.primaries == kPrimariesBt709 && labels.transfer == kTransferSrgb));
}

}  // namespace

Image::Image(std::span<const uint8_t> bytes, const DecoderOptions& options)
    : cudaj2k_image{},
      options_(options),
      info_(read_image_info(bytes, options.settings)),
      discardable_level_count_(count_discardable_levels(bytes, options.settings)),
      metadata_(resolve_metadata(info_.labels, {options.overrides, {}})),
      c_metadata_(to_c_metadata(metadata_)) {
  info_.set_color_model(metadata_.model);
  const PictureFormat planar = make_planar_format(info_);
  for (const ComponentFormat& component : planar.components) {
    const ComponentInfo& component_info = info_.components[components_.size()];
    components_.push_back({component.plane_index,
                           component.depth,
                           component_info.is_signed,
                           component.sub_x,
                           component.sub_y,
                           component.word_bytes,
                           component.shift,
                           component.offset,
                           component.sample_stride,
                           component.is_float,
                           {}});
    sizes_.push_back({component_info.width, component_info.height});
  }
  format_.struct_size = sizeof format_;
  format_.width = info_.width;
  format_.height = info_.height;
  format_.components = components_.data();
  format_.component_count = components_.size();
  format_.color = metadata_.model <= ColorModel::xyz ? c_metadata_.color : uint32_t{CUDAJ2K_COLOR_UNKNOWN};
  format = &format_;
  sizes = sizes_.data();
  has_part1_blocks = info_.has_part1_blocks;
  color_from_file = info_.labels.boxes.model == info_.color && is_srgb_family(info_.labels.boxes);
  metadata = &c_metadata_;
  if (!info_.icc_profile.empty()) icc_profile = info_.icc_profile.data();
  icc_profile_size = info_.icc_profile.size();
  if (!info_.other_color_space.empty())
    other_color_space = info_.other_color_space.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
  static_assert(std::to_underlying(AlphaMode::premultiplied) == CUDAJ2K_ALPHA_PREMULTIPLIED);
  alpha = std::to_underlying(info_.alpha);
}

DecoderSettings Image::make_decoder_settings(const Format& output) const {
  const ColorModel model = metadata_.model;
  const bool keeps_model = model == ColorModel::unknown || output.model == ColorModel::unknown || model == output.model;
  const bool expands_to_rgb = output.model == ColorModel::rgb && (model == ColorModel::gray || info_.is_xyz);
  DecoderSettings settings = options_.settings;
  // This needs no knowledge of what the components mean, so it serves any number of them.
  if ((keeps_model || expands_to_rgb) && !options_.output_metadata && !options_.picture_area &&
      !check_output_format(info_, output.layout)) {
    settings.xyz_to = output.rgb_colorimetry;
    settings.range = metadata_.range;
    return settings;
  }
  PictureMetadata source = metadata_;
  PictureMetadata target = apply_format_model(options_.output_metadata.value_or(PictureMetadata{}), output);
  if (source.model == ColorModel::unknown) source.model = target.model;
  if (target.model == ColorModel::unknown) target.model = source.model;
  const bool is_srgb = output.rgb_colorimetry && output.rgb_colorimetry->gamma == Colorimetry::kSrgbCurve;
  if (model == ColorModel::xyz && is_srgb && target.transfer == kUnspecifiedCode) target.transfer = kTransferSrgb;
  const Region fitted_area = fit_picture({info_.width, info_.height}, 1, {output.layout.width, output.layout.height});
  settings.conversion = {source, target, options_.picture_area.value_or(fitted_area), discardable_level_count_};
  return settings;
}

}  // namespace j2k::lib
