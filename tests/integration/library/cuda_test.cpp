// Tests the C API with the caller's CUDA contexts and streams.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "tests/integration/library/c_api_wrappers.h"
#include "tests/support/reference/openjpeg.h"

#define CALL_DRIVER(name, ...)                                                                                        \
  g_assert_cmpint(reinterpret_cast<decltype(&name)>(dlsym(get_driver_library(), G_STRINGIFY(name)))(__VA_ARGS__), ==, \
                  CUDA_SUCCESS)

namespace j2k::test::c {
namespace {

void* get_driver_library() {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library;
}

bool skip_unless_cuda() {
  if (get_test_device()->is_host()) g_test_skip("this test requires the CUDA backend");
  return get_test_device()->is_host();
}

CUcontext get_current_context() {
  CUcontext context = nullptr;
  CALL_DRIVER(cuCtxGetCurrent, &context);
  return context;
}

const CFormat kGrayFormat = make_planar_c_format(256, 64, 1, 8);

const TestCase kLibraryNoGpu("/library/no-gpu", [] {
  if (int device_count = 0; cudaGetDeviceCount(&device_count) == cudaSuccess)
    return g_test_skip("this test requires a machine without a GPU");
  cudaj2k_device* device = nullptr;
  expect_status(CUDAJ2K_DEVICE_FAILED, "", cudaj2k_device_new_cuda(nullptr, &device));
  g_assert_true(device == nullptr && *cudaj2k_last_error() != '\0');
});

const TestCase kLibraryCudaCallerContext("/library/cuda/caller-context", [] {
  if (skip_unless_cuda()) return;
  g_assert_cmpint(cudaSetDevice(0), ==, cudaSuccess);
  CUcontext primary_context = get_current_context(), caller_context = nullptr;
  // Every driver has this version of cuCtxCreate.
  const auto create_context =
      reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(dlsym(get_driver_library(), "cuCtxCreate_v2"));
  g_assert_cmpint(create_context(&caller_context, 0, 0), ==, CUDA_SUCCESS);
  const size_t size = size_t{256} * 64;
  CUdeviceptr memory = 0;
  CALL_DRIVER(cuMemAlloc, &memory, size);
  CALL_DRIVER(cuMemsetD8, memory, 77, size);
  const cudaj2k_plane plane{reinterpret_cast<void*>(memory), 256, size};
  const Image expected{{256, 64, 8, std::vector<i32>(size, 77)}};

  // The first iteration selects the context by making it current; the second passes it while another is current.
  for (CUcontext current : {caller_context, primary_context}) {
    CALL_DRIVER(cuCtxSetCurrent, current);
    cudaj2k_device* device = nullptr;
    expect_ok(cudaj2k_device_new_cuda(current == caller_context ? nullptr : caller_context, &device));
    const cudaj2k_picture picture{sizeof picture, &plane, 1, CUDAJ2K_MEMORY_DEVICE};
    const Bytes stream = collect_frame(submit_frame(make_encoder(kGrayFormat, {}, device).get(), picture));
    cudaj2k_device_free(device);
    g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), expected), ==, 0);
    g_assert_true(get_current_context() == current);
  }
  CALL_DRIVER(cuCtxDestroy, caller_context);
});

// Enqueues a copy on `stream` after a delay of 250 ms. Work that ignored `stream` would run before the copy.
void enqueue_delayed_copy(const CPicture& destination, const CPicture& source, cudaStream_t stream) {
  g_assert_cmpint(cudaLaunchHostFunc(stream, [](void*) { g_usleep(G_USEC_PER_SEC / 4); }, nullptr), ==, cudaSuccess);
  g_assert_cmpint(cudaMemcpyAsync(destination.planes[0].data, source.planes[0].data, destination.planes[0].size,
                                  cudaMemcpyDeviceToDevice, stream),
                  ==, cudaSuccess);
}

void expect_stream_ordering(cudaStream_t stream) {
  const Image old_image = make_flat_image(kGrayFormat.to_picture_format(), 0.25),
              new_image = make_flat_image(kGrayFormat.to_picture_format(), 0.75);
  CPicture buffer(kGrayFormat, old_image), other_buffer(kGrayFormat, new_image);
  buffer.c.stream = stream;
  const Bytes old_codestream = encode(old_image, kGrayFormat);
  const auto encoder = make_encoder(kGrayFormat);
  const auto decoder = make_decoder(read_image_info(old_codestream).get(), &kGrayFormat.c);
  // Warm-up: an allocation may synchronise the whole device, which would hide an ordering error.
  for (int iteration = 0; iteration < 16; ++iteration) {
    collect_frame(submit_frame(encoder.get(), buffer.c));
    collect_frame(submit_frame(decoder.get(), old_codestream, buffer.c));
  }

  enqueue_delayed_copy(buffer, other_buffer, stream);
  g_assert_cmpint(compute_peak_error(openjpeg_decode(collect_frame(submit_frame(encoder.get(), buffer.c))), new_image),
                  ==, 0);

  other_buffer.storage.write_image(old_image);
  enqueue_delayed_copy(other_buffer, buffer, stream);
  collect_frame(submit_frame(decoder.get(), old_codestream, buffer.c));
  g_assert_cmpint(cudaStreamSynchronize(stream), ==, cudaSuccess);
  g_assert_cmpint(compute_peak_error(other_buffer.storage.read_image(), new_image), ==, 0);
  g_assert_cmpint(compute_peak_error(buffer.storage.read_image(), old_image), ==, 0);
}

const TestCase kLibraryCudaCallerStream("/library/cuda/caller-stream", [] {
  if (skip_unless_cuda()) return;
  cudaStream_t stream = nullptr;
  g_assert_cmpint(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), ==, cudaSuccess);
  expect_stream_ordering(stream);
  expect_stream_ordering(nullptr);
  cudaStreamDestroy(stream);
});

}  // namespace
}  // namespace j2k::test::c
