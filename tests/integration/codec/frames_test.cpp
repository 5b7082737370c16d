// With many frames in flight, each frame's result is independent of the other frames.
#include <glib.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"

namespace j2k::test {
namespace {

constexpr u32 kFrameCount = 300;  // Exceeds the encoder's number of pinned output buffers.
constexpr u32 kDistinctImageCount = 7;

const TestCase kFramesEncode("/frames/encode", [] {
  Random random(1);
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_I422_10LE, 262, 131);
  EncoderSettings settings;
  settings.wavelet = Wavelet::irreversible_9_7;
  const auto get_quant_step = [](u32 frame_index) { return 0.2 / (1U << 2 * (frame_index % kDistinctImageCount)); };
  std::deque<TestPicture> pictures;
  std::vector<Bytes> expected_streams;
  for (u32 index = 0; index < kDistinctImageCount; ++index) {
    const Image image = make_image(format, kContents[index % std::size(kContents)], random);
    pictures.emplace_back(*get_test_device(), format, PlaneLayout::make_random(random)).write_image(image);
    expected_streams.push_back(encode(image, format, settings, get_quant_step(index)));
  }
  const auto stats = std::make_shared<Stats>();
  stats->collect_timings = true;
  std::vector<std::future<EncodedFrame>> results;
  {
    Encoder encoder(get_test_device(), format, settings, stats);
    for (u32 frame_index = 0; frame_index < kFrameCount; ++frame_index) {
      results.push_back(
          encoder.submit(pictures[frame_index % kDistinctImageCount].get_picture(), get_quant_step(frame_index)));
    }
  }
  u64 total_bytes = 0;
  for (u32 frame_index = 0; frame_index < kFrameCount; ++frame_index) {
    const EncodedFrame result = results[frame_index].get();
    g_assert_true(std::ranges::equal(std::span(result.data.get(), result.size),
                                     expected_streams[frame_index % kDistinctImageCount]));
    total_bytes += result.size;
  }
  g_assert_cmpuint(stats->frame_count, ==, kFrameCount);
  g_assert_cmpuint(stats->codestream_bytes, ==, total_bytes);
  for (const char* kernel_name : {"pixels", "wavelet", "ht-cleanup", "packets"})
    g_assert_true(stats->get_timings().contains(kernel_name));
});

// With a quantiser step of 2^-10 or more, the first LL band of 16-bit samples is stored in 16 bits.
const TestCase kFrames16BitSamplesMixedSteps("/frames/16-bit-samples-mixed-steps", [] {
  constexpr double kQuantSteps[] = {0x1p-10, 0.999 * 0x1p-10, 0x1p-16};
  Random random(1);
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GBR_16LE, 262, 131);
  EncoderSettings settings;
  settings.wavelet = Wavelet::irreversible_9_7;
  const Image image = make_image(format, Content::noise, random);
  TestPicture picture(*get_test_device(), format, PlaneLayout::make_random(random));
  picture.write_image(image);
  std::vector<Bytes> expected_streams;
  for (const double quant_step : kQuantSteps) expected_streams.push_back(encode(image, format, settings, quant_step));
  const auto measure_psnr = [&](size_t index) {
    return compute_psnr(decode(expected_streams[index], format).image, image);
  };
  g_assert_cmpfloat_with_epsilon(measure_psnr(0), measure_psnr(1), 0.05);
  g_assert_cmpfloat(measure_psnr(2), >, measure_psnr(1) + 33);  // Six more bits, minus the samples' rounding.

  Encoder encoder(get_test_device(), format, settings);
  std::vector<std::future<EncodedFrame>> results(kFrameCount);
  for (u32 frame_index = 0; frame_index < kFrameCount; ++frame_index)
    results[frame_index] = encoder.submit(picture.get_picture(), kQuantSteps[frame_index % 3]);
  for (u32 frame_index = 0; frame_index < kFrameCount; ++frame_index)
    g_assert_true(to_bytes(results[frame_index].get()) == expected_streams[frame_index % 3]);
});

