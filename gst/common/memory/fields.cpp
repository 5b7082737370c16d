#include "gst/common/memory/fields.h"

#include <algorithm>
#include <utility>

#include "codec/api/runtime.h"

namespace j2k {

PictureFormat get_field_format(PictureFormat frame) {
  if (frame.height % 2 != 0)
    throw Error(ErrorCode::unsupported, "separate fields require an even frame height, not ", frame.height);
  frame.height /= 2;
  return frame;
}

Picture limit_plane_sizes(Picture picture) {
  for (Plane& plane : picture.planes) {
    for (const Plane& other : picture.planes) {
      const auto distance = reinterpret_cast<uintptr_t>(other.data) - reinterpret_cast<uintptr_t>(plane.data);
      // Planes less than a pitch apart are side by side. For an earlier plane, `distance` wraps around.
      if (std::cmp_greater_equal(distance, plane.pitch)) plane.size = std::min<size_t>(plane.size, distance);
    }
  }
  return picture;
}

Picture get_frame_picture(Picture frame, const GstVideoInfo& info, const GstBuffer* buffer) {
  if (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED &&
      !GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED))
    frame.structure = PictureStructure::progressive;
  return frame;
}

// If a subsampled plane has an odd row count, the bottom field ends in the extra row that GStreamer allocates for it.
Picture get_field_picture(Picture frame, GstVideoFieldOrder order, int index) {
  const bool is_bottom = (index == 0) == (order == GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST);
  frame = limit_plane_sizes(std::move(frame));
  frame.structure = is_bottom ? PictureStructure::bottom_field : PictureStructure::top_field;
  for (Plane& plane : frame.planes) {
    const size_t offset = is_bottom ? std::min<size_t>(plane.pitch, plane.size) : 0;
    plane.data += offset;
    plane.size -= offset;
    plane.pitch *= 2;
  }
  return frame;
}

void copy_interlace_flags(GstBuffer* destination, const GstBuffer* source) {
  constexpr guint kFlags = GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF;
  GST_BUFFER_FLAG_SET(destination, GST_BUFFER_FLAGS(source) & kFlags);
}

}  // namespace j2k
