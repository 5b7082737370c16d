#include "gst/common/caps/frame_geometry.h"

#include <algorithm>
#include <cmath>

#include "codec/api/conversion.h"
#include "gst/common/gst_ptr.h"

namespace j2k {
namespace {

constexpr const char* kPixelAspectRatioField = "pixel-aspect-ratio";

// Returns the value of `field` that is nearest to `preferred`, or 0 if it has no integer value.
int find_nearest_dimension(const GstStructure* fields, const char* field, int preferred) {
  if (!gst_structure_has_field(fields, field)) return preferred;
  const StructurePtr fixed(gst_structure_copy(fields));
  gst_structure_fixate_field_nearest_int(fixed.get(), field, preferred);
  gst_structure_fixate_field(fixed.get(), field);  // The previous call does not fixate a list of ranges.
  int value = 0;
  gst_structure_get_int(fixed.get(), field, &value);
  return value;
}

PixelAspectRatio find_nearest_pixel_aspect_ratio(const GstStructure* fields, PixelAspectRatio preferred) {
  if (!gst_structure_has_field(fields, kPixelAspectRatioField)) return preferred;
  const StructurePtr fixed(gst_structure_copy(fields));
  gst_structure_fixate_field_nearest_fraction(fixed.get(), kPixelAspectRatioField, preferred.numerator,
                                              preferred.denominator);
  PixelAspectRatio ratio{0, 1};
  gst_structure_get_fraction(fixed.get(), kPixelAspectRatioField, &ratio.numerator, &ratio.denominator);
  return ratio;
}

int round_dimension(double dimension, int multiple) {
  return static_cast<int>(std::clamp(std::round(dimension / multiple), 1.0, static_cast<double>(G_MAXINT / multiple))) *
         multiple;
}

// A ratio of 0 is unknown.
double to_double(PixelAspectRatio ratio) {
  return ratio.numerator > 0 ? static_cast<double>(ratio.numerator) / ratio.denominator : 1;
}

}  // namespace

std::optional<OutputGeometry> choose_output_geometry(const PixelGeometry& source, const PictureMetadata& metadata,
                                                     const GstStructure* fields) {
  const auto source_width = static_cast<int>(source.size.width), source_height = static_cast<int>(source.size.height);
  int height = find_nearest_dimension(fields, "height", source_height);
  if (height == source_height && find_nearest_dimension(fields, "width", source_width) == source_width &&
      find_nearest_pixel_aspect_ratio(fields, source.pixel_aspect_ratio) == source.pixel_aspect_ratio) {
    return OutputGeometry{source};
  }

  const PixelAspectRatio pixel_aspect_ratio = find_nearest_pixel_aspect_ratio(fields, {});
  if (pixel_aspect_ratio.numerator <= 0) return std::nullopt;
  const double stretch = to_double(source.pixel_aspect_ratio) / to_double(pixel_aspect_ratio);
  const double width_per_row = stretch * source_width / source_height;
  const int codestream_count = metadata.unit == PictureUnit::field ? 2 : 1;
  // A derived dimension has whole 4:2:0 chroma samples, in each field. Its rounding is too small to need black bars.
  const int derived_width = round_dimension(height * width_per_row, 2);
  const int width = find_nearest_dimension(fields, "width", derived_width);
  bool fills_frame = width == derived_width;
  if (!fills_frame || height % codestream_count != 0) {
    const int derived_height = round_dimension(width / width_per_row, metadata.scan > Scan::progressive ? 4 : 2);
    height = find_nearest_dimension(fields, "height", derived_height);
    fills_frame = height == derived_height;
  }
  if (width <= 0 || height <= 0 || height % codestream_count != 0) return std::nullopt;
  const FrameSize size{static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
  Region area = fills_frame ? Region{0, 0, size.width, size.height} : fit_picture(source.size, stretch, size);
  const bool is_scaled = size != source.size || area.x != 0 || area.y != 0;
  area.y /= codestream_count;
  area.height = size.height / codestream_count - 2 * area.y;
  return OutputGeometry{{size, pixel_aspect_ratio}, is_scaled ? std::optional(area) : std::nullopt};
}

}  // namespace j2k
