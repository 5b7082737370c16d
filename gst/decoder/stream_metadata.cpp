#include "gst/decoder/stream_metadata.h"

#include <string_view>

#include "codec/api/runtime.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/caps/xyz_caps.h"

namespace j2k {
namespace {

bool has_field_order(Scan scan) { return to_gst_field_order(scan) != GST_VIDEO_FIELD_ORDER_UNKNOWN; }

PictureMetadata read_container_labels(const FrameOrigin& origin) {
  if (!origin.caps) return {};
  PictureMetadata labels = read_caps_metadata(origin.caps);
  labels.model = get_caps_color_model(origin.caps);
  const GstStructure* fields = gst_caps_get_structure(origin.caps, 0);
  if (!origin.fields) {
    // Alternate fields that are not paired are output as progressive frames.
    if (g_strcmp0(gst_structure_get_string(fields, "interlace-mode"), "alternate") == 0)
      labels.scan = Scan::progressive;
  } else if (const char* order = gst_structure_get_string(fields, "field-order")) {
    // The caps may have no interlace mode.
    labels.scan = to_interlaced_scan(gst_video_field_order_from_string(order));
  }
  return labels;
}

// Containers and parsers often name the wrong model, so theirs counts only if no other source has one. Otherwise the
// matrix alone shows whether their colorimetry fits. No matrix shows that for gray, which the caps must therefore name.
ColorModel choose_container_model(ColorModel named, const ImageInfo& image, const PictureMetadata& overrides) {
  if (image.color == ColorModel::gray) return named == ColorModel::gray ? named : ColorModel::rgb;
  if (image.color != ColorModel::unknown || overrides.model != ColorModel::unknown) return ColorModel::unknown;
  return named == ColorModel::yuv ? named : ColorModel::rgb;
}

// The `colorspace` property has no value for X'Y'Z', which counts as RGB there. Only other primaries contradict it.
ColorModel choose_override_model(const ImageInfo& image, const PictureMetadata& overrides) {
  if (!image.is_xyz) return overrides.model;
  const bool has_rgb_primaries = overrides.primaries != kUnspecifiedCode && overrides.primaries != kPrimariesXyz;
  return has_rgb_primaries ? ColorModel::rgb : ColorModel::xyz;
}

void check_raw_video_model(ColorModel model, std::string_view other_color_space) {
  const std::string_view name = model == ColorModel::cmyk     ? "CMYK"
                                : model == ColorModel::ycck   ? "YCCK"
                                : model == ColorModel::cielab ? "CIELab"
                                                              : other_color_space;
  if (!name.empty())
    throw Error(ErrorCode::unsupported, "the colour space is ", name, ", for which raw video has no format");
}

}  // namespace

PictureMetadata resolve_stream_metadata(const ImageInfo& image, PictureMetadata overrides, const FrameOrigin& origin) {
  PictureMetadata container = read_container_labels(origin);
  overrides.model = choose_override_model(image, overrides);
  container.model = choose_container_model(container.model, image, overrides);
  if (origin.fields && origin.fields->flagged_order != GST_VIDEO_FIELD_ORDER_UNKNOWN &&
      overrides.scan == Scan::unspecified)
    overrides.scan = to_interlaced_scan(origin.fields->flagged_order);
  const bool is_movie = origin.is_in_mxf || (origin.caps && is_movie_caps(origin.caps));

  PictureMetadata metadata = resolve_metadata(image.labels, {overrides, container, !is_movie});
  check_raw_video_model(metadata.model, overrides.model == ColorModel::unknown ? image.other_color_space : "");
  // As in raw caps, the SMPTE ST 428 primaries with a nonlinear transfer function mean X'Y'Z'.
  if (metadata.model == ColorModel::rgb && is_xyz_colorimetry(to_gst_colorimetry(metadata)))
    metadata.model = ColorModel::xyz;
  if (metadata.range == ColorRange::unspecified)
    metadata.range = metadata.model == ColorModel::yuv ? ColorRange::limited : ColorRange::full;
  const bool is_segmented =
      origin.caps && gst_structure_has_field(gst_caps_get_structure(origin.caps, 0), kSegmentedField);
  if (origin.fields ? is_segmented : metadata.unit == PictureUnit::field) {
    metadata.scan = Scan::progressive;
  } else if (origin.fields && !has_field_order(metadata.scan)) {
    metadata.scan = has_field_order(container.scan) ? container.scan : Scan::top_field_first;
  }
  metadata.unit = origin.fields ? PictureUnit::field : PictureUnit::frame;
  return metadata;
}

PictureMetadata fill_default_metadata(PictureMetadata metadata, uint32_t full_height) {
  const bool is_ycbcr = metadata.model == ColorModel::yuv;
  GstVideoInfo full_size;
  gst_video_info_set_format(&full_size, is_ycbcr ? GST_VIDEO_FORMAT_I420 : GST_VIDEO_FORMAT_RGB, 1, full_height);
  if (metadata.chroma_site == ChromaSite::unspecified)
    metadata.chroma_site = is_ycbcr ? to_chroma_site(full_size.chroma_site) : ChromaSite::left;
  if (metadata.model == ColorModel::xyz) return apply_xyz_colors(metadata);
  const PictureMetadata defaults = to_metadata(full_size.colorimetry);
  if (metadata.model == ColorModel::rgb) {
    metadata.matrix = kMatrixIdentity;
  } else if (metadata.matrix == kUnspecifiedCode) {
    const bool is_bt709 = metadata.primaries == kPrimariesBt709 && metadata.transfer == kTransferBt709;
    metadata.matrix = !is_ycbcr ? kMatrixBt601 : is_bt709 ? kMatrixBt709 : defaults.matrix;
  }
  if (metadata.primaries == kUnspecifiedCode) metadata.primaries = defaults.primaries;
  if (metadata.transfer == kUnspecifiedCode) metadata.transfer = defaults.transfer;
  return metadata;
}

}  // namespace j2k