// The frames differ in their coding parameters, and every fifth has a truncated main header.
const TestCase kFramesDecode("/frames/decode", [] {
  Random random(2);
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_RGB, 150, 90);
  std::vector<Image> images;
  std::vector<Bytes> streams;
  for (u32 index = 0; index < kDistinctImageCount; ++index) {
    EncoderSettings settings;
    settings.level_count = index / 3;
    images.push_back(make_image(format, kContents[index % std::size(kContents)], random));
    streams.push_back(encode(images.back(), format, settings));
  }
  const auto stats = std::make_shared<Stats>();
  std::deque<TestPicture> pictures;
  for (u32 frame_index = 0; frame_index < kFrameCount; ++frame_index)
    pictures.emplace_back(*get_test_device(), format, PlaneLayout::make_random(random));
  Decoder decoder(get_test_device(), read_image_info(streams[0]), format, {}, stats);
  std::vector<std::future<DecodeResult>> results;
  for (u32 frame_index = 0; frame_index < kFrameCount; ++frame_index) {
    const std::span<const u8> stream = streams[frame_index % kDistinctImageCount];
    results.push_back(
        decoder.submit(frame_index % 5 == 4 ? stream.first(20) : stream, pictures[frame_index].get_picture()));
  }
  for (u32 frame_index = 0; frame_index < kFrameCount; ++frame_index) {
    if (frame_index % 5 == 4) {
      expect_error(ErrorCode::truncated, "truncated SIZ at byte 2", [&] { results[frame_index].get(); });
      continue;
    }
    g_assert_false(results[frame_index].get().codestream_error.has_value());
    g_assert_cmpint(compute_peak_error(pictures[frame_index].read_image(), images[frame_index % kDistinctImageCount]),
                    ==, 0);
  }
  g_assert_cmpuint(stats->damaged_frame_count, ==, kFrameCount / 5);
});

const TestCase kFramesSubBatches("/frames/sub-batches", [] {
  Random random(4);
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_RGB, 150, 90);
  for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
    EncoderSettings settings;
    settings.coder = coder;
    std::vector<Image> images;
    std::vector<Bytes> streams;
    for (const Content content : kContents)
      streams.push_back(encode(images.emplace_back(make_image(format, content, random)), format, settings));
    for (const size_t sub_batch_size : {1, 2, 5}) expect_batch_decodes(images, streams, sub_batch_size);
  }
});

// The encoder always reads 16x16 code-blocks, but skips larger ones for which the DWT produced only zeros.
const TestCase kFramesIsolatedImpulses("/frames/isolated-impulses", [] {
  for (const u32 seed : get_seeds(0, 48)) {
    Random random(seed);
    const u32 width = random.next_int(400, 700), height = random.next_int(200, 300);
    const PictureFormat format =
        to_picture_format(random.pick({GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_I422_10LE}), width, height);
    Image image = make_flat_image(format, 0.5);
    for (Component& component : image) {
      for (u32 impulse_index = 0; impulse_index < 3; ++impulse_index)
        component.samples[random.next_int(0, component.samples.size() - 1)] += random.pick({-1, 2, 100});
    }
    EncoderSettings settings;
    settings.coder = seed % 2 == 0 ? BlockCoder::ht : BlockCoder::part1;
    settings.wavelet = seed % 3 == 0 ? Wavelet::reversible_5_3 : Wavelet::irreversible_9_7;
    if (seed % 5 < 2) settings.tile_width = 314, settings.tile_height = random.next_int(75, 150);
    const RateTarget rate = seed % 3 == 0 ? RateTarget{} : seed % 3 == 1 ? RateTarget{0.004} : RateTarget{0, 1'000'000};
    const auto round_trip = [&](u32 block_width, u32 block_height) {
      settings.block_width = block_width;
      settings.block_height = block_height;
      return decode(encode(image, format, settings, rate));
    };
    const u32 block_width = random.pick({32U, 64U, 128U});
    const Image large_block_image = round_trip(block_width, block_width == 64 ? 64 : 32);
    const Image small_block_image = round_trip(16, 16);
    if (rate.max_bytes == 0) {
      g_assert_cmpint(compute_peak_error(large_block_image, small_block_image), ==, 0);
    } else {  // With a size limit, rounding depends on a sample's position in its code-block.
      g_assert_cmpint(compute_peak_error(large_block_image, image), <=,
                      compute_peak_error(small_block_image, image) + 1);
    }
  }
});

const TestCase kFramesQualityCurve("/frames/quality-curve", [] {
  Random random(3);
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_RGB, 200, 120);
  const Image image = make_image(format, Content::scene, random);
  EncoderSettings settings;
  settings.wavelet = Wavelet::irreversible_9_7;
  size_t previous_size = 0;
  double previous_psnr = 0;
  for (const double quality : {1, 25, 50, 85, 100}) {
    const Bytes stream = encode(image, format, settings, get_step_for_quality(quality));
    g_assert_cmpuint(stream.size(), >, std::exchange(previous_size, stream.size()));
    const double current_psnr = compute_psnr(decode(stream), image);
    g_assert_cmpfloat(current_psnr, >, std::exchange(previous_psnr, current_psnr));
  }
  g_assert_true(std::isfinite(previous_psnr));
});

}  // namespace
}  // namespace j2k::test
