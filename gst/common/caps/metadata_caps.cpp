#include "gst/common/caps/metadata_caps.h"

#include <algorithm>
#include <utility>

#include "codec/api/runtime.h"
#include "gst/common/gst_ptr.h"

namespace j2k {
namespace {

constexpr std::pair<GstVideoTransferFunction, uint16_t> kNonIsoTransfers[] = {
    {GST_VIDEO_TRANSFER_GAMMA18, kTransferGamma18},
    {GST_VIDEO_TRANSFER_GAMMA20, kTransferGamma20},
    {GST_VIDEO_TRANSFER_ADOBERGB, kTransferAdobeRgb}};
constexpr std::pair<GstVideoColorPrimaries, uint16_t> kNonIsoPrimaries[] = {
    {GST_VIDEO_COLOR_PRIMARIES_ADOBERGB, kPrimariesAdobeRgb}};
constexpr std::pair<GstVideoColorRange, ColorRange> kRanges[] = {{GST_VIDEO_COLOR_RANGE_16_235, ColorRange::limited},
                                                                 {GST_VIDEO_COLOR_RANGE_0_255, ColorRange::full}};
constexpr std::pair<GstVideoChromaSite, ChromaSite> kChromaSites[] = {
    {GST_VIDEO_CHROMA_SITE_JPEG, ChromaSite::center},
    {GST_VIDEO_CHROMA_SITE_MPEG2, ChromaSite::left},
    {GST_VIDEO_CHROMA_SITE_V_COSITED, ChromaSite::top},
    {GST_VIDEO_CHROMA_SITE_COSITED, ChromaSite::top_left},
    {GST_VIDEO_CHROMA_SITE_DV, ChromaSite::alternate}};

template <class Gst, class Codec, size_t N>
Codec to_codec_value(const std::pair<Gst, Codec> (&table)[N], Gst value, Codec fallback = {}) {
  const auto entry = std::ranges::find(table, value, &std::pair<Gst, Codec>::first);
  return entry != std::end(table) ? entry->second : fallback;
}

template <class Gst, class Codec, size_t N>
Gst to_gst_value(const std::pair<Gst, Codec> (&table)[N], Codec value, Gst fallback = {}) {
  const auto entry = std::ranges::find(table, value, &std::pair<Gst, Codec>::second);
  return entry != std::end(table) ? entry->first : fallback;
}

Scan read_caps_scan(const GstStructure* fields) {
  const char* mode_name = gst_structure_get_string(fields, "interlace-mode");
  if (mode_name == nullptr) return Scan::unspecified;
  const GstVideoInterlaceMode mode = gst_video_interlace_mode_from_string(mode_name);
  if (mode == GST_VIDEO_INTERLACE_MODE_PROGRESSIVE) return Scan::progressive;
  if (mode == GST_VIDEO_INTERLACE_MODE_MIXED) return Scan::mixed;
  const char* order_name = gst_structure_get_string(fields, "field-order");
  return to_interlaced_scan(order_name ? gst_video_field_order_from_string(order_name) : GST_VIDEO_FIELD_ORDER_UNKNOWN);
}

}  // namespace

PictureMetadata to_metadata(const GstVideoColorimetry& colorimetry) {
  return {.primaries = to_codec_value(kNonIsoPrimaries, colorimetry.primaries,
                                      static_cast<uint16_t>(gst_video_color_primaries_to_iso(colorimetry.primaries))),
          .transfer = to_codec_value(kNonIsoTransfers, colorimetry.transfer,
                                     static_cast<uint16_t>(gst_video_transfer_function_to_iso(colorimetry.transfer))),
          .matrix = static_cast<uint16_t>(gst_video_color_matrix_to_iso(colorimetry.matrix)),
          .range = to_codec_value(kRanges, colorimetry.range)};
}

GstVideoColorimetry to_gst_colorimetry(const PictureMetadata& metadata) {
  return {to_gst_value(kRanges, metadata.range), gst_video_color_matrix_from_iso(metadata.matrix),
          to_gst_value(kNonIsoTransfers, metadata.transfer, gst_video_transfer_function_from_iso(metadata.transfer)),
          to_gst_value(kNonIsoPrimaries, metadata.primaries, gst_video_color_primaries_from_iso(metadata.primaries))};
}

ChromaSite to_chroma_site(GstVideoChromaSite site) { return to_codec_value(kChromaSites, site); }

GstVideoChromaSite to_gst_chroma_site(ChromaSite site) { return to_gst_value(kChromaSites, site); }

Scan to_interlaced_scan(GstVideoFieldOrder order) {
  if (order == GST_VIDEO_FIELD_ORDER_UNKNOWN) return Scan::interlaced;
  return order == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST ? Scan::top_field_first : Scan::bottom_field_first;
}

GstVideoFieldOrder to_gst_field_order(Scan scan) {
  return scan == Scan::top_field_first      ? GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST
         : scan == Scan::bottom_field_first ? GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST
                                            : GST_VIDEO_FIELD_ORDER_UNKNOWN;
}

GstVideoInterlaceMode to_gst_interlace_mode(Scan scan) {
  if (scan == Scan::unspecified || scan == Scan::progressive) return GST_VIDEO_INTERLACE_MODE_PROGRESSIVE;
  return scan == Scan::mixed ? GST_VIDEO_INTERLACE_MODE_MIXED : GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
}

PictureMetadata read_caps_metadata(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  GstVideoColorimetry colorimetry{};
  if (const char* name = gst_structure_get_string(fields, "colorimetry"))
    gst_video_colorimetry_from_string(&colorimetry, name);
  PictureMetadata metadata = to_metadata(colorimetry);
  // The colorimetry field has no name for this gamma.
  if (double gamma = 0; gst_structure_get_double(fields, "gamma", &gamma) && gamma == 2.6)
    metadata.transfer = kTransferGamma26;
  if (const char* name = gst_structure_get_string(fields, "chroma-site")) {
    metadata.chroma_site = to_chroma_site(gst_video_chroma_site_from_string(name));
  }
  metadata.scan = read_caps_scan(fields);
  if (GstVideoMasteringDisplayInfo info; gst_video_mastering_display_info_from_caps(&info, caps)) {
    const auto& [red, green, blue] = info.display_primaries;
    metadata.mastering_display = {
        {red.x, red.y, green.x, green.y, blue.x, blue.y, info.white_point.x, info.white_point.y},
        info.max_display_mastering_luminance,
        info.min_display_mastering_luminance};
  }
  if (GstVideoContentLightLevel level; gst_video_content_light_level_from_caps(&level, caps)) {
    metadata.content_light_level = {level.max_content_light_level, level.max_frame_average_light_level};
  }
  return metadata;
}

void set_metadata_fields(GstCaps* caps, const PictureMetadata& metadata) {
  const auto set_text = [caps](const char* field, const char* text) {
    if (text) gst_caps_set_simple(caps, field, G_TYPE_STRING, text, nullptr);
  };
  const GstVideoColorimetry colorimetry = to_gst_colorimetry(metadata);
  set_text("colorimetry", StringPtr(gst_video_colorimetry_to_string(&colorimetry)).get());
  if (metadata.transfer == kTransferGamma26) gst_caps_set_simple(caps, "gamma", G_TYPE_DOUBLE, 2.6, nullptr);
  set_text("chroma-site", StringPtr(gst_video_chroma_site_to_string(to_gst_chroma_site(metadata.chroma_site))).get());
  if (metadata.scan != Scan::unspecified)
    set_text("interlace-mode", gst_video_interlace_mode_to_string(to_gst_interlace_mode(metadata.scan)));
  if (const GstVideoFieldOrder order = to_gst_field_order(metadata.scan); order != GST_VIDEO_FIELD_ORDER_UNKNOWN)
    set_text("field-order", gst_video_field_order_to_string(order));
  if (const bool has_fields = metadata.unit == PictureUnit::field; has_fields || metadata.scan > Scan::progressive)
    gst_caps_set_simple(caps, "fields", G_TYPE_INT, has_fields ? 2 : 1, nullptr);
  set_hdr_fields(caps, metadata);
}

void set_hdr_fields(GstCaps* caps, const PictureMetadata& metadata) {
  if (const auto& display = metadata.mastering_display) {
    const auto& c = display->chromaticities;
    const GstVideoMasteringDisplayInfo info{
        {{c[0], c[1]}, {c[2], c[3]}, {c[4], c[5]}}, {c[6], c[7]}, display->max_luminance, display->min_luminance, {}};
    gst_video_mastering_display_info_add_to_caps(&info, caps);
  }
  if (const auto& level = metadata.content_light_level) {
    const GstVideoContentLightLevel info{level->max_content, level->max_frame_average, {}};
    gst_video_content_light_level_add_to_caps(&info, caps);
  }
}

PictureMetadata parse_colorimetry_property(const std::string& text) {
  if (text.empty()) return {};
  if (text == "xyz") return kXyzMetadata;
  if (text == "dci-p3") return {ColorModel::rgb, kPrimariesDciP3, kTransferGamma26, kMatrixIdentity, ColorRange::full};
  GstVideoColorimetry colorimetry{};
  const bool is_parsed = gst_video_colorimetry_from_string(&colorimetry, text.c_str());
  const PictureMetadata metadata = to_metadata(colorimetry);
  if (!is_parsed || metadata == PictureMetadata{}) {
    throw Error(ErrorCode::invalid_argument, "input-colorimetry is \"", text,
                "\"; expected a GStreamer colorimetry such as bt709 or 1:1:7:1, dci-p3, or xyz");
  }
  return metadata;
}

}  // namespace j2k
