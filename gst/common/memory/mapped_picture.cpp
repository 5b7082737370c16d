#include "gst/common/memory/mapped_picture.h"

#include <algorithm>

#include "codec/api/runtime.h"
#include "gst/common/memory/backend.h"
#include "gst/common/memory/crop.h"

namespace j2k {
namespace {

// A frame in CUDA memory is always one GstMemory.
GstCudaMemory* get_cuda_memory(GstBuffer* buffer) {
  if (gst_buffer_n_memory(buffer) != 1) return nullptr;
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  return gst_is_cuda_memory(memory) ? GST_CUDA_MEMORY_CAST(memory) : nullptr;
}

void check_matches_caps(GstVideoFormat format, guint width, guint height, const GstVideoInfo& caps) {
  if (format == GST_VIDEO_INFO_FORMAT(&caps) && width >= static_cast<guint>(caps.width) &&
      height >= static_cast<guint>(caps.height)) {
    return;
  }
  throw Error(ErrorCode::invalid_argument, "the buffer is ", width, "x", height, " ",
              gst_video_format_to_string(format), ", but the caps specify ", caps.width, "x", caps.height, " ",
              GST_VIDEO_INFO_NAME(&caps));
}

}  // namespace

MappedPicture::MappedPicture(GstBuffer* buffer, const RawVideo& video, GstMapFlags access, GstCudaContext* context,
                             Stats& stats) {
  const GstCudaMemory* cuda_memory = get_cuda_memory(buffer);
  Layout layout = get_layout(buffer, video.info, cuda_memory);
  if (const GstVideoCropMeta* meta = access == GST_MAP_READ ? gst_buffer_get_video_crop_meta(buffer) : nullptr) {
    apply_crop(layout, *meta, video.info);
  }
  const guint plane_count = GST_VIDEO_INFO_N_PLANES(&video.info);
  picture_.planes.reserve(plane_count);

  if (cuda_memory && is_same_context(cuda_memory->context, context)) {
    map_on_device(buffer, access);
  } else if (gst_buffer_n_memory(buffer) > 1 && map_each_plane(buffer, video, layout, access)) {
    return;
  } else {
    maps_[0].emplace(buffer, access);
    if (cuda_memory)
      stats.raw_bytes_copied += maps_[0]->get_bytes().size();  // GStreamer copies through its staging memory.
  }
  for (guint p = 0; p < plane_count; ++p) add_plane(maps_[0]->get_bytes(), layout.offsets[p], layout.strides[p]);
}

MappedPicture::~MappedPicture() {
  // The write map set the flag, but the codec has finished, so no consumer needs to synchronise with the stream.
  if (written_device_memory_) GST_MEMORY_FLAG_UNSET(written_device_memory_, GST_CUDA_MEMORY_TRANSFER_NEED_SYNC);
}

MappedPicture::Layout MappedPicture::get_layout(GstBuffer* buffer, const GstVideoInfo& info,
                                                const GstCudaMemory* cuda_memory) {
  if (const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer)) {
    check_matches_caps(meta->format, meta->width, meta->height, info);
    return {std::to_array(meta->offset), meta->stride, meta->width, meta->height};
  }
  const GstVideoInfo& buffer_info = cuda_memory ? cuda_memory->info : info;
  check_matches_caps(GST_VIDEO_INFO_FORMAT(&buffer_info), buffer_info.width, buffer_info.height, info);
  return {std::to_array(buffer_info.offset), buffer_info.stride, static_cast<guint>(buffer_info.width),
          static_cast<guint>(buffer_info.height)};
}

void MappedPicture::apply_crop(Layout& layout, const GstVideoCropMeta& crop, const GstVideoInfo& info) {
  if (uint64_t{crop.x} + crop.width > layout.width || uint64_t{crop.y} + crop.height > layout.height) {
    throw Error(ErrorCode::invalid_argument, "a crop of ", crop.width, "x", crop.height, " at ", crop.x, ",", crop.y,
                " does not fit a buffer of ", layout.width, "x", layout.height);
  }
  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES(&info); ++p)
    layout.offsets[p] += compute_crop_offset(crop, info, p, layout.strides[p]);
}

void MappedPicture::map_on_device(GstBuffer* buffer, GstMapFlags access) {
  const bool is_write = (access & GST_MAP_WRITE) != 0;
  // The map would upload what the CPU wrote into a recycled buffer, only for it to be overwritten.
  if (is_write) GST_MEMORY_FLAG_UNSET(gst_buffer_peek_memory(buffer, 0), GST_CUDA_MEMORY_TRANSFER_NEED_UPLOAD);
  GstMemory* memory = maps_[0].emplace(buffer, static_cast<GstMapFlags>(access | GST_MAP_CUDA)).get_memory();
  if (is_write) written_device_memory_ = memory;
  picture_.memory = Memory::device;
  // The codec always waits for the memory's stream, because its flags do not track pending reads. Without a stream, a
  // producer or a consumer may still be using the legacy default stream.
  GstCudaStream* stream = gst_cuda_memory_get_stream(GST_CUDA_MEMORY_CAST(memory));
  picture_.stream = stream != nullptr ? gst_cuda_stream_get_handle(stream) : CU_STREAM_LEGACY;
}

// Avoids the copy that merging memories costs. Maps nothing unless every plane lies within one memory.
bool MappedPicture::map_each_plane(GstBuffer* buffer, const RawVideo& video, const Layout& layout, GstMapFlags access) {
  const guint plane_count = GST_VIDEO_INFO_N_PLANES(&video.info);
  std::array<guint, GST_VIDEO_MAX_PLANES> memory_indices{};
  std::array<gsize, GST_VIDEO_MAX_PLANES> offsets{};
  for (guint p = 0; p < plane_count; ++p) {
    if (layout.strides[p] <= 0) return false;
    const auto [row_bytes, row_count] = video.format.get_plane_sizes()[p];
    const gsize extent = (row_count - 1) * layout.strides[p] + row_bytes;
    guint memory_count = 0;
    if (!gst_buffer_find_memory(buffer, layout.offsets[p], extent, &memory_indices[p], &memory_count, &offsets[p]) ||
        memory_count != 1) {
      return false;
    }
  }
  for (guint p = 0; p < plane_count; ++p) {
    add_plane(maps_[p].emplace(buffer, access, memory_indices[p], 1).get_bytes(), offsets[p], layout.strides[p]);
  }
  return true;
}

void MappedPicture::add_plane(std::span<uint8_t> bytes, gsize offset, gint stride) {
  const std::span<uint8_t> plane_bytes = bytes.subspan(std::min(offset, bytes.size()));
  picture_.planes.push_back({.data = plane_bytes.data(), .pitch = stride, .size = plane_bytes.size()});
}

}  // namespace j2k
