#include "gst/common/caps/raw_caps.h"

#include <gst/cuda/gstcuda.h>

#include <algorithm>
#include <vector>

namespace j2k {

bool is_cuda_memory_format(GstVideoFormat format) {
  if (format == GST_VIDEO_FORMAT_VUYA) {
    guint major = 0, minor = 0, micro = 0, nano = 0;
    gst_version(&major, &minor, &micro, &nano);
    return minor >= 26;
  }
  // GStreamer keeps its own list private.
  constexpr GstVideoFormat kCudaFormats[] = {
      GST_VIDEO_FORMAT_I420,      GST_VIDEO_FORMAT_YV12,       GST_VIDEO_FORMAT_NV12,      GST_VIDEO_FORMAT_NV21,
      GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_P012_LE,    GST_VIDEO_FORMAT_P016_LE,   GST_VIDEO_FORMAT_I420_10LE,
      GST_VIDEO_FORMAT_I420_12LE, GST_VIDEO_FORMAT_Y42B,       GST_VIDEO_FORMAT_I422_10LE, GST_VIDEO_FORMAT_I422_12LE,
      GST_VIDEO_FORMAT_YUY2,      GST_VIDEO_FORMAT_UYVY,       GST_VIDEO_FORMAT_Y444,      GST_VIDEO_FORMAT_Y444_10LE,
      GST_VIDEO_FORMAT_Y444_12LE, GST_VIDEO_FORMAT_Y444_16LE,  GST_VIDEO_FORMAT_RGB,       GST_VIDEO_FORMAT_BGR,
      GST_VIDEO_FORMAT_RGBx,      GST_VIDEO_FORMAT_BGRx,       GST_VIDEO_FORMAT_RGBP,      GST_VIDEO_FORMAT_BGRP,
      GST_VIDEO_FORMAT_GBR,       GST_VIDEO_FORMAT_GBR_10LE,   GST_VIDEO_FORMAT_GBR_12LE,  GST_VIDEO_FORMAT_GBR_16LE,
      GST_VIDEO_FORMAT_RGBA,      GST_VIDEO_FORMAT_BGRA,       GST_VIDEO_FORMAT_ARGB,      GST_VIDEO_FORMAT_ABGR,
      GST_VIDEO_FORMAT_GBRA,      GST_VIDEO_FORMAT_RGB10A2_LE, GST_VIDEO_FORMAT_BGR10A2_LE};
  return std::ranges::find(kCudaFormats, format) != std::end(kCudaFormats);
}

bool has_cuda_memory_feature(const GstCaps* caps, guint index) {
  const GstCapsFeatures* features = gst_caps_get_features(caps, index);
  return !gst_caps_features_is_any(features) &&
         gst_caps_features_contains(features, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY);
}

bool has_system_memory_feature(const GstCaps* caps, guint index) {
  const GstCapsFeatures* features = gst_caps_get_features(caps, index);
  return gst_caps_features_is_any(features) ||
         gst_caps_features_is_equal(features, GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY);
}

void set_memory(GstCaps* caps, Memory memory) {
  if (memory == Memory::device) {
    gst_caps_set_features(caps, 0, gst_caps_features_from_string(GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  }
}

GstVideoColorimetry get_default_colorimetry(const GstVideoInfo& info) {
  GstVideoInfo default_info;
  gst_video_info_set_format(&default_info, GST_VIDEO_INFO_FORMAT(&info), info.width, info.height);
  return default_info.colorimetry;
}

std::optional<GstVideoColorimetry> get_caps_colorimetry(const GstStructure* fields) {
  const StructurePtr fixed(gst_structure_copy(fields));
  gst_structure_fixate_field(fixed.get(), "colorimetry");
  const char* name = gst_structure_get_string(fixed.get(), "colorimetry");
  GstVideoColorimetry colorimetry{};
  if (!name || !gst_video_colorimetry_from_string(&colorimetry, name)) return std::nullopt;
  return colorimetry;
}

std::vector<std::string> list_field_strings(const GstStructure* fields, const char* field) {
  const GValue* value = gst_structure_get_value(fields, field);
  if (!value) return {};
  const bool is_list = GST_VALUE_HOLDS_LIST(value);
  std::vector<std::string> strings;
  for (guint i = 0; i < (is_list ? gst_value_list_get_size(value) : 1); ++i) {
    const GValue* entry = is_list ? gst_value_list_get_value(value, i) : value;
    if (G_VALUE_HOLDS_STRING(entry) && g_value_get_string(entry)) strings.emplace_back(g_value_get_string(entry));
  }
  return strings;
}

CapsPtr move_format_field_last(const CapsPtr& caps) {
  CapsPtr result(gst_caps_copy(caps.get()));
  for (guint i = 0; i < gst_caps_get_size(result.get()); ++i) {
    GstStructure* fields = gst_caps_get_structure(result.get(), i);
    gst_structure_remove_field(fields, "format");
    gst_structure_set_value(fields, "format", gst_structure_get_value(gst_caps_get_structure(caps.get(), i), "format"));
  }
  return result;
}

CapsPtr make_raw_caps(std::initializer_list<Memory> memories, std::span<const GstVideoFormat> formats) {
  CapsPtr result(gst_caps_new_empty());
  for (const Memory memory : memories) {
    std::vector<GstVideoFormat> supported_formats;
    for (const GstVideoFormat format : formats) {
      if (memory == Memory::host || is_cuda_memory_format(format)) supported_formats.push_back(format);
    }
    if (supported_formats.empty()) continue;
    GstCaps* caps = gst_video_make_raw_caps(supported_formats.data(), supported_formats.size());
    set_memory(caps, memory);
    gst_caps_append(result.get(), caps);
  }
  return result;
}

}  // namespace j2k
