// Tests invalid arguments, and structs from older and newer versions of the header.
#include <cmath>
#include <thread>

#include "tests/integration/library/c_api_wrappers.h"

namespace j2k::test::c {
namespace {

constexpr cudaj2k_status kInvalid = CUDAJ2K_INVALID_ARGUMENT;

// Valid arguments for every call. Each test case invalidates one of them.
struct Arguments {
  CFormat format = make_planar_c_format(32, 16, 3, 8, CUDAJ2K_COLOR_RGB);
  Image source = make_flat_image(format.to_picture_format(), 0.25);
  cudaj2k_encoder_options encoder_options{sizeof encoder_options};
  cudaj2k_decoder_options decoder_options{sizeof decoder_options};
  PlaneLayout plane_layout;
  CPicture buffer{format, source, plane_layout};
  Bytes stream = encode(source, format, encoder_options, plane_layout);

  cudaj2k_status try_encode() {
    auto* encoder = reinterpret_cast<cudaj2k_encoder*>(this);  // A failure must overwrite it.
    cudaj2k_status status = cudaj2k_encoder_new(open_device().get(), &format.c, &encoder_options, &encoder);
    cudaj2k_frame* frame = nullptr;
    if (status == CUDAJ2K_OK) status = cudaj2k_encoder_submit(encoder, &buffer.c, nullptr, &frame);
    cudaj2k_encoder_free(encoder);
    cudaj2k_frame_free(frame);
    return status;
  }

