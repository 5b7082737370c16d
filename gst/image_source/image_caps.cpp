#include "gst/image_source/image_caps.h"

#include <algorithm>
#include <array>

#include "gst/common/caps/metadata_caps.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/caps/xyz_caps.h"
#include "gst/common/error_reporting.h"

namespace j2k {
namespace {

// The first format that holds an image is the target of its conversion.
constexpr std::array kImageVideoFormats = {GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_GRAY16_LE, GST_VIDEO_FORMAT_RGB,
                                           GST_VIDEO_FORMAT_GBR_10LE, GST_VIDEO_FORMAT_GBR_12LE,
                                           GST_VIDEO_FORMAT_GBR_16LE, GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_GBRA_10LE,
                                           GST_VIDEO_FORMAT_GBRA_12LE, GST_VIDEO_FORMAT_RGBA64_LE,
                                           // These are used only for images that have their layout.
                                           GST_VIDEO_FORMAT_GRAY16_BE, GST_VIDEO_FORMAT_GBR, GST_VIDEO_FORMAT_GBRA,
                                           GST_VIDEO_FORMAT_ABGR, GST_VIDEO_FORMAT_RGBA64_BE};

// Raw video has no format for gray with alpha, which therefore becomes RGBA.
GstVideoFormat choose_lossless_video_format(const PictureFormat& image) {
  const size_t component_count = has_alpha(image) ? 4 : image.components.size();
  return *std::ranges::find_if(kImageVideoFormats, [&](GstVideoFormat candidate) {
    const GstVideoFormatInfo& info = *gst_video_format_get_info(candidate);
    return info.n_components == component_count && info.depth[0] >= image.components[0].depth;
  });
}

CapsPtr make_image_caps(const ImageHeader& header, const PictureMetadata& metadata, GstVideoFormat format,
                        Memory memory) {
  GstVideoInfo info;
  if (!gst_video_info_set_format(&info, format, header.format.width, header.format.height))
    throw Error(ErrorCode::over_limit, "an image of ", describe_image_format(header.format), " exceeds raw video");
  const GstVideoColorMatrix matrix = info.colorimetry.matrix;
  info.colorimetry = to_gst_colorimetry(metadata);
  info.colorimetry.matrix = matrix;
  gst_util_double_to_fraction(std::clamp(header.pixel_aspect_ratio, 0.001, 1000.0), &info.par_n, &info.par_d);
  CapsPtr caps(gst_video_info_to_caps(&info));
  gst_structure_remove_field(gst_caps_get_structure(caps.get(), 0), "framerate");
  set_hdr_fields(caps.get(), metadata);
  if (metadata.model == ColorModel::xyz) {
    set_xyz_field(caps.get());
  } else if (metadata.transfer == kTransferGamma26) {
    gst_caps_set_simple(caps.get(), "gamma", G_TYPE_DOUBLE, 2.6, nullptr);  // The colorimetry field has no name for it.
  }
  if (header.has_premultiplied_alpha)
    gst_caps_set_simple(caps.get(), "alpha-mode", G_TYPE_STRING, "premultiplied", nullptr);
  set_memory(caps.get(), memory);
  return caps;
}

}  // namespace

CapsPtr make_image_template_caps() { return make_raw_caps({Memory::device, Memory::host}, kImageVideoFormats); }

PictureMetadata resolve_image_metadata(const ImageHeader& header, const PictureMetadata& overrides,
                                       const std::string& path) {
  PictureMetadata metadata = header.labels.metadata;
  if (overrides.primaries != kUnspecifiedCode) metadata.primaries = overrides.primaries;
  if (overrides.transfer != kUnspecifiedCode) metadata.transfer = overrides.transfer;
  // The limited range of a name such as bt709 is that of its YCbCr.
  const bool is_ycbcr = overrides.matrix != kMatrixIdentity && overrides.matrix != kUnspecifiedCode;
  if (overrides.range != ColorRange::unspecified && !is_ycbcr) metadata.range = overrides.range;
  if (metadata.model == ColorModel::rgb && metadata.primaries == kPrimariesXyz && metadata.transfer != kTransferLinear)
    return kXyzMetadata;

  std::string color_space = overrides == PictureMetadata{} ? header.labels.unidentified_color_space : "";
  const GstVideoColorimetry colorimetry = to_gst_colorimetry(metadata);
  if (colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN ||
      (colorimetry.transfer == GST_VIDEO_TRANSFER_UNKNOWN && metadata.transfer != kTransferGamma26)) {
    color_space = concatenate("the H.273 primaries ", metadata.primaries, " and transfer function ", metadata.transfer);
  }
  if (!color_space.empty()) {
    throw Error(
        ErrorCode::unsupported, path, ": the file states ", color_space,
        ", for which caps have no colorimetry. Convert the file, or set input-colorimetry to replace its label");
  }
  return metadata;
}

std::vector<CapsPtr> list_image_caps(const ImageHeader& header, const PictureMetadata& metadata,
                                     bool has_cuda_context) {
  const PictureFormat& image = header.format;
  const auto* matching_format = std::ranges::find_if(kImageVideoFormats, [&](GstVideoFormat format) {
    return to_picture_format(format, image.width, image.height) == image;
  });
  const GstVideoFormat lossless_format = choose_lossless_video_format(image);
  const bool has_matching_format = matching_format != kImageVideoFormats.end();
  std::vector<CapsPtr> candidates;
  if (has_matching_format) candidates.push_back(make_image_caps(header, metadata, *matching_format, Memory::host));
  if (has_cuda_context && is_cuda_memory_format(lossless_format))
    candidates.push_back(make_image_caps(header, metadata, lossless_format, Memory::device));
  if (!has_matching_format || *matching_format != lossless_format)
    candidates.push_back(make_image_caps(header, metadata, lossless_format, Memory::host));
  return candidates;
}

GstCaps* choose_image_caps(const std::vector<CapsPtr>& candidates, const GstCaps* peer_caps) {
  for (const CapsPtr& candidate : candidates) {
    if (!has_cuda_memory_feature(candidate.get())) {
      if (gst_caps_can_intersect(candidate.get(), peer_caps)) return candidate.get();
      continue;
    }
    for (guint index = 0; index < gst_caps_get_size(peer_caps); ++index) {
      if (has_cuda_memory_feature(peer_caps, index) &&
          gst_structure_can_intersect(gst_caps_get_structure(candidate.get(), 0),
                                      gst_caps_get_structure(peer_caps, index))) {
        return candidate.get();
      }
    }
  }
  throw NegotiationError(concatenate("downstream does not accept the caps of the images: ",
                                     StringPtr(gst_caps_to_string(candidates.back().get())).get()));
}

}  // namespace j2k
