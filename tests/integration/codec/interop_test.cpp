// Seeded sweeps over formats, sizes, plane layouts, settings and contents, with OpenJPEG and OpenJPH as references.
#include <glib.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/reference/reference_decoders.h"

namespace j2k::test {
namespace {

struct InteropCase {
  Random random;
  PictureFormat format;
  EncoderSettings settings;
  double quant_step = 0;
  Image image;

  InteropCase(u32 seed, GstVideoFormat video_format, u32 width, u32 height)
      : random(seed), format(to_picture_format(video_format, width, height)) {
    g_test_message("seed %u: %s %ux%u", seed, gst_video_format_to_string(video_format), width, height);
    image = make_image(format, kContents[seed % std::size(kContents)], random);
    settings.level_count = random.next_int(0, std::min<u32>(std::bit_width(std::min(width, height)) - 1, 7));
    settings.block_width = settings.block_height = 64;
    settings.coder = seed % 3 == 2 ? BlockCoder::part1 : BlockCoder::ht;
    settings.mct = format.color == ColorModel::rgb && !random.one_in(4);
    if (random.one_in(2)) {
      settings.wavelet = Wavelet::irreversible_9_7;
      quant_step = random.pick({0.0001, 0.002, 0.01, 0.05, 0.4});
    }
  }

  void randomize_geometry() {
    const u32 width_log2 = random.next_int(2, 10);
    if (random.one_in(2)) {
      settings.block_width = 1U << width_log2;
      settings.block_height = 1U << random.next_int(2, 12 - width_log2);
    }
    settings.progression = static_cast<Progression>(random.next_int(0, 4));
    const u32 min_precinct_log2 = format.width > 600 ? 5 : 1;
    for (u32 precinct_count = random.pick({0U, 0U, 1U, 3U}); precinct_count > 0; --precinct_count) {
      settings.precincts.push_back(
          {1U << random.next_int(min_precinct_log2, 8), 1U << random.next_int(min_precinct_log2, 8)});
    }
    if (random.one_in(3)) {
      settings.tile_width = random.next_int(format.width / 5 + 2, format.width + 2);
      settings.tile_height = random.next_int(format.height / 5 + 2, format.height + 2);
    }
    settings.tlm = random.one_in(2);
  }

  i32 get_tolerance() const { return quant_step == 0 ? 0 : get_lossy_tolerance(format.components[0].depth); }

  void check_round_trip() {
    const Bytes stream = encode(image, format, settings, quant_step, PlaneLayout::make_random(random));
    const DecodedImage decoded = decode(stream, format, PlaneLayout::make_random(random));
    g_assert_false(decoded.codestream_error.has_value());
    if (quant_step == 0) g_assert_cmpint(compute_peak_error(decoded.image, image), ==, 0);
    // Dead-zone quantisation leaves errors of up to one step, which the inverse MCT spreads across components.
    if (quant_step != 0) g_assert_cmpfloat(compute_psnr(decoded.image, image), >, -20 * std::log10(quant_step) - 6);
    expect_matches_reference(stream, decoded.image, settings.wavelet);
  }

