#include "gst/rtp/rtp_caps.h"

#include <cmath>
#include <string>

#include "codec/api/runtime.h"
#include "container/rtp/media_type.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/metadata_caps.h"

namespace j2k {
namespace {

constexpr const char* kExactFrameRateField = "exactframerate";  // From SMPTE ST 2110.

PictureMetadata read_rtp_labels(const RtpStreamFormat& format, const GstCaps* rtp_caps) {
  const char* pixel = gst_structure_get_string(gst_caps_get_structure(rtp_caps, 0), "pixel");
  return format.color ? rtp::to_picture_metadata(*format.color) : rtp::parse_pixel_parameter(pixel ? pixel : "");
}

void set_string_field(GstCaps* caps, const char* name, const StringPtr& value) {
  if (value) gst_caps_set_simple(caps, name, G_TYPE_STRING, value.get(), nullptr);
}

CapsPtr make_picture_caps(ImageInfo image, PictureMetadata rtp_labels, uint32_t codestream_count) {
  if (image.color == ColorModel::gray) rtp_labels.model = ColorModel::gray;
  const PictureMetadata metadata = resolve_metadata(image.labels, {.overrides = {}, .container = rtp_labels});
  image.set_color_model(metadata.model);
  CapsPtr caps = image.color == ColorModel::unknown ? make_codestream_caps()
                                                    : make_codestream_caps(make_planar_format(image), std::nullopt);
  gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, static_cast<int>(image.width), "height", G_TYPE_INT,
                      static_cast<int>(image.height * codestream_count), nullptr);
  const GstVideoColorimetry colorimetry = to_gst_colorimetry(metadata);
  set_string_field(caps.get(), "colorimetry", StringPtr(gst_video_colorimetry_to_string(&colorimetry)));
  set_string_field(caps.get(), "chroma-site",
                   StringPtr(gst_video_chroma_site_to_string(to_gst_chroma_site(metadata.chroma_site))));
  caps.reset(gst_caps_truncate(caps.release()));
  set_hdr_fields(caps.get(), metadata);
  return caps;
}

}  // namespace

std::optional<ImageInfo> try_read_image_info(std::span<const uint8_t> codestream) try {
  return read_image_info(codestream);
} catch (const Error&) {
  return std::nullopt;  // RFC 9828 carries any part of JPEG 2000.
}

FrameRate read_frame_rate(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  for (const char* name : {"framerate", kExactFrameRateField, "a-framerate"}) {
    const GValue* value = gst_structure_get_value(fields, name);
    if (!value) continue;
    // In a pipeline description, the type of the value depends on its text.
    const StringPtr text(G_VALUE_HOLDS_STRING(value) ? g_value_dup_string(value) : gst_value_serialize(value));
    if (!text) continue;
    char* end = nullptr;
    const double dividend = g_ascii_strtod(text.get(), &end);
    const double rate = *end == '/' ? dividend / g_ascii_strtod(end + 1, nullptr) : dividend;
    if (std::isnan(rate) || rate < 1e-4 || rate > 1e6) continue;
    int numerator = 0, denominator = 1;
    gst_util_double_to_fraction(rate, &numerator, &denominator);
    return {static_cast<uint32_t>(numerator), static_cast<uint32_t>(denominator)};
  }
  return {};
}

CapsPtr make_rtp_template_caps() {
  return CapsPtr(gst_caps_new_simple("application/x-rtp", "media", G_TYPE_STRING, "video", "clock-rate", G_TYPE_INT,
                                     int{rtp::kClockRate}, "encoding-name", G_TYPE_STRING, kRtpEncodingName, nullptr));
}

StructurePtr make_rtp_fields(const RtpStreamFormat& format, FrameRate frame_rate) {
  rtp::MediaParameters parameters = rtp::make_media_parameters(format.image_type, format.image, format.color);
  if (frame_rate.numerator != 0) {
    parameters[kExactFrameRateField] = frame_rate.denominator == 1
                                           ? concatenate(frame_rate.numerator)
                                           : concatenate(frame_rate.numerator, "/", frame_rate.denominator);
  }
  StructurePtr fields(gst_structure_new_empty("application/x-rtp"));
  for (const auto& [name, value] : parameters)
    gst_structure_set(fields.get(), name.c_str(), G_TYPE_STRING, value.c_str(), nullptr);
  return fields;
}

CapsPtr make_depayloaded_caps(const RtpStreamFormat& format, const GstCaps* rtp_caps) {
  using enum rtp::ImageType;
  const int codestream_count = format.image_type == frame ? 1 : 2;
  CapsPtr caps = format.image ? make_picture_caps(*format.image, read_rtp_labels(format, rtp_caps), codestream_count)
                              : CapsPtr(gst_caps_truncate(make_codestream_caps().release()));
  const bool has_fields = format.image_type == top_field_1 || format.image_type == bottom_field_1;
  const FrameRate rate = read_frame_rate(rtp_caps);
  gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION, static_cast<int>(rate.numerator),
                      static_cast<int>(rate.denominator), "fields", G_TYPE_INT, codestream_count, "interlace-mode",
                      G_TYPE_STRING, has_fields ? "interleaved" : "progressive", nullptr);
  if (has_fields) {
    gst_caps_set_simple(caps.get(), "field-order", G_TYPE_STRING,
                        format.image_type == top_field_1 ? "top-field-first" : "bottom-field-first", nullptr);
  }
  if (format.image_type == segment_1) gst_caps_set_simple(caps.get(), kSegmentedField, G_TYPE_BOOLEAN, TRUE, nullptr);
  return caps;
}

}  // namespace j2k
