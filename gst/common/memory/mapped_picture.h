// A video buffer as the codec's Picture.
#pragma once

#include <gst/cuda/gstcuda.h>
#include <gst/video/video.h>

#include <array>
#include <optional>
#include <span>

#include "codec/api/picture.h"
#include "codec/api/runtime.h"
#include "gst/common/memory/buffer_map.h"

namespace j2k {

// Negotiated raw video, in GStreamer's terms and in the codec's.
struct RawVideo {
  GstVideoInfo info{};
  PictureFormat format;
};

// The buffer must outlive this object, and the codec's work on the picture must end before it does.
class MappedPicture {
 public:
  // CUDA memory of `context`, which may be null, stays on the device. Anything else is mapped into system memory.
  // `access` is GST_MAP_READ, or GST_MAP_WRITE to replace the whole picture. The planes are not validated.
  // Reading follows a GstVideoCropMeta, whose size `video.format` must have.
  MappedPicture(GstBuffer* buffer, const RawVideo& video, GstMapFlags access, GstCudaContext* context, Stats& stats);
  ~MappedPicture();

  const Picture& get_picture() const { return picture_; }

 private:
  // Plane offsets are relative to the start of the buffer.
  struct Layout {
    std::array<gsize, GST_VIDEO_MAX_PLANES> offsets;
    const gint* strides;
    guint width, height;
  };

  static Layout get_layout(GstBuffer* buffer, const GstVideoInfo& info, const GstCudaMemory* cuda_memory);
  static void apply_crop(Layout& layout, const GstVideoCropMeta& crop, const GstVideoInfo& info);
  void map_on_device(GstBuffer* buffer, GstMapFlags access);
  bool map_each_plane(GstBuffer* buffer, const RawVideo& video, const Layout& layout, GstMapFlags access);
  void add_plane(std::span<uint8_t> bytes, gsize offset, gint stride);

  std::array<std::optional<BufferMap>, GST_VIDEO_MAX_PLANES> maps_;
  Picture picture_;
  GstMemory* written_device_memory_ = nullptr;
};

}  // namespace j2k
