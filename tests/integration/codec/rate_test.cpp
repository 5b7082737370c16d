// Frames meet and fill their size limits, lossless frames are as small as the references', and no header emulates EOC.
#include <glib.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/reference/marker_reader.h"
#include "tests/support/reference/reference_decoders.h"

namespace j2k::test {
namespace {

constexpr BlockCoder kCoders[] = {BlockCoder::ht, BlockCoder::part1};
constexpr Wavelet kWavelets[] = {Wavelet::reversible_5_3, Wavelet::irreversible_9_7};
// A frame must fill 98% of any binding size limit of at least this many bytes.
constexpr u64 kMinFilledLimit = 50'000;
constexpr u64 kHugeLimit = u64{1} << 40;

struct RateCase {
  Random random;
  PictureFormat format;
  Image image;
  EncoderSettings settings;

  // Any 20 consecutive seeds cover every combination of content, block coder and wavelet.
  RateCase(u32 seed, GstVideoFormat video_format, u32 width, u32 height)
      : random(seed),
        format(to_picture_format(video_format, width, height)),
        image(make_image(format, kContents[seed % std::size(kContents)], random)) {
    g_test_message("seed %u: %s %ux%u", seed, gst_video_format_to_string(video_format), width, height);
    settings.coder = kCoders[seed % 2];
    settings.wavelet = kWavelets[seed / 2 % 2];
  }

  bool is_reversible() const { return settings.wavelet == Wavelet::reversible_5_3; }
  Bytes encode_at_rate(RateTarget rate) const { return encode(image, format, settings, rate); }
  // Returns the smallest valid size limit: the headers plus one byte for each packet.
  u64 compute_min_limit(double quant_step = 0) const {
    // A small size limit gets the full visual weights, which need QCC segments. So does this step.
    if (quant_step == 0 && settings.visual) quant_step = 0.03;
    return encode(make_flat_image(format, 0.5), format, settings, {quant_step, kHugeLimit}).size();
  }

  void check_limit(RateTarget rate, const Bytes& unlimited_stream) const {
    g_test_message("quant_step %g, max_bytes %" G_GUINT64_FORMAT ", unlimited size %zu", rate.quant_step,
                   rate.max_bytes, unlimited_stream.size());
    const Bytes stream = encode_at_rate(rate);
    const CodestreamMarkers markers(stream);
    g_assert_cmpuint(stream.size(), <=, rate.max_bytes);
    const bool is_limit_binding = unlimited_stream.size() > rate.max_bytes;
    if (is_limit_binding && rate.max_bytes >= kMinFilledLimit)
      g_assert_cmpfloat(stream.size(), >=, 0.98 * rate.max_bytes);
    const Image decoded = decode(stream);
    if (!is_limit_binding && is_reversible()) g_assert_cmpint(compute_peak_error(decoded, image), ==, 0);
    if (!is_limit_binding && rate.quant_step != 0)
      g_assert_cmpint(compute_peak_error(decoded, decode(unlimited_stream)), ==, 0);
    expect_matches_reference(stream, decoded, settings.wavelet);
  }

