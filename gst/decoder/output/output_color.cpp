#include "gst/decoder/output/output_color.h"

#include <algorithm>
#include <vector>

#include "gst/common/caps/metadata_caps.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/caps/xyz_caps.h"

namespace j2k {
namespace {

uint16_t get_usual_matrix(const PictureMetadata& metadata) {
  if (metadata.model == ColorModel::rgb) return kMatrixIdentity;
  switch (to_gst_colorimetry(metadata).primaries) {
    case GST_VIDEO_COLOR_PRIMARIES_BT2020:
      return static_cast<uint16_t>(gst_video_color_matrix_to_iso(GST_VIDEO_COLOR_MATRIX_BT2020));
    case GST_VIDEO_COLOR_PRIMARIES_BT470M:
    case GST_VIDEO_COLOR_PRIMARIES_BT470BG:
    case GST_VIDEO_COLOR_PRIMARIES_SMPTE170M:
      return kMatrixBt601;
    default:
      return kMatrixBt709;
  }
}

// `stated` is the colorimetry of downstream's caps. Its unspecified fields follow the source.
PictureMetadata make_target_metadata(const PictureMetadata& source, ColorModel model, const PictureMetadata& stated) {
  PictureMetadata target = source;
  target.model = model;
  if (model == ColorModel::xyz) return apply_xyz_colors(target);
  if (source.model == ColorModel::xyz) {
    target.primaries = kPrimariesBt709;
    target.transfer = kTransferBt709;
  }
  if (stated.primaries != kUnspecifiedCode) target.primaries = stated.primaries;
  if (stated.transfer != kUnspecifiedCode) target.transfer = stated.transfer;
  if (model != source.model) {
    target.matrix = get_usual_matrix(target);
    // RGB holds gray unchanged, and is the only form of gray with alpha.
    if (source.model != ColorModel::gray || model != ColorModel::rgb)
      target.range = model == ColorModel::yuv ? ColorRange::limited : ColorRange::full;
  }
  if (stated.matrix != kUnspecifiedCode && model != ColorModel::rgb) target.matrix = stated.matrix;
  if (stated.range != ColorRange::unspecified) target.range = stated.range;
  // Full-range BT.601 is the YCbCr of JPEG, whose readers assume centred chroma.
  if (model == ColorModel::yuv && source.model != model && target.range == ColorRange::full &&
      to_gst_colorimetry(target).matrix == GST_VIDEO_COLOR_MATRIX_BT601) {
    target.chroma_site = ChromaSite::center;
  }
  return target;
}

ChromaSite parse_chroma_site(const std::string& name) {
  return to_chroma_site(gst_video_chroma_site_from_string(name.c_str()));
}

void choose_chroma_site(OutputColor& color, const SourceVideo& video, const GstStructure* fields) {
  const std::vector<std::string> names = list_field_strings(fields, "chroma-site");
  if (names.empty()) return;
  const auto match = std::ranges::find(names, color.source.chroma_site, parse_chroma_site);
  color.chroma_site_name = match != names.end() ? *match : names.front();
  const ChromaSite site = parse_chroma_site(color.chroma_site_name);
  if (color.target.model != ColorModel::yuv || site == ChromaSite::unspecified) return;
  color.target.chroma_site = site;
  // A mere default is no reason to resample the chroma.
  if (video.labels.chroma_site == ChromaSite::unspecified) color.source.chroma_site = site;
}

}  // namespace

std::optional<OutputColor> choose_output_color(const SourceVideo& video, ColorModel model, bool is_lossless,
                                               const GstStructure* fields, const std::string& colorimetry_name) {
  const bool is_stated = !colorimetry_name.empty();
  GstVideoColorimetry colorimetry{};
  if (is_stated && !gst_video_colorimetry_from_string(&colorimetry, colorimetry_name.c_str())) return std::nullopt;
  const PictureMetadata stated = to_metadata(colorimetry);
  // GStreamer would replace the whole colorimetry with its default.
  if (is_stated && model != ColorModel::rgb &&
      (stated.matrix == kMatrixIdentity || (model == ColorModel::yuv && stated.matrix == kUnspecifiedCode))) {
    return std::nullopt;
  }

  const bool is_xyz = video.metadata.model == ColorModel::xyz;
  if (is_xyz_colorimetry(colorimetry) || (is_xyz && !video.may_convert_xyz)) {
    if (model != ColorModel::rgb || (is_stated && !is_xyz_colorimetry(colorimetry))) return std::nullopt;
    model = ColorModel::xyz;
  } else if (is_xyz && model == ColorModel::rgb && is_lossless && !is_stated) {
    // An encoder requests X'Y'Z' explicitly only in the form that cinema uses.
    if (video.frame.can_convert_xyz ? accepts_xyz(fields) : allows_xyz(fields)) model = ColorModel::xyz;
  }
  OutputColor color{video.metadata, make_target_metadata(video.metadata, model, stated), colorimetry_name, {}};
  choose_chroma_site(color, video, fields);
  if (color.changes_color_space()) {
    color.target.mastering_display.reset();
    color.target.content_light_level.reset();
  }
  return color;
}

}  // namespace j2k