  void check_openjph_stream() {
    const Bytes stream = openjph_encode(image, format, settings, quant_step);
    const DecodedImage decoded = decode(stream, format, PlaneLayout::make_random(random));
    g_assert_false(decoded.codestream_error.has_value());
    g_assert_cmpint(compute_peak_error(openjph_decode(stream), decoded.image), <=, get_tolerance());
  }
};

InteropCase make_random_interop_case(u32 seed) {
  Random random(~seed);
  const u32 max_size = random.pick({12U, 80U, 300U});
  const GstVideoFormat video_format = random.pick(std::span(kNativeVideoFormats));
  const u32 width = random.next_int(1, random.one_in(8) ? 1200 : max_size);
  InteropCase test_case(seed, video_format, width, random.next_int(1, max_size));
  test_case.randomize_geometry();
  return test_case;
}

const TestCase kInteropSmallSizes("/interop/small-sizes", [] {
  constexpr std::pair<u32, u32> kSizes[] = {{1, 1}, {2, 8}, {7, 9}, {1, 70}, {70, 1}};
  constexpr u32 kRepeatCount = 5, kCasesPerFormat = kRepeatCount * std::size(kSizes);
  for (const u32 seed : get_seeds(0, kCasesPerFormat * std::size(kNativeVideoFormats))) {
    const auto [width, height] = kSizes[seed % kCasesPerFormat / kRepeatCount];
    InteropCase test_case(seed, kNativeVideoFormats[seed / kCasesPerFormat], width, height);
    test_case.check_round_trip();
    test_case.check_openjph_stream();
  }
});

const TestCase kInterop1918x1080("/interop/1918x1080", [] {
  constexpr size_t kFormatStride = 7;  // The tests of smaller sizes cover every format.
  for (const u32 seed : get_seeds(0, ceil_div(std::size(kNativeVideoFormats), kFormatStride))) {
    InteropCase test_case(seed, kNativeVideoFormats[kFormatStride * seed], 1918, 1080);
    if (seed % 2 == 1) test_case.randomize_geometry();
    test_case.check_round_trip();
  }
});

// Interleaved rows are copied in chunks. These widths end in a partial chunk.
const TestCase kInteropLongRows("/interop/long-rows", [] {
  for (const u32 seed : get_seeds(0, 3 * std::size(kNativeVideoFormats)))
    InteropCase(seed, kNativeVideoFormats[seed / 3], 1537 + seed % 12, 3).check_round_trip();
});

const TestCase kInteropEveryBlockSize("/interop/every-block-size", [] {
  u32 seed = 0;
  for (u32 width = 4; width <= 1024; width *= 2) {
    for (u32 height = 4; width * height <= 4096; height *= 2) {
      for (const GstVideoFormat video_format : {GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_GRAY16_LE}) {
        InteropCase test_case(seed++, video_format, 2 * width + 5, 2 * height + 3);
        test_case.settings.level_count = 1;
        test_case.settings.block_width = width;
        test_case.settings.block_height = height;
        test_case.check_round_trip();
        test_case.check_openjph_stream();
      }
    }
  }
});

// Black and white samples follow the signs of the 9/7 low-pass filter taps, which maximises the first LL band.
const TestCase kInteropMaxLlMagnitude("/interop/max-ll-magnitude", [] {
  constexpr bool kIsTapPositive[] = {true, false, false, true, true, true, false, false, true, true};
  for (const GstVideoFormat video_format :
       {GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_Y444_10LE, GST_VIDEO_FORMAT_GBR_12LE, GST_VIDEO_FORMAT_GBR_16LE}) {
    const PictureFormat format = to_picture_format(video_format, 300, 60);
    Image image = make_flat_image(format, 0);
    for (Component& component : image) {
      for (u32 i = 0; i < component.samples.size(); ++i) {
        const u32 x = i % format.width, y = i / format.width;
        if ((kIsTapPositive[x % 10] == kIsTapPositive[y % 10]) == (y < 30))
          component.samples[i] = (1 << component.depth) - 1;
      }
    }
    EncoderSettings settings;
    settings.wavelet = Wavelet::irreversible_9_7;
    settings.mct = format.color == ColorModel::rgb;
    if (image[0].depth == 16) {  // LL is stored in 16 bits only for steps of 64 sample values or more.
      g_assert_cmpint(compute_peak_error(openjph_decode(encode(image, format, settings, 0x1p-10)), image), <=, 2 * 64);
      continue;
    }
    const Bytes stream = encode(image, format, settings, 0.00001);
    g_assert_cmpint(compute_peak_error(decode(stream, format).image, image), ==, 0);
    expect_matches_reference(stream, image, settings.wavelet);
  }
});

const TestCase kInteropEncoderStreams("/interop/encoder-streams", [] {
  for (const u32 seed : get_seeds(0, 500)) make_random_interop_case(seed).check_round_trip();
});

const TestCase kInteropOpenjphStreams("/interop/openjph-streams", [] {
  for (const u32 seed : get_seeds(1000, 1300)) make_random_interop_case(seed).check_openjph_stream();
});

}  // namespace
}  // namespace j2k::test