  // Checks a random size limit between `min_limit` (0 for the headers' size) and 1.1 times the unlimited size.
  void check_random_limit(u64 min_limit = 0) {
    const double quant_step = is_reversible() ? 0 : random.pick({0.0, 0.0, 0.0005, 0.004});
    const Bytes unlimited_stream = encode_at_rate({quant_step, is_reversible() || quant_step != 0 ? 0 : kHugeLimit});
    const u64 lowest_limit = min_limit != 0 ? min_limit : compute_min_limit(quant_step);
    const double limit_ratio = std::max(1.1 * unlimited_stream.size() / lowest_limit, 1.0);
    check_limit({quant_step, static_cast<u64>(lowest_limit * std::pow(limit_ratio, random.next_int(0, 1000) / 1000.0))},
                unlimited_stream);
  }
};

RateCase make_random_rate_case(u32 seed, u32 min_size, u32 max_size) {
  Random random(~seed);
  const GstVideoFormat video_format = random.pick(std::span(kNativeVideoFormats));
  const u32 width = random.next_int(min_size, max_size);
  RateCase test_case(seed, video_format, width, random.next_int(min_size, max_size));
  test_case.settings.visual = random.one_in(3);
  test_case.settings.tlm = random.one_in(2);
  test_case.settings.plt = seed % 7 == 0;
  if (random.one_in(3)) test_case.settings.block_width = test_case.settings.block_height = random.pick({16U, 32U});
  if (random.one_in(4)) test_case.settings.precincts = {{128, 64}};
  if (random.one_in(4)) test_case.settings.tile_width = test_case.settings.tile_height = 128;
  return test_case;
}

const TestCase kRateSmallSizeLimits("/rate/small-size-limits", [] {
  for (const u32 seed : get_seeds(0, 200))
    make_random_rate_case(seed, 1, seed % 3 == 0 ? 16 : 150).check_random_limit();
});

const TestCase kRateFillsSizeLimit("/rate/fills-size-limit", [] {
  for (const u32 seed : get_seeds(1000, 1060))
    make_random_rate_case(seed, 250, 450).check_random_limit(kMinFilledLimit);
  // With this seed, one step of one block's convex hull is 3.6% of the size limit.
  make_random_rate_case(100561, 250, 450).check_random_limit(kMinFilledLimit);
});

const TestCase kRateBlack("/rate/black", [] {
  for (u32 seed = 0; seed < 4; ++seed) {
    RateCase test_case(seed, GST_VIDEO_FORMAT_I422_10LE, 640, 360);
    test_case.image = make_flat_image(test_case.format, 0);
    g_assert_cmpint(compute_peak_error(decode(test_case.encode_at_rate({0, kMinFilledLimit})), test_case.image), ==, 0);
    test_case.check_random_limit();
  }
});

const TestCase kRateLimitEqualsUnlimitedSize("/rate/limit-equals-unlimited-size", [] {
  for (const u32 seed : get_seeds(0, 20)) {
    const RateCase test_case(seed, GST_VIDEO_FORMAT_RGB, 130, 140);
    const double quant_step = test_case.is_reversible() ? 0 : 0.002;
    const Bytes unlimited_stream = test_case.encode_at_rate(quant_step);
    test_case.check_limit({quant_step, unlimited_stream.size()}, unlimited_stream);
    test_case.check_limit({quant_step, std::max(unlimited_stream.size() - 1, test_case.compute_min_limit(quant_step))},
                          unlimited_stream);
  }
});

const TestCase kRatePsnrIncreasesWithLimit("/rate/psnr-increases-with-limit", [] {
  for (u32 seed = 4; seed < 20; seed += 5) {
    RateCase test_case(seed, GST_VIDEO_FORMAT_RGB, 256, 192);
    const auto measure_psnr = [&](u64 max_bytes) {
      return compute_psnr(decode(test_case.encode_at_rate({0, max_bytes})), test_case.image);
    };
    double previous_psnr = 20;
    for (const u64 max_bytes : {2000, 4000, 8000, 16000}) {
      const double current_psnr = measure_psnr(max_bytes);
      g_assert_cmpfloat(current_psnr, >, previous_psnr);
      previous_psnr = current_psnr;
    }
    test_case.settings.visual = true;
    if (!test_case.is_reversible()) g_assert_cmpfloat(measure_psnr(16000), <, previous_psnr);
  }
});

// Returns the ratio of component 0's quantiser step in LL to that in its finest subband.
double compute_step_ratio(const Bytes& stream) {
  const CodestreamMarkers markers(stream);
  const auto read_step = [&](size_t offset) {
    const u32 entry = markers.get_field(kQcd, offset, 2);
    return std::ldexp(2048 + entry % 2048, -static_cast<int>(entry / 2048));
  };
  return read_step(1) / read_step(markers.get_segment_body(kQcd).size() - 2);
}

const TestCase kRateCoarseStepOffset("/rate/coarse-step-offset", [] {
  u32 offset_frame_count = 0;
  for (u32 seed = 4; seed < 4 + 20 * 20; seed += 20) {
    RateCase test_case(seed, seed % 3 == 0 ? GST_VIDEO_FORMAT_RGB : GST_VIDEO_FORMAT_I422_10LE, 720, 486);
    test_case.settings.wavelet = Wavelet::irreversible_9_7;
    if (seed % 7 < 2) test_case.settings.tile_width = test_case.settings.tile_height = 256;
    const Bytes fixed_step_stream = test_case.encode_at_rate(test_case.random.pick({0.006, 0.06, 0.1, 0.15}));
    const Bytes limited_stream = test_case.encode_at_rate({0, fixed_step_stream.size()});
    g_assert_cmpuint(limited_stream.size(), <=, fixed_step_stream.size());
    const double step_offset =
        std::abs(std::log2(compute_step_ratio(limited_stream) / compute_step_ratio(fixed_step_stream)));
    if (step_offset < 0.01) continue;
    ++offset_frame_count;
    const Image decoded = decode(limited_stream);
    const double psnr_gain =
        compute_psnr(decoded, test_case.image) - compute_psnr(decode(fixed_step_stream), test_case.image);
    g_test_message("%zu bytes, coarse step offset %.3f octaves, %+.3f dB", fixed_step_stream.size(), step_offset,
                   psnr_gain);
    g_assert_cmpfloat(step_offset, <, 0.38);
    g_assert_cmpfloat(limited_stream.size(), >=, 0.98 * fixed_step_stream.size());
    g_assert_cmpfloat(psnr_gain, >, -0.07);
    expect_matches_reference(limited_stream, decoded, test_case.settings.wavelet);
  }
  g_assert_cmpuint(offset_frame_count, >=, 3);
});

const TestCase kRateSizeLimitTooSmall("/rate/size-limit-too-small", [] {
  for (const u32 seed : get_seeds(0, 20)) {
    const RateCase test_case(seed, GST_VIDEO_FORMAT_NV12, 96, 64);
    const u64 lowest_limit = test_case.compute_min_limit();
    TestPicture input(*get_test_device(), test_case.format, {});
    input.write_image(test_case.image);
    Encoder encoder(get_test_device(), test_case.format, test_case.settings);
    for (const u64 max_bytes : {u64{1}, lowest_limit - 1}) {
      expect_error(ErrorCode::invalid_argument, "is too small",
                   [&] { encoder.submit(input.get_picture(), {0, max_bytes}).get(); });
    }
    for (const u64 max_bytes : {lowest_limit, u64{2000}}) {
      const Bytes stream = to_bytes(encoder.submit(input.get_picture(), {0, max_bytes}).get());
      g_assert_cmpuint(stream.size(), <=, max_bytes);
      g_assert_true(stream == test_case.encode_at_rate({0, max_bytes}));
    }
  }
  expect_error(ErrorCode::invalid_argument, "requires a frame rate", [] { FrameRate{}.get_bytes_per_frame(1000); });
  g_assert_cmpuint((FrameRate{30000, 1001}.get_bytes_per_frame(200'000)), ==, 834'166);
});

const TestCase kRateFramesAreIndependent("/rate/frames-are-independent", [] {
  for (u32 seed = 0; seed < 4; ++seed) {
    RateCase test_case(seed, GST_VIDEO_FORMAT_I420, 128, 96);
    std::deque<TestPicture> inputs;
    std::vector<RateTarget> rates;
    std::vector<Bytes> expected_streams;
    for (u32 frame_index = 0; frame_index < 15; ++frame_index) {
      test_case.image = make_image(test_case.format, kContents[frame_index % std::size(kContents)], test_case.random);
      inputs.emplace_back(*get_test_device(), test_case.format, PlaneLayout{}).write_image(test_case.image);
      rates.push_back(test_case.random.pick<RateTarget>({{0.01}, {0.01, 3000}, {0, 3000}, {0, 9000}}));
      expected_streams.push_back(test_case.encode_at_rate(rates.back()));
    }
    Encoder encoder(get_test_device(), test_case.format, test_case.settings);
    std::vector<std::future<EncodedFrame>> results(inputs.size());
    for (size_t frame_index = 0; frame_index < inputs.size(); ++frame_index)
      results[frame_index] = encoder.submit(inputs[frame_index].get_picture(), rates[frame_index]);
    for (size_t frame_index = 0; frame_index < inputs.size(); ++frame_index)
      g_assert_true(to_bytes(results[frame_index].get()) == expected_streams[frame_index]);
  }
});

Bytes encode_reference_lossless(const RateCase& test_case) {
  return test_case.settings.coder == BlockCoder::ht
             ? openjph_encode(test_case.image, test_case.format, test_case.settings, 0)
             : openjpeg_encode_within(test_case.image, test_case.format, test_case.settings, 0);
}

const TestCase kRateNearlyLossless("/rate/nearly-lossless", [] {
  for (const GstVideoFormat video_format : {GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_GRAY8}) {
    RateCase test_case(9, video_format, 384, 256);
    test_case.settings.wavelet = Wavelet::reversible_5_3;
    test_case.settings.level_count = 5;
    test_case.settings.block_width = test_case.settings.block_height = 32;
    test_case.settings.mct = video_format == GST_VIDEO_FORMAT_RGB;
    const size_t lossless_bytes = test_case.encode_at_rate({}).size();
    for (const double size_fraction : {0.2, 0.5, 0.7, 0.9}) {
      const Bytes reference = openjpeg_encode_within(test_case.image, test_case.format, test_case.settings,
                                                     static_cast<u64>(size_fraction * lossless_bytes));
      const double actual_psnr =
          compute_psnr(openjpeg_decode(test_case.encode_at_rate({0, reference.size()})), test_case.image);
      g_assert_cmpfloat(actual_psnr, >=, compute_psnr(openjpeg_decode(reference), test_case.image) - 0.1);
    }
  }
});

const TestCase kRateLosslessSize("/rate/lossless-size", [] {
  u32 seed = 0;
  for (const GstVideoFormat video_format :
       {GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_I422_10LE, GST_VIDEO_FORMAT_GRAY16_LE}) {
    for (u32 iteration = 0; iteration < 10; ++iteration) {
      RateCase test_case(seed++, video_format, 320, 200);
      test_case.settings.wavelet = Wavelet::reversible_5_3;
      test_case.settings.level_count = test_case.random.next_int(3, 5);
      test_case.settings.block_width = test_case.settings.block_height = test_case.random.pick({32U, 64U});
      test_case.settings.mct = video_format == GST_VIDEO_FORMAT_RGB;
      const Bytes stream = test_case.encode_at_rate({});
      const Bytes reference = encode_reference_lossless(test_case);
      g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), test_case.image), ==, 0);
      g_assert_cmpfloat(stream.size(), <=,
                        1.005 * (reference.size() - 4 - CodestreamMarkers(reference).get_segment_body(kCom).size()));
    }
  }
});

// Adds noise to a flat image until its only tile-part, without padding, has `length` to `length + tolerance` bytes.
void check_eoc_emulating_length(BlockCoder coder, u32 side, u32 length, u32 tolerance) {
  RateCase test_case(2, GST_VIDEO_FORMAT_GRAY16_LE, side, side);
  test_case.settings = {};
  test_case.settings.coder = coder;
  test_case.settings.level_count = 0;
  test_case.settings.tlm = true;
  const std::vector<i32> noise = test_case.image[0].samples;
  i64 noise_sample_count = length / 2.2;
  for (u32 attempt = 0; attempt < 100; ++attempt) {
    test_case.image = make_flat_image(test_case.format, 0.5);
    std::copy_n(noise.begin(), std::min(noise_sample_count, std::ssize(noise)), test_case.image[0].samples.begin());
    test_case.image[0].samples[0] = 1 << attempt % 16;
    const Bytes stream = test_case.encode_at_rate({});
    const CodestreamMarkers::TilePart tile_part = CodestreamMarkers(stream).tile_parts.at(0);
    const i64 shortfall = i64{length} + tolerance / 2 - (tile_part.length - tile_part.comment_bytes);
    noise_sample_count += std::lround(shortfall / 2.15);
    if (std::abs(shortfall) > tolerance / 2) continue;
    g_assert_cmpint(compute_peak_error(decode(stream), test_case.image), ==, 0);
    expect_matches_reference(stream, test_case.image, test_case.settings.wavelet);
    // Padding counts towards the size limit.
    if (tolerance == 0) test_case.check_limit({0, stream.size() - tile_part.comment_bytes}, stream);
    return;
  }
  g_error("no image gave a tile-part of %u bytes in 100 attempts", length);
}

const TestCase kRateNoEocEmulationLengths("/rate/no-eoc-emulation/lengths", [] {
  for (const BlockCoder coder : kCoders) check_eoc_emulating_length(coder, 192, 0xFFD9, 0);
  check_eoc_emulating_length(BlockCoder::ht, 2880, 0xFFD900, 255);
});

// These steps have QCD entries that begin with D9, so no preceding byte may be FF.
const TestCase kRateNoEocEmulationSteps("/rate/no-eoc-emulation/steps", [] {
  RateCase test_case(10, GST_VIDEO_FORMAT_GRAY8, 256, 256);
  test_case.settings.level_count = 8;
  for (u32 index = 0; index < 200; ++index) {
    const CodestreamMarkers markers(test_case.encode_at_rate(kMinQuantStep * std::exp2(index / 100.0)));
    g_assert_cmpint(std::ranges::count(markers.get_segment_body(kQcd), 0xFF), ==, 0);
  }
});

const TestCase kRateNoEocEmulationPrecinctsAndTiles("/rate/no-eoc-emulation/precincts-and-tiles", [] {
  RateCase test_case(4, GST_VIDEO_FORMAT_GRAY8, 600, 40);
  test_case.settings.precincts = {{1 << 9, 1 << 0xD}, {1 << 0xF, 1 << 0xF}};
  test_case.check_limit({0, kHugeLimit}, test_case.encode_at_rate({}));

  // This covers every tile index up to FF D8, in several TLM segments.
  RateCase tiled(4, GST_VIDEO_FORMAT_GRAY8, 0xFFD9, 1);
  tiled.settings.tile_width = 1;
  tiled.settings.tlm = true;
  g_assert_cmpuint(CodestreamMarkers(tiled.encode_at_rate({})).tile_parts.size(), ==, 0xFFD9);
  ++tiled.format.width;
  expect_error(ErrorCode::over_limit, "65498 tiles", [&] { Encoder(get_test_device(), tiled.format, tiled.settings); });
});

}  // namespace
}  // namespace j2k::test
