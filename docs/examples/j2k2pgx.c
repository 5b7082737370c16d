// Decodes a JPEG 2000 codestream or file, and writes component c of the codestream to OUT_c.pgx.
//
//     j2k2pgx IN OUT [--reduce N] [--backend cpu|cuda]
#include <cudaj2k.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int condition, const char* message, const char* detail) {
  if (condition) return;
  fprintf(stderr, "j2k2pgx: %s%s\n", message, detail);
  exit(1);
}

static void check_status(cudaj2k_status status) {
  if (status == CUDAJ2K_DAMAGED) fprintf(stderr, "j2k2pgx: warning: %s\n", cudaj2k_last_error());
  require(status == CUDAJ2K_OK || status == CUDAJ2K_DAMAGED, cudaj2k_last_error(), "");
}

static void* check_allocation(void* memory) {
  require(memory != NULL, "out of memory", "");
  return memory;
}

static char* read_file(const char* path, size_t* size) {
  FILE* file = fopen(path, "rb");
  require(file != NULL, "cannot read ", path);
  char* bytes = NULL;
  *size = 0;
  for (size_t capacity = 1 << 20; !feof(file); capacity *= 2) {
    bytes = check_allocation(realloc(bytes, capacity));
    *size += fread(bytes + *size, 1, capacity - *size, file);
    require(!ferror(file), "cannot read ", path);
  }
  fclose(file);
  return bytes;
}

static void write_pgx(const char* path, cudaj2k_component component, cudaj2k_size size, cudaj2k_plane plane) {
  FILE* file = fopen(path, "wb");
  require(file != NULL, "cannot write ", path);
  fprintf(file, "PG ML %c%u %u %u\n", component.is_signed ? '-' : '+', component.depth, size.width, size.height);
  for (size_t y = 0; y < size.height; ++y) {
    const uint16_t* row = (const uint16_t*)((const char*)plane.data + y * plane.pitch);
    for (size_t x = 0; x < size.width; ++x) {
      if (component.depth > 8) putc((uint8_t)(row[x] >> 8), file);
      putc((uint8_t)row[x], file);
    }
  }
  require(!ferror(file) && fclose(file) == 0, "cannot write ", path);
}

static cudaj2k_device* open_device(const char* backend) {
  cudaj2k_device* device = NULL;
  if (strcmp(backend, "cpu") != 0 && cudaj2k_device_new_cuda(NULL, &device) != CUDAJ2K_OK) {
    require(strcmp(backend, "cuda") != 0, cudaj2k_last_error(), "");
    fprintf(stderr, "j2k2pgx: using the CPU: %s\n", cudaj2k_last_error());
  }
  if (device == NULL) check_status(cudaj2k_device_new_cpu(&device));
  return device;
}

static void convert_file(const char* input_path, const char* output_prefix, const cudaj2k_decoder_options* options,
                         const char* backend) {
  size_t size;
  char* bytes = read_file(input_path, &size);
  const cudaj2k_image* image;
  check_status(cudaj2k_inspect(bytes, size, options, &image));
  cudaj2k_device* device = open_device(backend);
  cudaj2k_decoder* decoder;
  check_status(cudaj2k_decoder_new(device, image, NULL, &decoder));

  const size_t component_count = image->format->component_count;
  cudaj2k_plane* planes = check_allocation(calloc(component_count, sizeof *planes));
  check_status(cudaj2k_measure_planes(image->format, planes, component_count));
  for (size_t c = 0; c < component_count; ++c) planes[c].data = check_allocation(malloc(planes[c].size));
  const cudaj2k_picture picture = {.struct_size = sizeof picture, .planes = planes, .plane_count = component_count};
  cudaj2k_frame* frame;
  check_status(cudaj2k_decoder_submit(decoder, bytes, size, &picture, &frame));
  check_status(cudaj2k_frame_collect(frame, NULL, NULL));

  for (size_t c = 0; c < component_count; ++c) {
    char path[FILENAME_MAX];
    require(snprintf(path, sizeof path, "%s_%zu.pgx", output_prefix, c) < (int)sizeof path,
            "the output path exceeds FILENAME_MAX: ", output_prefix);
    write_pgx(path, image->format->components[c], image->sizes[c], planes[c]);
    free(planes[c].data);
  }
  cudaj2k_frame_free(frame);
  cudaj2k_decoder_free(decoder);
  cudaj2k_device_free(device);
  cudaj2k_image_free(image);
  free(planes);
  free(bytes);
}

int main(int argc, char** argv) {
  const struct option long_options[] = {
      {"reduce", required_argument, NULL, 'r'}, {"backend", required_argument, NULL, 'b'}, {0}};
  cudaj2k_decoder_options options = {.struct_size = sizeof options, .raw_components = 1, .half_floats = 1};
  const char* backend = "";
  int is_valid = 1;
  for (int option_code; is_valid && (option_code = getopt_long(argc, argv, "", long_options, NULL)) != -1;) {
    if (option_code == 'r') {
      const size_t digit_count = strspn(optarg, "0123456789");
      is_valid = digit_count > 0 && digit_count < 3 && optarg[digit_count] == '\0';
      options.reduce = strtoul(optarg, NULL, 10);
    } else {
      backend = optarg;
      is_valid = option_code == 'b' && (strcmp(backend, "cpu") == 0 || strcmp(backend, "cuda") == 0);
    }
  }
  if (!is_valid || argc - optind != 2) {
    fputs("usage: j2k2pgx IN OUT [--reduce N] [--backend cpu|cuda]\n", stderr);
    return 2;
  }
  convert_file(argv[optind], argv[optind + 1], &options, backend);
}
