// Encodes an RGB picture in host memory losslessly, and decodes it again. It uses the GPU if there is one.
//
//     cc library_host.c $(pkg-config --cflags --libs cudaj2k) -o library_host
#include <cudaj2k.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kWidth = 640, kHeight = 360, kPitch = 3 * kWidth };

static uint8_t original[kHeight * kPitch], decoded[kHeight * kPitch];

static void check_status(cudaj2k_status status) {
  if (status == CUDAJ2K_OK) return;
  fprintf(stderr, "%s\n", cudaj2k_last_error());
  exit(1);
}

int main(void) {
  for (size_t i = 0; i < sizeof original; ++i) original[i] = i % kPitch * (i / kPitch) / 512 + 85 * (i % 3);

  cudaj2k_device* device;
  const int on_gpu = cudaj2k_device_new_cuda(NULL, &device) == CUDAJ2K_OK;
  if (!on_gpu) check_status(cudaj2k_device_new_cpu(&device));

  const cudaj2k_component rgb[] = {
      {.depth = 8, .offset = 0, .step = 3}, {.depth = 8, .offset = 1, .step = 3}, {.depth = 8, .offset = 2, .step = 3}};
  const cudaj2k_format format = {.struct_size = sizeof format,
                                 .width = kWidth,
                                 .height = kHeight,
                                 .components = rgb,
                                 .component_count = 3,
                                 .color = CUDAJ2K_COLOR_RGB};
  cudaj2k_plane plane = {original, kPitch, sizeof original};
  const cudaj2k_picture picture = {.struct_size = sizeof picture, .planes = &plane, .plane_count = 1};

  cudaj2k_encoder* encoder;
  cudaj2k_frame* encoded;
  const uint8_t* bytes;
  size_t size;
  check_status(cudaj2k_encoder_new(device, &format, NULL, &encoder));
  check_status(cudaj2k_encoder_submit(encoder, &picture, NULL, &encoded));
  check_status(cudaj2k_frame_collect(encoded, &bytes, &size));

  const cudaj2k_image* image;
  cudaj2k_decoder* decoder;
  cudaj2k_frame* frame;
  plane.data = decoded;
  check_status(cudaj2k_inspect(bytes, size, NULL, &image));
  check_status(cudaj2k_decoder_new(device, image, &format, &decoder));
  check_status(cudaj2k_decoder_submit(decoder, bytes, size, &picture, &frame));
  check_status(cudaj2k_frame_collect(frame, NULL, NULL));

  const int is_exact = memcmp(original, decoded, sizeof original) == 0;
  printf("%ux%u in %zu bytes on the %s: %s\n", image->format->width, image->format->height, size,
         on_gpu ? "GPU" : "CPU", is_exact ? "exact" : "WRONG");

  cudaj2k_frame_free(frame);
  cudaj2k_decoder_free(decoder);
  cudaj2k_image_free(image);
  cudaj2k_frame_free(encoded);
  cudaj2k_encoder_free(encoder);
  cudaj2k_device_free(device);
  return !is_exact;
}
