#include "bench/runners/buffers.h"

#include <gst/cuda/gstcuda.h>
#include <gst/video/video.h>

#include "codec/api/runtime.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/memory/buffer_map.h"
#include "gst/common/memory/mapped_picture.h"

namespace j2k::bench {
namespace {

// The primary CUDA context, and a stream like the one that an upstream element attaches to its buffers. Neither is
// freed, because GStreamer 1.24 would destroy the context together with its wrapper.
struct SharedCudaContext {
  GstCudaContext* context = nullptr;
  GstCudaStream* stream = nullptr;

  SharedCudaContext() {
    // GStreamer's loader has no call that only reads the current context.
    CUcontext primary_context = nullptr;
    check_cuda(cudaSetDevice(0));
    if (!gst_cuda_load_library() || CuCtxPopCurrent(&primary_context) != CUDA_SUCCESS ||
        CuCtxPushCurrent(primary_context) != CUDA_SUCCESS ||
        !(context = gst_cuda_context_new_wrapped(primary_context, 0)) || !(stream = gst_cuda_stream_new(context))) {
      throw Error(ErrorCode::device_failure, "GStreamer cannot use the primary CUDA context");
    }
    gst_cuda_memory_init_once();
  }
};

const SharedCudaContext& get_shared_cuda() {
  static const SharedCudaContext instance;
  return instance;
}

GstVideoInfo make_video_info(const Job& job) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, job.workload.format, job.format.width, job.format.height);
  return info;
}

}  // namespace

void share_cuda_context(GstElement* element) {
  g_autoptr(GstContext) context = gst_context_new_cuda_context(get_shared_cuda().context);
  gst_element_set_context(element, context);
}

bool uses_cuda_memory(const Job& job) { return job.machine.has_gpu() && is_cuda_memory_format(job.workload.format); }

GstCaps* make_raw_caps(const Job& job, int frame_rate) {
  GstVideoInfo info = make_video_info(job);
  info.fps_n = frame_rate;
  GstCaps* caps = gst_video_info_to_caps(&info);
  if (uses_cuda_memory(job)) set_memory(caps, Memory::device);
  return caps;
}

BufferRef wrap_in_buffer(const Frame& frame, const Job& job) {
  const std::vector<Plane>& planes = frame.picture.planes;
  uint8_t* const base = planes[0].data;
  GstVideoInfo info = make_video_info(job);
  for (size_t plane_index = 0; plane_index < planes.size(); ++plane_index) {
    info.offset[plane_index] = planes[plane_index].data - base;
    info.stride[plane_index] = planes[plane_index].pitch;
    info.size = info.offset[plane_index] + planes[plane_index].size;
  }
  GstBuffer* buffer = gst_buffer_new();
  gst_buffer_append_memory(
      buffer,
      job.machine.has_gpu()
          ? gst_cuda_allocator_alloc_wrapped(nullptr, get_shared_cuda().context, get_shared_cuda().stream, &info,
                                             reinterpret_cast<CUdeviceptr>(base), nullptr, [](gpointer) {})
          : gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY, base, info.size, 0, info.size, nullptr, nullptr));
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, job.workload.format, info.width, info.height,
                                 planes.size(), info.offset, info.stride);
  return adopt_buffer(buffer);
}

BufferRef wrap_in_buffer(const EncodedFrame& codestream) {
  return adopt_buffer(gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, codestream.data.get(), codestream.size, 0,
                                                  codestream.size, nullptr, nullptr));
}

Frame map_frame(const BufferRef& buffer, const Job& job, GstMapFlags access) {
  Stats unused_stats;
  GstCudaContext* context = uses_cuda_memory(job) ? get_shared_cuda().context : nullptr;
  const std::shared_ptr<MappedPicture> map(
      new MappedPicture(buffer.get(), {make_video_info(job), job.format}, access, context, unused_stats),
      [buffer](MappedPicture* mapped) { delete mapped; });
  if (context && map->get_picture().memory != Memory::device)
    throw Error(ErrorCode::device_failure, "the frame is mapped in host memory, expected device memory");
  return {map, map->get_picture(), job.format};
}

EncodedFrame map_codestream(const BufferRef& buffer) {
  const auto* map = new BufferMap(buffer.get(), GST_MAP_READ);
  return {Allocation(map->get_bytes().data(), [buffer, map](uint8_t*) { delete map; }), map->get_bytes().size()};
}

void wait_for_device(GstBuffer* buffer) {
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  if (gst_is_cuda_memory(memory)) gst_cuda_memory_sync(GST_CUDA_MEMORY_CAST(memory));
}

}  // namespace j2k::bench
