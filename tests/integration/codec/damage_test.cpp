// Tests decoding of truncated, corrupt and oversized codestreams.
#include <glib.h>

#include <algorithm>
#include <utility>

#include "codec/syntax/markers.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/poisoned_device.h"
#include "tests/support/reference/part1_streams.h"

namespace j2k::test {
namespace {

size_t find_marker(const Bytes& stream, Marker marker, u32 skip_count = 0) {
  const u8 code[] = {0xFF, static_cast<u8>(marker)};
  auto match = std::ranges::search(stream, code).begin();
  for (; skip_count > 0; --skip_count) match = std::search(match + 1, stream.end(), code, code + 2);
  return match - stream.begin();
}

void write_big_endian(Bytes& stream, size_t offset, u64 value, u32 byte_count) {
  while (byte_count-- > 0) stream.at(offset++) = value >> 8 * byte_count;
}

void expect_codestream_error(const DecodedImage& result, ErrorCode code, const std::string& substring) {
  g_assert_true(result.codestream_error.has_value());
  expect_error(code, substring, [&] { throw Error(*result.codestream_error); });
}

struct EncodedScene {
  explicit EncodedScene(u32 tile_size = 0) {
    EncoderSettings settings;
    settings.tile_width = settings.tile_height = tile_size;
    settings.block_width = settings.block_height = 16;
    stream = encode(image, format, settings);
  }

