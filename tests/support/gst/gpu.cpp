#include "tests/support/gst/gpu.h"

#include <dlfcn.h>

#include <cstring>

namespace j2k::test {
namespace {

CUdeviceptr get_device_pointer(const BufferPtr& buffer, GstMapFlags access) {
  GstMapInfo map;
  GstMemory* memory = GST_MEMORY_CAST(get_cuda_memory(buffer));
  fail_unless(gst_memory_map(memory, &map, static_cast<GstMapFlags>(access | GST_MAP_CUDA)));
  const auto pointer = reinterpret_cast<CUdeviceptr>(map.data);
  gst_memory_unmap(memory, &map);
  return pointer;
}

}  // namespace

void require_gpus(int required_count) {
  int device_count = 0;
  if (gst_cuda_load_library() && CuInit(0) == CUDA_SUCCESS) CuDeviceGetCount(&device_count);
  if (device_count < required_count)
    skip_program(std::to_string(device_count) + " of " + std::to_string(required_count) + " CUDA devices");
  gst_cuda_memory_init_once();
}

void* get_driver_symbol(const char* name) {
  const Handle<void, dlclose> driver(dlopen("libcuda.so.1", RTLD_NOW));  // GStreamer keeps it loaded.
  void* symbol = dlsym(driver.get(), name);
  fail_unless(symbol != nullptr, "the driver has no %s", name);
  return symbol;
}

GstCudaMemory* get_cuda_memory(const BufferPtr& buffer) {
  GstMemory* memory = gst_buffer_peek_memory(buffer.get(), 0);
  fail_unless(gst_is_cuda_memory(memory));
  return GST_CUDA_MEMORY_CAST(memory);
}

CapsPtr make_cuda_caps(const GstVideoInfo& info) {
  CapsPtr caps = make_video_caps(info);
  gst_caps_set_features(caps.get(), 0, gst_caps_features_from_string(GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  return caps;
}

Gpu::Gpu(GstCudaContext* context) : context_(context) {
  fail_unless(context != nullptr);
  stream_.reset(gst_cuda_stream_new(context));
  gst_context_.reset(gst_context_new_cuda_context(context));
}

BufferPtr Gpu::make_cuda_frame(const GstVideoInfo& info, int frame_index, bool has_stream) const {
  BufferPtr buffer(gst_buffer_new());
  GstMemory* memory = gst_cuda_allocator_alloc(nullptr, get_cuda_context(), has_stream ? get_stream() : nullptr, &info);
  fail_unless(memory != nullptr);
  gst_buffer_append_memory(buffer.get(), memory);
  add_video_meta(buffer.get(), get_cuda_memory(buffer)->info);
  write_samples(buffer.get(), info, make_noise(info, frame_index));
  set_timestamps(buffer.get(), frame_index);
  get_device_pointer(buffer, GST_MAP_WRITE);  // Mapping uploads the samples.
  gst_cuda_memory_sync(get_cuda_memory(buffer));
  return buffer;
}

ObjectPtr<GstBufferPool> Gpu::make_pool(const GstVideoInfo& info) const {
  ObjectPtr<GstBufferPool> pool(gst_cuda_buffer_pool_new(get_cuda_context()));
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, make_cuda_caps(info).get(), info.size, 0, 0);
  gst_buffer_pool_config_set_cuda_stream(config, get_stream());
  fail_unless(gst_buffer_pool_set_config(pool.get(), config));
  return pool;
}

void Gpu::enqueue_delayed_copy(const BufferPtr& destination, const BufferPtr& source) const {
  CUDA_MEMCPY2D copy;
  std::memset(&copy, 0, sizeof copy);
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = get_device_pointer(source, GST_MAP_READ);
  copy.dstDevice = get_device_pointer(destination, GST_MAP_WRITE);
  copy.srcPitch = copy.dstPitch = copy.WidthInBytes = get_cuda_memory(destination)->info.stride[0];
  copy.Height = get_cuda_memory(destination)->info.size / copy.dstPitch;
  fail_unless_equals_int(get_cuda_memory(source)->info.stride[0], copy.srcPitch);

  const auto launch_host_function = get_driver_function<decltype(cuLaunchHostFunc)>("cuLaunchHostFunc");
  const auto delay_stream = [](void*) { g_usleep(G_USEC_PER_SEC / 4); };
  CUstream handle = gst_cuda_stream_get_handle(gst_cuda_memory_get_stream(get_cuda_memory(destination)));
  fail_unless(gst_cuda_context_push(get_cuda_context()));
  fail_unless_equals_int(launch_host_function(handle, delay_stream, nullptr), CUDA_SUCCESS);
  fail_unless_equals_int(CuMemcpy2DAsync(&copy, handle), CUDA_SUCCESS);
  gst_cuda_context_pop(nullptr);
}

const Gpu& get_gpu() {
  static const Gpu instance(gst_cuda_context_new(0));
  return instance;
}

}  // namespace j2k::test
