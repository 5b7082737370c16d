// Passes the application's pitched device allocation through appsrc to cudaj2kenc without a copy, and reads the
// codestream from appsink. A second branch decodes the codestream to verify it. Exits with 77 if there is no GPU.
//
// It needs C++23, gstreamer-app-1.0, gstreamer-cuda-1.0 with -DGST_USE_UNSTABLE_API, and the CUDA runtime.
#include <cuda_runtime_api.h>
#include <gst/app/app.h>
#include <gst/cuda/gstcuda.h>

#include <cstdio>
#include <cstdlib>

constexpr size_t kWidth = 1918, kHeight = 1080, kRowBytes = 4 * kWidth;

static uint8_t pixels[kHeight * kRowBytes];

#define REQUIRE(condition) ((condition) ? void() : (std::fputs("failed: " #condition "\n", stderr), std::exit(1)))

// Called when the pipeline no longer uses the allocation. A renderer would return it to its buffer pool here.
static void mark_released(gpointer released) { g_atomic_int_set(static_cast<gint*>(released), TRUE); }

// Wraps the application's context, which is the primary context of GPU 0, for GStreamer.
static GstCudaContext* wrap_current_context() {
  CUcontext handle = nullptr;
  CUdevice device = 0;
  REQUIRE(gst_cuda_load_library() && CuDeviceGet(&device, 0) == CUDA_SUCCESS);
  // GStreamer has no wrapper for cuCtxGetCurrent.
  REQUIRE(CuCtxPopCurrent(&handle) == CUDA_SUCCESS && CuCtxPushCurrent(handle) == CUDA_SUCCESS);
  gst_cuda_memory_init_once();
  return gst_cuda_context_new_wrapped(handle, device);
}

// The memory has no GstCudaStream, so the work that writes it must complete before the buffer is pushed.
static GstBuffer* wrap_allocation(GstCudaContext* context, GstVideoInfo info, void* data, size_t pitch,
                                  gint* released) {
  info.stride[0] = pitch;
  info.size = pitch * info.height;
  GstBuffer* buffer = gst_buffer_new();
  gst_buffer_append_memory(
      buffer, gst_cuda_allocator_alloc_wrapped(nullptr, context, nullptr, &info, reinterpret_cast<CUdeviceptr>(data),
                                               released, mark_released));
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(&info), info.width,
                                 info.height, 1, info.offset, info.stride);
  GST_BUFFER_PTS(buffer) = 0;
  return buffer;
}

static GstBuffer* pull_buffer(GstElement* pipeline, const char* name) {
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), name);
  g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 60 * GST_SECOND);
  REQUIRE(sample != nullptr);
  return gst_buffer_ref(gst_sample_get_buffer(sample));
}

static guint64 get_raw_bytes_copied(GstElement* pipeline) {
  g_autoptr(GstElement) encoder = gst_bin_get_by_name(GST_BIN(pipeline), "encoder");
  g_autoptr(GstStructure) stats = nullptr;
  guint64 copied_bytes = 0;
  g_object_get(encoder, "stats", &stats, nullptr);
  REQUIRE(gst_structure_get_uint64(stats, "raw-bytes-copied", &copied_bytes));
  return copied_bytes;
}

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  void* data;
  size_t pitch;
  if (cudaMallocPitch(&data, &pitch, kRowBytes, kHeight) != cudaSuccess) {
    std::puts("skipped: there is no GPU");
    return 77;
  }
  for (size_t i = 0; i < sizeof pixels; ++i) pixels[i] = i % kRowBytes * (i / kRowBytes) / 2048 + 60 * (i % 4);
  REQUIRE(cudaMemcpy2D(data, pitch, pixels, kRowBytes, kRowBytes, kHeight, cudaMemcpyHostToDevice) == cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);

  g_autoptr(GError) error = nullptr;
  GstElement* pipeline = gst_parse_launch(
      "appsrc name=source format=time ! cudaj2kenc name=encoder backend=cuda ! tee name=split "
      "split. ! queue ! appsink name=coded sync=false "
      "split. ! queue ! cudaj2kdec ! video/x-raw,format=RGBA ! appsink name=decoded sync=false",
      &error);
  if (error != nullptr) g_error("%s", error->message);

  // The elements avoid a copy only for memory in their CUDA context, so give them the application's context.
  GstCudaContext* context = wrap_current_context();
  g_autoptr(GstContext) shared_context = gst_context_new_cuda_context(context);
  gst_element_set_context(pipeline, shared_context);

  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_RGBA, kWidth, kHeight);
  g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
  gst_caps_set_features(caps, 0, gst_caps_features_from_string(GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY));
  GstElement* source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
  gst_app_src_set_caps(GST_APP_SRC(source), caps);
  REQUIRE(gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE);

  gint released = FALSE;
  GstBuffer* frame = wrap_allocation(context, info, data, pitch, &released);
  REQUIRE(gst_app_src_push_buffer(GST_APP_SRC(source), frame) == GST_FLOW_OK);
  GstBuffer* codestream = pull_buffer(pipeline, "coded");
  GstBuffer* decoded = pull_buffer(pipeline, "decoded");

  const gboolean is_exact = gst_buffer_memcmp(decoded, 0, pixels, sizeof pixels) == 0;
  const guint64 copied_bytes = get_raw_bytes_copied(pipeline);
  g_print("%zu bytes from a pitch of %zu, %" G_GUINT64_FORMAT " bytes of pixels copied: %s\n",
          gst_buffer_get_size(codestream), pitch, copied_bytes, is_exact ? "exact" : "WRONG");

  gst_buffer_unref(codestream);
  gst_buffer_unref(decoded);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_object_unref(source);
  gst_object_unref(pipeline);
  gst_object_unref(context);
  REQUIRE(g_atomic_int_get(&released) && cudaFree(data) == cudaSuccess);
  return !is_exact || copied_bytes != 0;
}