  Random random{1};
  PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY8, 128, 64);
  Image image = make_image(format, Content::scene, random);
  Bytes stream;
};

const TestCase kDamageTruncation("/damage/truncation", [] {
  const EncodedScene scene;
  double previous_psnr = 0;
  for (const size_t eighths : {1, 2, 4, 7}) {
    const Bytes truncated(scene.stream.data(), scene.stream.data() + scene.stream.size() * eighths / 8);
    const DecodedImage result = decode(truncated, scene.format);
    expect_codestream_error(result, ErrorCode::truncated,
                            "truncated tile-part at byte " + std::to_string(find_marker(truncated, Marker::sot)));
    const double current_psnr = compute_psnr(result.image, scene.image);
    g_assert_cmpfloat(current_psnr, >, std::max(std::exchange(previous_psnr, current_psnr), 25.0));
  }
  g_assert_cmpint(compute_peak_error(decode(Bytes(scene.stream.begin(), scene.stream.end() - 2)), scene.image), ==, 0);
});

const TestCase kDamageErrorConfinedToTile("/damage/error-confined-to-tile", [] {
  EncodedScene scene(64);
  const size_t sot_offset = find_marker(scene.stream, Marker::sot);
  write_big_endian(scene.stream, sot_offset + 4, 7, 2);
  const DecodedImage result = decode(scene.stream, scene.format);
  expect_codestream_error(result, ErrorCode::malformed,
                          "SOT at byte " + std::to_string(sot_offset) + ": tile index 7 is out of range");
  const Rect right_tile{{64, 128}, {0, 64}};
  g_assert_cmpint(
      compute_peak_error({crop_component(result.image[0], right_tile)}, {crop_component(scene.image[0], right_tile)}),
      ==, 0);
  g_assert_true(crop_component(result.image[0], {{0, 64}, {0, 64}}).samples == std::vector<i32>(64 * 64, 128));
});

const TestCase kDamageErrorConfinedToBlock("/damage/error-confined-to-block", [] {
  EncodedScene scene;
  write_big_endian(scene.stream, scene.stream.size() - 3, 0xFF, 1);  // The last block's Scup.
  const DecodedImage result = decode(scene.stream, scene.format);
  expect_codestream_error(result, ErrorCode::malformed, "code-block at byte");
  const Rect intact_area{{0, 90}, {0, 64}};
  g_assert_cmpint(
      compute_peak_error({crop_component(result.image[0], intact_area)}, {crop_component(scene.image[0], intact_area)}),
      ==, 0);
});

const TestCase kDamageSegmentationSymbols("/damage/segmentation-symbols", [] {
  Random random(3);
  const Image image{make_component(64, 64, 8, Content::noise, random)};
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.numresolution = parameters.tcp_numlayers = parameters.cp_disto_alloc = 1;
  parameters.mode = BlockStyle::kSegmentationSymbols;
  Bytes stream = openjpeg_encode(image, {0, {{0, 64}, {0, 64}}, {}, {{}}}, parameters).value();
  stream[stream.size() * 3 / 4] ^= 0x10;
  const DecodedImage result = decode(stream, make_planar_format(read_image_info(stream)));
  expect_codestream_error(result, ErrorCode::malformed, "code-block at byte");
  // The last quarter of the bytes codes the last three bit-planes.
  g_assert_cmpint(compute_peak_error(result.image, image), <, 8);
});

const TestCase kDamagePsot0IsValid("/damage/psot-0-is-valid", [] {
  EncodedScene scene(64);
  write_big_endian(scene.stream, find_marker(scene.stream, Marker::sot, 1) + 6, 0, 4);
  g_assert_cmpint(compute_peak_error(decode(scene.stream), scene.image), ==, 0);
});

// For any input, the decoded picture depends only on the input: not on the backend, nor on initial memory contents.
const TestCase kDamageMutations("/damage/mutations", [] {
  u32 decoded_count = 0;
  DecoderSettings settings;
  settings.max_pixels = 1U << 18;
  const std::vector<u32> seed_list = get_seeds(0, 400);
  for (const u32 seed : seed_list) {
    Random random(seed);
    Bytes stream = seed % 4 == 0 ? EncodedScene(seed % 8 * 12).stream : Part1Stream(seed).bytes;
    for (u32 mutation_count = random.next_int(1, 6); mutation_count > 0; --mutation_count)
      stream[random.next_int(2, stream.size() - 1)] = random.next_int(0, 255);
    if (random.one_in(3)) stream.resize(random.next_int(1, stream.size()));
    try {
      const ImageInfo info = read_image_info(stream, settings);
      const DecodedImage result = decode(stream, make_planar_format(info), {}, settings);
      const DecodedImage second_result =
          decode_on_device(make_poisoned_cpu_device(0x3C), stream, make_planar_format(info), {}, settings);
      g_assert_cmpint(compute_peak_error(result.image, second_result.image), ==, 0);
      ++decoded_count;
    } catch (const Error& error) {
      g_assert_true(error.get_code() != ErrorCode::device_failure && error.get_code() != ErrorCode::invalid_argument);
    }
  }
  g_assert_cmpuint(decoded_count, >, seed_list.size() / 2);
});

const TestCase kDamageRejectedHeaders("/damage/rejected-headers", [] {
  const EncodedScene scene;
  const size_t siz_offset = find_marker(scene.stream, Marker::siz);
  const size_t cod_offset = find_marker(scene.stream, Marker::cod);
  struct Patch {
    size_t offset;
    u64 value;
    u32 byte_count;
  };
  const auto expect_rejected = [&](ErrorCode code, const char* substring, std::initializer_list<Patch> patches) {
    Bytes stream = scene.stream;
    for (const Patch& patch : patches) write_big_endian(stream, patch.offset, patch.value, patch.byte_count);
    expect_error(code, substring, [&] {
      // The picture is never written, so a single row of memory is enough.
      const ImageInfo info = read_image_info(stream);
      Bytes row(size_t{2} * info.width);
      Decoder(get_test_device(), info, make_planar_format(info))
          .submit(stream, {{{row.data(), std::ssize(row), SIZE_MAX}}})
          .get();
    });
  };
  const auto pack_square_size = [](u64 side) { return side << 32 | side; };
  expect_rejected(ErrorCode::unsupported, "Part 2 extension for trellis-coded quantisation",
                  {{siz_offset + 4, 0x8004, 2}});
  expect_rejected(ErrorCode::unsupported, "Part 2 extension for arbitrary transformation kernels",
                  {{cod_offset + 13, 2, 1}});
  expect_rejected(ErrorCode::unsupported, "Part 2 extension for multiple component", {{cod_offset + 8, 2, 1}});
  expect_rejected(ErrorCode::unsupported, "17 bits", {{siz_offset + 40, 16, 1}});
  expect_rejected(ErrorCode::malformed, "malformed COD at byte 55: the layer count is 0", {{cod_offset + 6, 0, 2}});
  expect_rejected(ErrorCode::malformed, "mixed HT and Part 1", {{cod_offset + 12, 0xC1, 1}});
  expect_rejected(ErrorCode::malformed, "mixed HT and Part 1", {{cod_offset + 12, 0xC4, 1}});
  expect_rejected(ErrorCode::malformed, "has no step for resolution 6", {{cod_offset + 9, 6, 1}});
  expect_rejected(ErrorCode::over_limit, "max-pixels",
                  {{siz_offset + 6, pack_square_size(30000), 8}, {siz_offset + 22, pack_square_size(30000), 8}});
  expect_rejected(
      ErrorCode::over_limit, "too large",
      {{siz_offset + 6, pack_square_size(UINT32_MAX), 8}, {siz_offset + 22, pack_square_size(UINT32_MAX), 8}});
  expect_rejected(ErrorCode::malformed, "maximum 65535",
                  {{siz_offset + 6, pack_square_size(20000), 8}, {siz_offset + 22, pack_square_size(64), 8}});
  expect_rejected(ErrorCode::over_limit, "code-blocks",
                  {{siz_offset + 6, pack_square_size(20000), 8},
                   {siz_offset + 22, pack_square_size(20000), 8},
                   {cod_offset + 9, 0, 3}});
  expect_rejected(ErrorCode::over_limit, "packets",
                  {{siz_offset + 6, pack_square_size(16000), 8},
                   {siz_offset + 22, pack_square_size(16000), 8},
                   {cod_offset + 6, 65535, 2}});
  DecoderSettings settings;
  settings.reduce = 6;
  expect_error(ErrorCode::invalid_argument, "the image has 5 decomposition levels",
               [&] { read_image_info(scene.stream, settings); });
  settings = {};
  settings.region = {128, 0, 4, 4};
  expect_error(ErrorCode::invalid_argument, "selects no pixels of the 128x64 image",
               [&] { read_image_info(scene.stream, settings); });
});

}  // namespace
}  // namespace j2k::test
