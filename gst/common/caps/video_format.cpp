#include "gst/common/caps/video_format.h"

#include <algorithm>

namespace j2k {
namespace {

// Sample positions for the formats that GstVideoFormatInfo does not describe. Offsets and sample strides are in bytes,
// or in slots if `packing` is set.
struct Interleaving {
  GstVideoFormat format;
  Packing packing;
  std::array<uint8_t, 4> offsets, sample_strides;
  uint8_t shift = 0;
};
constexpr Interleaving kInterleavings[] = {
    {GST_VIDEO_FORMAT_Y210, {}, {0, 2, 6}, {4, 8, 8}, 6},
    {GST_VIDEO_FORMAT_Y212_LE, {}, {0, 2, 6}, {4, 8, 8}, 4},
    {GST_VIDEO_FORMAT_Y212_BE, {0, true}, {0, 2, 6}, {4, 8, 8}, 4},
    {GST_VIDEO_FORMAT_v210, {3}, {1, 0, 2}, {2, 4, 4}},
    {GST_VIDEO_FORMAT_r210, {3, true}, {2, 1, 0}, {3, 3, 3}},
    {GST_VIDEO_FORMAT_RGB10A2_LE, {4}, {0, 1, 2, 3}, {4, 4, 4, 4}},
    {GST_VIDEO_FORMAT_BGR10A2_LE, {4}, {2, 1, 0, 3}, {4, 4, 4, 4}},
};

}  // namespace

ColorModel get_color_model(const GstVideoFormatInfo& info) {
  if (GST_VIDEO_FORMAT_INFO_IS_RGB(&info)) return ColorModel::rgb;
  return GST_VIDEO_FORMAT_INFO_IS_YUV(&info) ? ColorModel::yuv : ColorModel::gray;
}

PictureFormat to_picture_format(GstVideoFormat format, uint32_t width, uint32_t height) {
  const GstVideoFormatInfo& info = *gst_video_format_get_info(format);
  PictureFormat result;
  result.width = width;
  result.height = height;
  result.color = get_color_model(info);
  result.packing.big_endian = std::ranges::contains(kBigEndianVideoFormats, format);
  for (guint c = 0; c < info.n_components; ++c) {
    const guint bytes = info.depth[c] > 8 ? 2 : 1;
    // GstVideoFormatInfo gives the offset of Cr in P010, P012 and P016 in samples, not bytes.
    const guint offset = GST_ROUND_UP_N(info.poffset[c], bytes);
    result.components.push_back({.plane_index = static_cast<uint16_t>(info.plane[c]),
                                 .offset = static_cast<uint8_t>(offset),
                                 .sample_stride = static_cast<uint8_t>(info.pixel_stride[c]),
                                 .word_bytes = static_cast<uint8_t>(bytes),
                                 .depth = static_cast<uint8_t>(info.depth[c]),
                                 .shift = static_cast<uint8_t>(info.shift[c]),
                                 .sub_x = static_cast<uint8_t>(1 << info.w_sub[c]),
                                 .sub_y = static_cast<uint8_t>(1 << info.h_sub[c])});
  }
  if (const auto* interleaving = std::ranges::find(kInterleavings, format, &Interleaving::format);
      interleaving != std::end(kInterleavings)) {
    result.packing = interleaving->packing;
    for (guint c = 0; c < info.n_components; ++c) {
      result.components[c].offset = interleaving->offsets[c];
      result.components[c].sample_stride = interleaving->sample_strides[c];
      result.components[c].shift = interleaving->shift;
    }
  } else if (result.color == ColorModel::rgb && info.n_components == 3 && info.pixel_stride[0] == 4) {
    ComponentFormat padding = result.components[0];
    padding.offset = static_cast<uint8_t>(0 + 1 + 2 + 3 - info.poffset[0] - info.poffset[1] - info.poffset[2]);
    result.padding_component = padding;
  }
  return result;
}

std::vector<GstVideoFormat> filter_video_formats(const std::function<bool(const PictureFormat&)>& predicate) {
  std::vector<GstVideoFormat> formats(kVideoFormats.begin(), kVideoFormats.end());
  std::erase_if(formats, [&](GstVideoFormat format) { return !predicate(to_picture_format(format, 1, 1)); });
  return formats;
}

}  // namespace j2k
