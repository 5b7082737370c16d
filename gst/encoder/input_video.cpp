#include "gst/encoder/input_video.h"

#include "gst/common/caps/metadata_caps.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/caps/stated_colorimetry.h"
#include "gst/common/caps/video_format.h"
#include "gst/common/caps/xyz_caps.h"

namespace j2k {
namespace {

PictureMetadata get_format_defaults(const GstVideoInfo& info) {
  // JPEG decoders state only the range and the matrix of sYCC. GStreamer's default for grey states no more than that.
  const bool is_sycc = GST_VIDEO_INFO_IS_YUV(&info) && info.colorimetry.range == kSyccColorimetry.range &&
                       info.colorimetry.matrix == kSyccColorimetry.matrix;
  PictureMetadata defaults =
      to_metadata(is_sycc || GST_VIDEO_INFO_IS_GRAY(&info) ? kSyccColorimetry : get_default_colorimetry(info));
  defaults.chroma_site = to_chroma_site(info.chroma_site);
  defaults.scan = Scan::progressive;
  defaults.unit = PictureUnit::frame;
  return defaults;
}

}  // namespace

PictureMetadata resolve_input_metadata(const InputVideo& input, const PictureMetadata& overrides) {
  const GstVideoFormatInfo& format = *input.info.finfo;
  const ColorModel model = to_picture_format(format.format, 1, 1).color;
  // GstVideoInfo has corrected a colorimetry that contradicts the format, such as bt709 for RGB. Grey needs no matrix.
  PictureMetadata stated =
      to_metadata(recover_stated_colorimetry(input.info, input.caps.get()).value_or(input.info.colorimetry));
  if (model == ColorModel::gray && stated.matrix == kMatrixIdentity) stated.matrix = kUnspecifiedCode;
  stated.model = model;
  if (model == ColorModel::rgb && is_xyz_caps(input.caps.get()) && overrides == PictureMetadata{})
    stated.model = ColorModel::xyz;

  PictureMetadata metadata = resolve_metadata(
      {.coded_model = model, .segment = stated, .boxes = {}, .profile = get_format_defaults(input.info)},
      {.overrides = overrides, .container = read_caps_metadata(input.caps.get())});
  if (format.w_sub[1] == 0 && format.h_sub[1] == 0) metadata.chroma_site = ChromaSite::unspecified;
  return metadata;
}

}  // namespace j2k