  cudaj2k_status try_decode() {
    const cudaj2k_image* image = nullptr;
    cudaj2k_decoder* decoder = nullptr;
    cudaj2k_frame* frame = nullptr;
    cudaj2k_status status = cudaj2k_inspect(stream.data(), stream.size(), &decoder_options, &image);
    if (status == CUDAJ2K_OK) status = cudaj2k_decoder_new(open_device().get(), image, &format.c, &decoder);
    if (status == CUDAJ2K_OK) status = cudaj2k_decoder_submit(decoder, stream.data(), stream.size(), &buffer.c, &frame);
    cudaj2k_image_free(image);
    cudaj2k_decoder_free(decoder);
    cudaj2k_frame_free(frame);
    return status;
  }
};

struct InvalidArgumentCase {
  cudaj2k_status status;
  const char* substring;
  void (*invalidate)(Arguments&);
};

enum class Operation : u8 { encode, decode };

void expect_rejections(Operation operation, std::span<const InvalidArgumentCase> cases) {
  const auto try_operation = [&](Arguments& args) {
    return operation == Operation::encode ? args.try_encode() : args.try_decode();
  };
  Arguments valid_arguments;
  expect_ok(try_operation(valid_arguments));
  for (const InvalidArgumentCase& test_case : cases) {
    Arguments args;
    test_case.invalidate(args);
    expect_status(test_case.status, test_case.substring, try_operation(args));
  }
}

const TestCase kLibraryInvalidFormatsAndPictures("/library/invalid-formats-and-pictures", [] {
  const InvalidArgumentCase cases[] = {
      {kInvalid, "struct_size of the format", [](auto& args) { args.format.c.struct_size = 0; }},
      {kInvalid, "is empty", [](auto& args) { args.format.c.width = 0; }},
      {CUDAJ2K_OVER_LIMIT, "too large", [](auto& args) { args.format.c.height = ~0U; }},
      {kInvalid, "components is null", [](auto& args) { args.format.c.components = nullptr; }},
      {kInvalid, "components, not 0", [](auto& args) { args.format.c.component_count = 0; }},
      {kInvalid, "component_count", [](auto& args) { args.format.c.component_count = SIZE_MAX; }},
      {kInvalid, "at least 3", [](auto& args) { args.format.c.component_count = 2; }},
      {kInvalid, "value of color", [](auto& args) { args.format.c.color = 5; }},
      {kInvalid, "value of rgb_space", [](auto& args) { args.format.c.rgb_space = 2; }},
      {kInvalid, "invalid packed format", [](auto& args) { args.format.c.slots_per_word = 3; }},
      {kInvalid, "0 bits", [](auto& args) { args.format.components[1].depth = 0; }},
      {kInvalid, "17 bits", [](auto& args) { args.format.components[1].depth = 17; }},
      {kInvalid, "depth of 264", [](auto& args) { args.format.components[1].depth = 264; }},
      {kInvalid, "step of 257", [](auto& args) { args.format.components[1].step = 257; }},
      {kInvalid, "has 10 planes", [](auto& args) { args.format.components[1].plane = 9; }},
      {CUDAJ2K_UNSUPPORTED, "does not know", [](auto& args) { args.format.components[2].reserved[1] = 1; }},
      {kInvalid, "is_float and a depth of 8", [](auto& args) { args.format.components[2].is_float = 1; }},
      {kInvalid, "struct_size of the picture", [](auto& args) { args.buffer.c.struct_size = 9; }},
      {kInvalid, "planes is null", [](auto& args) { args.buffer.c.planes = nullptr; }},
      {kInvalid, "3 planes, not 2", [](auto& args) { args.buffer.c.plane_count = 2; }},
      {kInvalid, "value of memory", [](auto& args) { args.buffer.c.memory = 2; }},
      {kInvalid, "has no stream",
       [](auto& args) { args.buffer.c.memory = CUDAJ2K_MEMORY_HOST, args.buffer.c.stream = &args; }},
      {CUDAJ2K_UNSUPPORTED, "cudaStreamPerThread",
       [](auto& args) {
         args.buffer.c.memory = CUDAJ2K_MEMORY_DEVICE, args.buffer.c.stream = reinterpret_cast<void*>(2);
       }},
      {kInvalid, "data pointer is null", [](auto& args) { args.buffer.planes[2].data = nullptr; }},
      {kInvalid, "shorter than a row", [](auto& args) { args.buffer.planes[0].pitch = 31; }},
      {kInvalid, "shorter than a row", [](auto& args) { args.buffer.planes[0].pitch = -64; }},
      {kInvalid, "exceeds", [](auto& args) { --args.buffer.planes[1].size; }},
  };
  expect_rejections(Operation::encode, cases);
  expect_rejections(Operation::decode, cases);
  if (!get_test_device()->is_host()) return;
  Arguments args;
  args.buffer.c.memory = CUDAJ2K_MEMORY_DEVICE;
  expect_status(kInvalid, "device memory", args.try_encode());
});

const TestCase kLibraryInvalidEncoderOptions("/library/invalid-encoder-options", [] {
  const InvalidArgumentCase cases[] = {
      {kInvalid, "struct_size of the options", [](auto& args) { args.encoder_options.struct_size = SIZE_MAX - 7; }},
      {kInvalid, "value of profile", [](auto& args) { args.encoder_options.profile = 4; }},
      {kInvalid, "value of eyes", [](auto& args) { args.encoder_options.eyes = 3; }},
      {kInvalid, "value of coder", [](auto& args) { args.encoder_options.coder = 3; }},
      {kInvalid, "value of wavelet", [](auto& args) { args.encoder_options.wavelet = 3; }},
      {kInvalid, "value of order", [](auto& args) { args.encoder_options.order = 6; }},
      {kInvalid, "value of container", [](auto& args) { args.encoder_options.container = 3; }},
      {kInvalid, "contradicts coder",
       [](auto& args) {
         args.encoder_options.container = CUDAJ2K_CONTAINER_JP2, args.encoder_options.coder = CUDAJ2K_CODER_HT;
       }},
      {kInvalid, "set format.color",
       [](auto& args) {
         args.encoder_options.container = CUDAJ2K_CONTAINER_JPH, args.format.c.color = CUDAJ2K_COLOR_UNKNOWN;
       }},
      {kInvalid, "boxes alone",
       [](auto& args) {
         args.encoder_options.container = CUDAJ2K_CONTAINER_JPH, args.encoder_options.rate.max_bytes = 80;
       }},
      {kInvalid, "value of layers", [](auto& args) { args.encoder_options.layers = 101; }},
      {kInvalid, "require the Part 1 coder",
       [](auto& args) { args.encoder_options.layers = 2, args.encoder_options.container = CUDAJ2K_CONTAINER_JPH; }},
      {kInvalid, "value of mct", [](auto& args) { args.encoder_options.mct = ~0U; }},
      {kInvalid, "step must be", [](auto& args) { args.encoder_options.rate.step = NAN; }},
      {kInvalid, "step must be", [](auto& args) { args.encoder_options.rate.step = cudaj2k_step_for_quality(101); }},
      {kInvalid, "step must be", [](auto& args) { args.encoder_options.rate = {-1, 5000}; }},
      {kInvalid, "step", [](auto& args) { args.encoder_options.wavelet = CUDAJ2K_WAVELET_9_7; }},
      {kInvalid, "takes no step",
       [](auto& args) { args.encoder_options.wavelet = CUDAJ2K_WAVELET_5_3, args.encoder_options.rate = {0.1}; }},
      {kInvalid, "qfactor must be", [](auto& args) { args.encoder_options.qfactor = 101; }},
      {kInvalid, "rate.step of 0",
       [](auto& args) { args.encoder_options.qfactor = 80, args.encoder_options.rate = {0.1}; }},
      {kInvalid, "size limit", [](auto& args) { args.encoder_options.rate.max_bytes = 10; }},
      {kInvalid, "profile=dci requires", [](auto& args) { args.encoder_options.profile = CUDAJ2K_PROFILE_DCI; }},
      {kInvalid, "651041 bytes per eye",
       [](auto& args) {
         args.encoder_options = {.struct_size = sizeof args.encoder_options,
                                 .rate = {0, 651'042},
                                 .profile = CUDAJ2K_PROFILE_DCI,
                                 .frames = 24,
                                 .coded_size = {64, 32},
                                 .eyes = 2};
       }},
      {kInvalid, "levels", [](auto& args) { args.encoder_options.resolutions = ~0U; }},
      {kInvalid, "power of two", [](auto& args) { args.encoder_options.block.width = 48; }},
      {kInvalid, "exceeds the frame", [](auto& args) { args.encoder_options.picture_area = {0, 1, 32, 16}; }},
      {kInvalid, "precincts is null", [](auto& args) { args.encoder_options.precinct_count = 1; }},
      {kInvalid, "unsigned samples",
       [](auto& args) {
         args.format.c.color = CUDAJ2K_COLOR_UNKNOWN;
         args.format.components[0].is_signed = 1;
         args.encoder_options.profile = CUDAJ2K_PROFILE_IMF;
         args.encoder_options.frames = 24;
       }},
  };
  expect_rejections(Operation::encode, cases);
});

const TestCase kLibraryInvalidDecoderOptions("/library/invalid-decoder-options", [] {
  const InvalidArgumentCase cases[] = {
      {kInvalid, "struct_size of the options", [](auto& args) { args.decoder_options.struct_size = 0; }},
      {CUDAJ2K_OVER_LIMIT, "pixels", [](auto& args) { args.decoder_options.max_pixels = 511; }},
      {kInvalid, "reduce", [](auto& args) { args.decoder_options.reduce = 64; }},
      {kInvalid, "selects no pixels", [](auto& args) { args.decoder_options.region = {32, 0, 8, 8}; }},
      {kInvalid, "selects no pixels", [](auto& args) { args.decoder_options.region = {1, 1, 0, 0}; }},
      {kInvalid, "exceeds the frame", [](auto& args) { args.decoder_options.picture_area = {1, 0, 32, 16}; }},
      {kInvalid, "not PQ",
       [](auto& args) {
         static constexpr cudaj2k_metadata kPq{.struct_size = sizeof kPq, .transfer = 16};
         args.decoder_options.output_metadata = &kPq;
       }},
      {CUDAJ2K_TRUNCATED, "", [](auto& args) { args.stream.clear(); }},
  };
  expect_rejections(Operation::decode, cases);
});

const TestCase kLibraryNullPointers("/library/null-pointers", [] {
  Arguments args;
  const auto device = open_device();
  const auto image = read_image_info(args.stream);
  cudaj2k_encoder* encoder = nullptr;
  cudaj2k_decoder* decoder = nullptr;
  cudaj2k_frame* frame = nullptr;
  const cudaj2k_image* output_image = nullptr;
  expect_status(kInvalid, "result", cudaj2k_device_new_cpu(nullptr));
  expect_status(kInvalid, "result", cudaj2k_device_new_cuda(nullptr, nullptr));
  expect_status(kInvalid, "format", cudaj2k_measure_planes(nullptr, args.buffer.planes.data(), 3));
  expect_status(kInvalid, "planes", cudaj2k_measure_planes(&args.format.c, nullptr, 3));
  expect_status(kInvalid, "2, not 3", cudaj2k_measure_planes(&args.format.c, args.buffer.planes.data(), 2));
  expect_status(kInvalid, "device", cudaj2k_encoder_new(nullptr, &args.format.c, nullptr, &encoder));
  expect_status(kInvalid, "format", cudaj2k_encoder_new(device.get(), nullptr, nullptr, &encoder));
  expect_status(kInvalid, "encoder", cudaj2k_encoder_submit(nullptr, &args.buffer.c, nullptr, &frame));
  expect_status(kInvalid, "picture", cudaj2k_encoder_submit(make_encoder(args.format).get(), nullptr, nullptr, &frame));
  expect_status(kInvalid, "result",
                cudaj2k_encoder_submit(make_encoder(args.format).get(), &args.buffer.c, nullptr, nullptr));
  expect_status(kInvalid, "bytes", cudaj2k_inspect(nullptr, 9, nullptr, &output_image));
  expect_status(kInvalid, "device", cudaj2k_decoder_new(nullptr, image.get(), nullptr, &decoder));
  expect_status(kInvalid, "image", cudaj2k_decoder_new(device.get(), nullptr, nullptr, &decoder));
  expect_status(kInvalid, "decoder", cudaj2k_decoder_submit(nullptr, args.stream.data(), 9, &args.buffer.c, &frame));
  expect_status(kInvalid, "bytes",
                cudaj2k_decoder_submit(make_decoder(image.get()).get(), nullptr, 9, &args.buffer.c, &frame));
  cudaj2k_transcoder* transcoder = nullptr;
  expect_status(kInvalid, "device", cudaj2k_transcoder_new(nullptr, image.get(), nullptr, &transcoder));
  expect_status(kInvalid, "image", cudaj2k_transcoder_new(device.get(), nullptr, nullptr, &transcoder));
  expect_status(kInvalid, "transcoder", cudaj2k_transcoder_submit(nullptr, args.stream.data(), 9, &frame));
  const cudaj2k_range* range = nullptr;
  expect_status(kInvalid, "result", cudaj2k_splitter_new(0, nullptr));
  expect_status(kInvalid, "splitter", cudaj2k_splitter_push(nullptr, args.stream.data(), 9, 0));
  expect_status(kInvalid, "splitter", cudaj2k_splitter_read(nullptr, &range));
  const u8* bytes = args.stream.data();
  size_t size = 1;
  expect_status(kInvalid, "frame", cudaj2k_frame_collect(nullptr, &bytes, &size));
  g_assert_true(bytes == nullptr && size == 0);
  g_assert_true(cudaj2k_encoder_depth(nullptr) == 0 && cudaj2k_decoder_depth(nullptr) == 0);
  std::jthread([] { g_assert_cmpstr(cudaj2k_last_error(), ==, ""); }).join();
});

const TestCase kLibraryOlderAndNewerStructs("/library/older-and-newer-structs", [] {
  const Arguments args;
  struct {
    cudaj2k_decoder_options known_fields;
    u64 added_field;
  } options{{.struct_size = sizeof options, .reduce = 1}, 0};
  const auto inspect_width = [&] {
    const cudaj2k_image* image = nullptr;
    const cudaj2k_status status =
        cudaj2k_inspect(args.stream.data(), args.stream.size(), &options.known_fields, &image);
    const Handle<const cudaj2k_image> owner(image, cudaj2k_image_free);
    return status == CUDAJ2K_OK ? static_cast<int>(image->format->width) : -status;
  };
  g_assert_cmpint(inspect_width(), ==, 16);
  options.added_field = 1;
  g_assert_cmpint(inspect_width(), ==, -CUDAJ2K_UNSUPPORTED);
  options.known_fields.struct_size = offsetof(cudaj2k_decoder_options, reduce);
  g_assert_cmpint(inspect_width(), ==, 32);
});

}  // namespace
}  // namespace j2k::test::c
