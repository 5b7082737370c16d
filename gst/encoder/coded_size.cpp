#include "gst/encoder/coded_size.h"

#include "gst/common/error_reporting.h"

namespace j2k {

CapsPtr set_geometry_fields(CapsPtr caps, const PixelGeometry& geometry) {
  gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, static_cast<int>(geometry.size.width), "height", G_TYPE_INT,
                      static_cast<int>(geometry.size.height), "pixel-aspect-ratio", GST_TYPE_FRACTION,
                      geometry.pixel_aspect_ratio.numerator, geometry.pixel_aspect_ratio.denominator, nullptr);
  return caps;
}

CapsPtr limit_frame_size(const GstCaps* caps, FrameSize max_size) {
  CapsPtr result(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const CapsPtr entry(gst_caps_copy_nth(caps, i)), limit(gst_caps_copy_nth(caps, i));
    gst_caps_set_simple(limit.get(), "width", GST_TYPE_INT_RANGE, 1, static_cast<int>(max_size.width), "height",
                        GST_TYPE_INT_RANGE, 1, static_cast<int>(max_size.height), nullptr);
    gst_caps_append(result.get(), gst_caps_intersect(entry.get(), limit.get()));
  }
  return result;
}

OutputGeometry choose_coded_geometry(const PixelGeometry& input, const PictureMetadata& metadata,
                                     const GstCaps* acceptable, std::optional<FrameSize> max_size) {
  constexpr FrameSize kMaxCapsSize{G_MAXINT, G_MAXINT};
  if (gst_caps_can_intersect(acceptable, set_geometry_fields(CapsPtr(gst_caps_copy(acceptable)), input).get()))
    return {input};
  CapsPtr candidates = limit_frame_size(acceptable, max_size.value_or(kMaxCapsSize));
  // The Encoder's error states the maximum size.
  if (gst_caps_is_empty(candidates.get())) candidates = limit_frame_size(acceptable, kMaxCapsSize);
  if (gst_caps_is_empty(candidates.get())) return {input};
  const GstStructure* fields = gst_caps_get_structure(candidates.get(), 0);
  if (const auto geometry = choose_output_geometry(input, metadata, fields)) return *geometry;
  throw NegotiationError(concatenate(metadata.unit == PictureUnit::field
                                         ? "separate fields require an even frame height"
                                         : "the size and the pixel aspect ratio must be positive",
                                     ", but downstream requires ", StringPtr(gst_structure_to_string(fields)).get()));
}

}  // namespace j2k
