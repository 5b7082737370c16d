// Checks the packet lengths in PLT marker segments.
#include <glib.h>

#include <algorithm>
#include <cmath>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/boxes.h"
#include "tests/support/reference/marker_reader.h"
#include "tests/support/reference/reference_decoders.h"

namespace j2k::test {
namespace {

void append_big_endian(Bytes& bytes, u64 value, int byte_count) {
  std::ranges::copy(to_big_endian_bytes(value, byte_count), std::back_inserter(bytes));
}

// Inserts an SOP segment at each packet boundary that PLT gives. The result decodes only if those boundaries are
// correct.
Bytes insert_sop_markers(const Bytes& stream) {
  constexpr u64 kSot = 0xFF90000A, kSod = 0xFF93, kSop = 0xFF910004, kEoc = 0xFFD9;
  const CodestreamMarkers markers(stream);
  Bytes result(stream.data(), &stream[markers.tile_parts[0].start_offset]);
  size_t cod_offset = 2;
  while (read_big_endian(result, cod_offset, 2) != kCod) cod_offset += 2 + read_big_endian(result, cod_offset + 2, 2);
  result[cod_offset + 4] |= 2;
  for (const CodestreamMarkers::TilePart& tile_part : markers.tile_parts) {
    g_assert_false(tile_part.packet_lengths.empty());
    append_big_endian(result, kSot << 16 | tile_part.tile_index, 6);
    append_big_endian(
        result,
        14 + 6 * tile_part.packet_lengths.size() + (tile_part.start_offset + tile_part.length - tile_part.data_offset),
        4);
    append_big_endian(result, 1 << 16 | kSod, 4);
    const u8* packet = &stream[tile_part.data_offset];
    for (size_t packet_index = 0; packet_index < tile_part.packet_lengths.size();
         packet += tile_part.packet_lengths[packet_index++]) {
      append_big_endian(result, kSop << 16 | packet_index % 65536, 6);
      result.insert(result.end(), packet, packet + tile_part.packet_lengths[packet_index]);
    }
  }
  append_big_endian(result, kEoc, 2);
  return result;
}

void check_plt(const Image& image, const PictureFormat& format, EncoderSettings settings) {
  settings.plt = true;
  const Bytes stream = encode(image, format, settings);
  g_assert_cmpint(compute_peak_error(decode(stream), image), ==, 0);
  expect_matches_reference(stream, image, settings.wavelet);
  g_assert_cmpint(compute_peak_error(openjpeg_decode(insert_sop_markers(stream)), image), ==, 0);
}

const TestCase kPltRandomGeometry("/plt/random-geometry", [] {
  for (const u32 seed : get_seeds(0, 40)) {
    g_test_message("seed %u", seed);
    Random random(seed);
    const u32 width = random.next_int(1, 300);
    const PictureFormat format = to_picture_format(seed % 3 == 0 ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_RGB,
                                                   width, random.next_int(1, 300));
    EncoderSettings settings;
    settings.coder = seed % 2 == 0 ? BlockCoder::ht : BlockCoder::part1;
    settings.progression = static_cast<Progression>(random.next_int(0, 4));
    if (random.one_in(2)) settings.precincts = {{1U << random.next_int(2, 7), 1U << random.next_int(2, 7)}};
    if (random.one_in(2)) settings.tile_width = settings.tile_height = 128;
    check_plt(make_image(format, kContents[seed % std::size(kContents)], random), format, settings);
  }
});

const TestCase kPltMultipleSegments("/plt/multiple-segments", [] {
  Random random(1);
  EncoderSettings settings;
  settings.level_count = 0;
  settings.precincts = {{4, 4}};
  for (const u32 precinct_row_count : {130, 131, 261}) {  // 100 packets per row; 13,000 fit in a segment.
    const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY8, 400, 4 * precinct_row_count);
    check_plt(make_image(format, Content::noise, random), format, settings);
  }
});

// Adds noise to a flat image until the PLT entry for its only packet would begin with FF D9 (EOC).
const TestCase kPltNoEocEmulation("/plt/no-eoc-emulation", [] {
  constexpr i64 kMinEmulatingLength = 0x7F << 14 | 0x59 << 7;
  Random random(2);
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY16_LE, 1024, 1024);
  const std::vector<i32> noise = make_image(format, Content::noise, random)[0].samples;
  EncoderSettings settings;
  settings.level_count = 0;
  settings.plt = true;
  i64 noise_sample_count = 900'000;
  for (u32 attempt = 0; attempt < 20; ++attempt) {
    Image image = make_flat_image(format, 0.5);
    std::copy_n(noise.begin(), noise_sample_count, image[0].samples.begin());
    const Bytes stream = encode(image, format, settings);
    const CodestreamMarkers::TilePart tile_part = CodestreamMarkers(stream).tile_parts.at(0);
    const i64 excess =
        static_cast<i64>(tile_part.start_offset + tile_part.length - tile_part.data_offset) - kMinEmulatingLength;
    const bool emulates_eoc = excess >= 0 && excess < 128;
    g_assert_cmpuint(tile_part.packet_lengths.size(), ==, emulates_eoc ? 0 : 1);
    if (emulates_eoc) return expect_matches_reference(stream, image, settings.wavelet);
    noise_sample_count = std::min<i64>(noise_sample_count - std::lround((excess - 64) / 2.15), std::ssize(noise));
  }
  g_error("no image gave a packet length that emulates EOC in 20 attempts");
});

const TestCase kPltInvalidSettings("/plt/invalid-settings", [] {
  EncoderSettings settings;
  settings.plt = true;
  settings.level_count = 0;
  settings.precincts = {{16, 16}};
  expect_error(ErrorCode::over_limit, "PLT takes at most",
               [&] { Encoder(get_test_device(), to_picture_format(GST_VIDEO_FORMAT_GBR, 16000, 15056), settings); });

  EncoderSettings dci_settings;
  dci_settings.plt = true;
  dci_settings.profile = Profile::dci;
  dci_settings.wavelet = Wavelet::irreversible_9_7;
  expect_error(ErrorCode::invalid_argument, "without PLT", [&] {
    Encoder(get_test_device(), to_picture_format(GST_VIDEO_FORMAT_GBR_12LE, 2048, 1080), dci_settings);
  });
});

}  // namespace
}  // namespace j2k::test
