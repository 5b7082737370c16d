// Tests that the memory and time of a job are bounded by its header and by the size of its codestream.
#include <glib.h>

#include "codec/api/runtime.h"
#include "codec/layout/output_description.h"
#include "codec/layout/table_sizes.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/boxes.h"
#include "tests/support/reference/part1_streams.h"
#include "tests/support/stub_device.h"

namespace j2k::test {
namespace {

struct SquareImageHeader {
  u32 side = 0, component_count = 1, level_count = 0;
  u8 log2_block_side = 6, log2_precinct_side = 15;

  // Returns a codestream of one tile, whose packets are `packet_bytes` zeros.
  Bytes make_codestream(size_t packet_bytes) const {
    const auto make_segment = [](u8 code, const Bytes& body) {
      return join({{0xFF, code}, to_big_endian_bytes(body.size() + 2, 2), body});
    };
    const Bytes size = join({to_big_endian_bytes(side, 4), to_big_endian_bytes(side, 4), Bytes(8)});
    const u8 block_code = log2_block_side - 2;
    return join({{0xFF, 0x4F},
                 make_segment(0x51, join({Bytes(2), size, size, to_big_endian_bytes(component_count, 2),
                                          join(std::vector(component_count, Bytes{7, 1, 1}))})),
                 make_segment(0x52, join({{1, 0, 0, 1, 0, static_cast<u8>(level_count), block_code, block_code, 0, 1},
                                          Bytes(level_count + 1, 0x11 * log2_precinct_side)})),
                 make_segment(0x5C, Bytes(3 * level_count + 2, 0x40)),
                 make_segment(0x90, join({Bytes(2), to_big_endian_bytes(14 + packet_bytes, 4), {0, 1}})),
                 {0xFF, 0x93},
                 Bytes(packet_bytes),
                 {0xFF, 0xD9}});
  }
};

// read_image_info builds no table, so a refusal there is from the header alone.
const TestCase kLimitRefusedFromHeader("/limit/refused-from-header", [] {
  const auto expect_refused = [](const char* substring, const SquareImageHeader& header, size_t packet_bytes,
                                 u64 max_pixels = kDefaultMaxPixels) {
    DecoderSettings settings;
    settings.max_pixels = max_pixels;
    expect_error(ErrorCode::over_limit, substring,
                 [&] { read_image_info(header.make_codestream(packet_bytes), settings); });
  };
  expect_refused("16777216 precincts", {4096, 1, 0, 6, 0}, 1);
  expect_refused("24 precincts", {8192, 4, 5, 2}, 1);
  expect_refused("16777216 code-blocks", {8192, 4, 5, 2}, 24);
  expect_refused("precincts, which exceeds the limit of 33619968", {16384, 1, 0, 6, 0}, 1, UINT64_MAX);
  // A large frame with ordinary code-blocks may be truncated, and a flat one may have small code-blocks.
  read_image_info(SquareImageHeader{16384, 4, 5, 5, 8}.make_codestream(0));
  read_image_info(SquareImageHeader{2880, 4, 5, 2}.make_codestream(24));
});

const TestCase kLimitEncoderTables("/limit/encoder-tables", [] {
  EncoderSettings settings;
  settings.precincts = {{2, 2}};
  for (const GstVideoFormat video_format : {GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_RGB}) {
    expect_error(ErrorCode::over_limit, "code-blocks", [&] {
      Encoder(std::make_shared<StubDevice>(), to_picture_format(video_format, 3840, 2160), settings);
    });
  }
});

const TestCase kLimitCountsMatchLayout("/limit/counts-match-layout", [] {
  for (const u32 seed : get_seeds(0, 60)) {
    const Part1Stream stream(seed);
    CodingParameters parameters = read_main_header(ByteReader(stream.bytes), kDefaultMaxPixels).parameters;
    Random random(seed);
    TileStyle& style = parameters.styles.overrides[random.next_int(0, parameters.siz.get_tile_count() - 1)];
    style = parameters.styles.main;
    style.components[0] = {.level_count = 7, .log2_block_size = {2, 3}, .log2_precinct_sizes = {}};
    DecoderSettings settings;
    if (seed % 2 == 0) settings.region = {random.next_int(0, 3), random.next_int(0, 3), random.next_int(1, 90), 9};
    const DecodeWindow window = compute_decode_window(parameters, settings);
    const Layout layout(parameters, window, kDefaultMaxPixels);
    const TableSizes sizes(parameters, window.area, kDefaultMaxPixels);
    g_assert_cmpuint(sizes.subband_count, ==, layout.bands.size());
    g_assert_cmpuint(sizes.precinct_count, ==, layout.precincts.size());
    g_assert_cmpuint(sizes.block_count, ==, layout.blocks.size());
  }
});

const TestCase kLimitBoxesAreNotUploaded("/limit/boxes-are-not-uploaded", [] {
  constexpr size_t kBoxBytes = 4'000'001;
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY8, 64, 64);
  Random random(1);
  const Image image = make_image(format, Content::scene, random);
  const Bytes huge_box = make_jp2_box("uuid", Bytes(kBoxBytes, 1));
  for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
    EncoderSettings settings;
    settings.coder = coder;
    const Bytes file = join({make_jp2_box("jP  ", {0x0D, 0x0A, 0x87, 0x0A}), huge_box,
                             make_jp2_box("jp2c", encode(image, format, settings), BoxLength::zero), huge_box});
    const DecodedImage result =
        decode_on_device(limit_device_memory(get_test_device(), kBoxBytes), file, format, {}, {});
    g_assert_false(result.codestream_error.has_value());
    g_assert_cmpint(compute_peak_error(result.image, image), ==, 0);
  }
});

}  // namespace
}  // namespace j2k::test
