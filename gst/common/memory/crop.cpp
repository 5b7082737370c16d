#include "gst/common/memory/crop.h"

#include <array>

#include "codec/api/runtime.h"

namespace j2k {

bool can_crop_at_any_column(const GstVideoInfo& info) {
  return GST_VIDEO_INFO_N_PLANES(&info) > 1 || info.finfo->w_sub[1] == 0;
}

gsize compute_crop_offset(const GstVideoCropMeta& crop, const GstVideoInfo& info, guint plane, gint stride) {
  const GstVideoFormatInfo& format = *info.finfo;
  std::array<gint, GST_VIDEO_MAX_COMPONENTS> components{};
  gst_video_format_info_component(&format, plane, components.data());
  const gint first_component = components[0];

  const bool is_v210 = format.format == GST_VIDEO_FORMAT_v210;
  const guint group_pixels = is_v210 ? 6 : can_crop_at_any_column(info) ? 1 : 2;
  const gsize group_bytes = is_v210 ? 16 : group_pixels * format.pixel_stride[first_component];
  if (crop.x % group_pixels != 0) {
    throw Error(ErrorCode::invalid_argument, "a crop of ", format.name, " must start at a multiple of ", group_pixels,
                " pixels, not at x=", crop.x);
  }
  return static_cast<gsize>(crop.y >> format.h_sub[first_component]) * stride +
         (crop.x >> format.w_sub[first_component]) / group_pixels * group_bytes;
}

}  // namespace j2k
