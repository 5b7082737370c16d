// Quality layers: their packets in every progression, their sizes, and the quality of each prefix.
#include <glib.h>

#include <cmath>
#include <numeric>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/reference/marker_reader.h"
#include "tests/support/reference/reference_decoders.h"

namespace j2k::test {
namespace {

DecoderSettings make_prefix_settings(u32 layer_count) {
  DecoderSettings settings;
  settings.max_layers = layer_count;
  return settings;
}

// Returns the size of `stream` up to the end of each layer, plus EOC. It must have LRCP, PLT and one tile.
std::vector<u64> measure_layer_prefixes(const Bytes& stream, u32 layer_count) {
  const CodestreamMarkers::TilePart tile_part = CodestreamMarkers(stream).tile_parts.at(0);
  const std::span<const u32> lengths = tile_part.packet_lengths;
  std::vector<u64> sizes;
  for (u32 count = 1; count <= layer_count; ++count) {
    const std::span<const u32> prefix = lengths.first(lengths.size() / layer_count * count);
    sizes.push_back(std::reduce(prefix.begin(), prefix.end(), u64{tile_part.data_offset + 2}));
  }
  return sizes;
}

const TestCase kLayersPackets("/layers/packets", [] {
  for (const u32 seed : get_seeds(0, 50)) {
    g_test_message("seed %u", seed);
    Random random(seed);
    const u32 width = random.next_int(8, 90);
    const PictureFormat format = to_picture_format(seed % 3 == 0 ? GST_VIDEO_FORMAT_RGB : GST_VIDEO_FORMAT_GRAY16_LE,
                                                   width, random.next_int(8, 60));
    const Image image =
        make_image(format, random.one_in(2) ? Content::scene : random.pick(std::span(kContents)), random);
    EncoderSettings settings;
    settings.coder = BlockCoder::part1;
    settings.wavelet = random.pick({Wavelet::reversible_5_3, Wavelet::irreversible_9_7});
    settings.progression = static_cast<Progression>(seed % 5);
    settings.level_count = random.next_int(0, 3);
    settings.block_width = random.pick({4U, 8U, 64U});
    settings.block_height = random.pick({4U, 16U});
    if (random.one_in(2)) settings.precincts = {{32, 16}};
    if (random.one_in(3)) settings.tile_width = settings.tile_height = 32;
    settings.tlm = random.one_in(2);
    settings.plt = random.one_in(2);
    RateTarget rate{settings.wavelet == Wavelet::reversible_5_3 ? 0 : 0.002};
    const Image expected = decode(encode(image, format, settings, rate));

    settings.layer_count = seed == 0 ? kMaxLayerCount : 1 + seed / 2;
    Bytes stream = encode(image, format, settings, rate);
    g_assert_cmpint(compute_peak_error(decode(stream), expected), ==, 0);
    if (random.one_in(2)) {
      const u64 min_bytes = encode(make_flat_image(format, 0.5), format, settings, rate).size();
      rate = {0, std::midpoint<u64>(min_bytes, stream.size())};
      stream = encode(image, format, settings, rate);
      g_assert_cmpuint(stream.size(), <=, rate.max_bytes);
    }
    g_assert_cmpuint(CodestreamMarkers(stream).get_field(kCod, 2, 2), ==, settings.layer_count);
    const i32 tolerance = settings.wavelet == Wavelet::reversible_5_3 ? 0 : get_lossy_tolerance(image[0].depth);
    for (u32 count = 1; count <= settings.layer_count; ++count) {
      const DecoderSettings prefix = make_prefix_settings(count);
      g_assert_cmpint(compute_peak_error(openjpeg_decode(stream, prefix), decode(stream, format, {}, prefix).image), <=,
                      tolerance);
    }
  }
});

const TestCase kLayersSizesAndQuality("/layers/sizes-and-quality", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_I422_10LE, 320, 192);
  for (const u32 seed : get_seeds(0, 4)) {
    Random random(seed);
    const Image image = make_image(format, Content::scene, random);
    const bool is_lossless = seed % 2 == 0, has_sizes = seed % 4 < 2;
    EncoderSettings settings;
    settings.wavelet = is_lossless ? Wavelet::reversible_5_3 : Wavelet::irreversible_9_7;
    settings.level_count = 4;
    settings.block_width = settings.block_height = 32;
    settings.plt = true;
    settings.layer_count = 4;
    if (has_sizes) settings.layer_max_bytes = {5'000, 7'000, 20'000};
    const u64 max_bytes = is_lossless ? 0 : 32'000;
    const Bytes stream = encode(image, format, settings, {0, max_bytes});
    std::vector<u64> sizes = measure_layer_prefixes(stream, settings.layer_count);
    g_assert_cmpuint(sizes.back(), ==, stream.size());
    if (is_lossless) g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), image), ==, 0);
    if (!is_lossless) g_assert_cmpfloat_with_epsilon(stream.size(), 0.99 * max_bytes, 0.01 * max_bytes + 0.5);
    for (u32 layer = 0; layer + 1 < settings.layer_count; ++layer) {
      if (has_sizes) g_assert_cmpuint(sizes[layer], <=, settings.layer_max_bytes[layer]);
      const double expected_bytes = has_sizes ? settings.layer_max_bytes[layer] : sizes[layer + 1] / 2.0;
      g_assert_cmpfloat_with_epsilon(sizes[layer] / expected_bytes, 1, has_sizes ? 0.03 : 0.08);
    }

