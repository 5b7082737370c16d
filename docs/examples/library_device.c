// Encodes 12-bit pictures that the application writes on its CUDA stream into pitched device allocations, with all
// frames in flight together. It then decodes into the same allocations and verifies them. Exits with 77 without a GPU.
//
//     nvcc library_device.c $(pkg-config --cflags --libs cudaj2k) -o library_device
#include <cuda_runtime_api.h>
#include <cudaj2k.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kWidth = 1918, kHeight = 1080, kRowBytes = 2 * kWidth, kFrameCount = 8, kPictureBytes = kRowBytes * kHeight };

#define CHECK(call) ((call) == CUDAJ2K_OK ? 0 : exit_with_error(#call, cudaj2k_last_error()))
#define CHECK_CUDA(call) ((call) == cudaSuccess ? 0 : exit_with_error(#call, cudaGetErrorString(cudaGetLastError())))

static int exit_with_error(const char* call, const char* reason) {
  fprintf(stderr, "%s: %s\n", call, reason);
  exit(1);
}

int main(void) {
  if (cudaSetDevice(0) != cudaSuccess) {
    puts("skipped: there is no GPU");
    return 77;
  }
  cudaj2k_device* device;
  CHECK(cudaj2k_device_new_cuda(NULL, &device));  // The context that cudaSetDevice made current.
  cudaStream_t stream;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  uint16_t* samples;
  CHECK_CUDA(cudaMallocHost((void**)&samples, (size_t)kFrameCount * kPictureBytes));
  for (size_t i = 0; i < (size_t)kFrameCount * kWidth * kHeight; ++i)
    samples[i] = (i % kWidth + 3 * (i / kWidth)) % 4096;
  cudaj2k_plane planes[kFrameCount];
  for (size_t n = 0; n < kFrameCount; ++n) {
    CHECK_CUDA(cudaMallocPitch(&planes[n].data, &planes[n].pitch, kRowBytes, kHeight));
    planes[n].size = planes[n].pitch * kHeight;
  }

  const cudaj2k_component gray = {.depth = 12};
  const cudaj2k_format format = {
      .struct_size = sizeof format, .width = kWidth, .height = kHeight, .components = &gray, .component_count = 1};
  cudaj2k_picture picture = {
      .struct_size = sizeof picture, .plane_count = 1, .memory = CUDAJ2K_MEMORY_DEVICE, .stream = stream};

  // The copy represents the application's kernels. The host need not synchronise: the encoder waits for the stream.
  cudaj2k_encoder* encoder;
  cudaj2k_frame* encoded[kFrameCount];
  CHECK(cudaj2k_encoder_new(device, &format, NULL, &encoder));
  for (size_t n = 0; n < kFrameCount; ++n) {
    CHECK_CUDA(cudaMemcpy2DAsync(planes[n].data, planes[n].pitch, samples + n * kWidth * kHeight, kRowBytes, kRowBytes,
                                 kHeight, cudaMemcpyHostToDevice, stream));
    picture.planes = &planes[n];
    CHECK(cudaj2k_encoder_submit(encoder, &picture, NULL, &encoded[n]));
  }

  // After a frame is collected, the application may reuse its plane. Here it clears the plane and decodes into it.
  cudaj2k_decoder* decoder = NULL;
  cudaj2k_frame* decoded[kFrameCount];
  for (size_t n = 0; n < kFrameCount; ++n) {
    const uint8_t* bytes;
    size_t size;
    CHECK(cudaj2k_frame_collect(encoded[n], &bytes, &size));
    if (decoder == NULL) {
      const cudaj2k_image* image;
      CHECK(cudaj2k_inspect(bytes, size, NULL, &image));
      CHECK(cudaj2k_decoder_new(device, image, &format, &decoder));
      cudaj2k_image_free(image);
    }
    CHECK_CUDA(cudaMemsetAsync(planes[n].data, 0, planes[n].size, stream));
    picture.planes = &planes[n];
    CHECK(cudaj2k_decoder_submit(decoder, bytes, size, &picture, &decoded[n]));
  }

  int exact_frame_count = 0;
  for (size_t n = 0; n < kFrameCount; ++n) {
    static uint16_t result[kWidth * kHeight];
    CHECK(cudaj2k_frame_collect(decoded[n], NULL, NULL));
    CHECK_CUDA(
        cudaMemcpy2D(result, kRowBytes, planes[n].data, planes[n].pitch, kRowBytes, kHeight, cudaMemcpyDeviceToHost));
    exact_frame_count += memcmp(result, samples + n * kWidth * kHeight, sizeof result) == 0;
    cudaj2k_frame_free(decoded[n]);
    cudaj2k_frame_free(encoded[n]);
    CHECK_CUDA(cudaFree(planes[n].data));
  }
  printf("%d of %d frames are exact, at a pitch of %zu\n", exact_frame_count, kFrameCount, planes[0].pitch);

  cudaj2k_decoder_free(decoder);
  cudaj2k_encoder_free(encoder);
  cudaj2k_device_free(device);
  CHECK_CUDA(cudaFreeHost(samples));
  CHECK_CUDA(cudaStreamDestroy(stream));
  return exact_frame_count != kFrameCount;
}
