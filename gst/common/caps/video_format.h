// Maps GStreamer's raw video formats to the codec's PictureFormat.
#pragma once

#include <gst/video/video.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "codec/api/picture.h"

namespace j2k {

// The formats that need no byte swap of their planes. Y410 and Y412 are omitted: converters treat them as formats
// without alpha, which would add a component to the stream.
inline constexpr std::array kNativeVideoFormats = {
    // YCbCr
    GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_YV12, GST_VIDEO_FORMAT_NV21,
    GST_VIDEO_FORMAT_I420_10LE, GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_I420_12LE, GST_VIDEO_FORMAT_P012_LE,
    GST_VIDEO_FORMAT_P016_LE, GST_VIDEO_FORMAT_Y42B, GST_VIDEO_FORMAT_I422_10LE, GST_VIDEO_FORMAT_I422_12LE,
    GST_VIDEO_FORMAT_Y444, GST_VIDEO_FORMAT_Y444_10LE, GST_VIDEO_FORMAT_Y444_12LE, GST_VIDEO_FORMAT_Y444_16LE,
    GST_VIDEO_FORMAT_Y41B, GST_VIDEO_FORMAT_YUV9, GST_VIDEO_FORMAT_YUY2, GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_YVYU,
    GST_VIDEO_FORMAT_NV16, GST_VIDEO_FORMAT_NV61, GST_VIDEO_FORMAT_v210, GST_VIDEO_FORMAT_Y210,
    GST_VIDEO_FORMAT_Y212_LE, GST_VIDEO_FORMAT_v216, GST_VIDEO_FORMAT_NV24, GST_VIDEO_FORMAT_v308,
    // YCbCr with alpha
    GST_VIDEO_FORMAT_A420, GST_VIDEO_FORMAT_A420_10LE, GST_VIDEO_FORMAT_A420_12LE, GST_VIDEO_FORMAT_A420_16LE,
    GST_VIDEO_FORMAT_A422, GST_VIDEO_FORMAT_A422_10LE, GST_VIDEO_FORMAT_A422_12LE, GST_VIDEO_FORMAT_A422_16LE,
    GST_VIDEO_FORMAT_A444, GST_VIDEO_FORMAT_VUYA, GST_VIDEO_FORMAT_AYUV, GST_VIDEO_FORMAT_A444_10LE,
    GST_VIDEO_FORMAT_A444_12LE, GST_VIDEO_FORMAT_A444_16LE, GST_VIDEO_FORMAT_AYUV64,
    // RGB
    GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_BGR, GST_VIDEO_FORMAT_RGBx, GST_VIDEO_FORMAT_BGRx, GST_VIDEO_FORMAT_RGBP,
    GST_VIDEO_FORMAT_BGRP, GST_VIDEO_FORMAT_GBR, GST_VIDEO_FORMAT_GBR_10LE, GST_VIDEO_FORMAT_GBR_12LE,
    GST_VIDEO_FORMAT_GBR_16LE, GST_VIDEO_FORMAT_xRGB, GST_VIDEO_FORMAT_xBGR, GST_VIDEO_FORMAT_r210,
    // RGB with alpha
    GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_BGRA, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_ABGR, GST_VIDEO_FORMAT_GBRA,
    GST_VIDEO_FORMAT_GBRA_10LE, GST_VIDEO_FORMAT_RGB10A2_LE, GST_VIDEO_FORMAT_BGR10A2_LE, GST_VIDEO_FORMAT_GBRA_12LE,
    GST_VIDEO_FORMAT_RGBA64_LE, GST_VIDEO_FORMAT_BGRA64_LE, GST_VIDEO_FORMAT_ARGB64,
    // Grey
    GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_GRAY16_LE};

// The big-endian counterparts of the formats with 16-bit words.
inline constexpr std::array kBigEndianVideoFormats = {
    // YCbCr
    GST_VIDEO_FORMAT_I420_10BE, GST_VIDEO_FORMAT_P010_10BE, GST_VIDEO_FORMAT_I420_12BE, GST_VIDEO_FORMAT_P012_BE,
    GST_VIDEO_FORMAT_P016_BE, GST_VIDEO_FORMAT_I422_10BE, GST_VIDEO_FORMAT_I422_12BE, GST_VIDEO_FORMAT_Y444_10BE,
    GST_VIDEO_FORMAT_Y444_12BE, GST_VIDEO_FORMAT_Y444_16BE, GST_VIDEO_FORMAT_Y212_BE,
    // YCbCr with alpha
    GST_VIDEO_FORMAT_A420_10BE, GST_VIDEO_FORMAT_A420_12BE, GST_VIDEO_FORMAT_A420_16BE, GST_VIDEO_FORMAT_A422_10BE,
    GST_VIDEO_FORMAT_A422_12BE, GST_VIDEO_FORMAT_A422_16BE, GST_VIDEO_FORMAT_A444_10BE, GST_VIDEO_FORMAT_A444_12BE,
    GST_VIDEO_FORMAT_A444_16BE,
    // RGB
    GST_VIDEO_FORMAT_GBR_10BE, GST_VIDEO_FORMAT_GBR_12BE, GST_VIDEO_FORMAT_GBR_16BE,
    // RGB with alpha
    GST_VIDEO_FORMAT_GBRA_10BE, GST_VIDEO_FORMAT_GBRA_12BE, GST_VIDEO_FORMAT_RGBA64_BE, GST_VIDEO_FORMAT_BGRA64_BE,
    GST_VIDEO_FORMAT_ARGB64_BE,
    // Grey
    GST_VIDEO_FORMAT_GRAY16_BE};

// The raw formats of the elements. Of two that represent a stream equally well, the decoder prefers the earlier.
inline constexpr auto kVideoFormats = [] {
  std::array<GstVideoFormat, kNativeVideoFormats.size() + kBigEndianVideoFormats.size()> formats{};
  std::ranges::copy(kBigEndianVideoFormats, std::ranges::copy(kNativeVideoFormats, formats.begin()).out);
  return formats;
}();

ColorModel get_color_model(const GstVideoFormatInfo& info);
PictureFormat to_picture_format(GstVideoFormat format, uint32_t width, uint32_t height);

// Returns the entries of kVideoFormats that satisfy `predicate`.
std::vector<GstVideoFormat> filter_video_formats(const std::function<bool(const PictureFormat&)>& predicate);

// Returns nullopt if the frame rate is unknown or variable.
inline std::optional<GstClockTime> get_frame_duration(const GstVideoInfo& info) {
  if (info.fps_n <= 0) return std::nullopt;
  return gst_util_uint64_scale(GST_SECOND, info.fps_d, info.fps_n);
}

}  // namespace j2k