    // The reference has no PLT.
    const u64 plt_bytes =
        CodestreamMarkers(stream).tile_parts[0].data_offset - CodestreamMarkers(stream).tile_parts[0].start_offset - 14;
    for (u64& size : sizes) size -= plt_bytes;
    settings.layer_max_bytes.assign(sizes.begin(), sizes.end() - 1);
    const Bytes reference = openjpeg_encode_within(image, format, settings, is_lossless ? 0 : sizes.back());
    for (u32 count = 1; count <= settings.layer_count - (is_lossless ? 1 : 0); ++count) {
      const double psnr = compute_psnr(openjpeg_decode(stream, make_prefix_settings(count)), image);
      const double reference_psnr = compute_psnr(openjpeg_decode(reference, make_prefix_settings(count)), image);
      g_test_message("seed %u, %u layers: %.2f dB, OpenJPEG %.2f dB", seed, count, psnr, reference_psnr);
      g_assert_cmpfloat(psnr, >=, reference_psnr - 0.2);
    }
  }
});

// The later layers' packet headers constrain the earlier layers, and a layer can exceed the whole frame.
const TestCase kLayersCloseSizes("/layers/close-sizes", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY8, 96, 64);
  for (const u32 seed : get_seeds(0, 20)) {
    Random random(seed);
    const Image image = make_image(format, seed % 2 == 0 ? Content::scene : Content::noise, random);
    EncoderSettings settings;
    settings.wavelet = random.pick({Wavelet::reversible_5_3, Wavelet::irreversible_9_7});
    settings.block_width = settings.block_height = random.pick({8U, 64U});
    settings.plt = true;
    settings.layer_count = 6;
    for (u64 bytes = 300; settings.layer_max_bytes.size() < 5; bytes += random.pick({1, 10, 300, 2000}))
      settings.layer_max_bytes.push_back(bytes);
    const u64 max_bytes = random.next_int(400, 4000);
    const std::vector<u64> sizes = measure_layer_prefixes(encode(image, format, settings, {0, max_bytes}), 6);
    for (u32 layer = 0; layer < 6; ++layer)
      g_assert_cmpuint(sizes[layer], <=, layer < 5 ? settings.layer_max_bytes[layer] : max_bytes);
  }
});

const TestCase kLayersInvalidSettings("/layers/invalid-settings", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_I422_10LE, 64, 64);
  const Image image = make_flat_image(format, 0.25);
  const auto expect_refusal = [&](const char* message, u32 layer_count, std::vector<u64> sizes,
                                  std::optional<BlockCoder> coder = {}, Profile profile = Profile::none) {
    EncoderSettings settings;
    settings.profile = profile;
    settings.frame_rate = {24};
    settings.coder = coder;
    settings.layer_count = layer_count;
    settings.layer_max_bytes = std::move(sizes);
    expect_error(ErrorCode::invalid_argument, message, [&] { encode(image, format, settings, {}); });
  };
  expect_refusal("from 1 to 100, not 0", 0, {});
  expect_refusal("from 1 to 100, not 101", 101, {});
  expect_refusal("require the Part 1 coder", 2, {}, BlockCoder::ht);
  expect_refusal("profile=imf requires one quality layer, not 2", 2, {}, {}, Profile::imf);
  expect_refusal("require 2 layer sizes, not 1", 3, {1000});
  expect_refusal("1000 follows 2000", 3, {2000, 1000});
  expect_refusal("50 bytes for layer 1 is too small", 2, {50});
});

}  // namespace
}  // namespace j2k::test
