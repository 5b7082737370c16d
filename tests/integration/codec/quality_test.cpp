// Picture quality under a size limit, over generations and on graphics; Qfactor and the visual weights.
#include <glib.h>

#include <algorithm>
#include <cmath>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/patterns.h"
#include "tests/support/reference/marker_reader.h"
#include "tests/support/reference/reference_decoders.h"

namespace j2k::test {
namespace {

EncoderSettings make_lossy_settings(BlockCoder coder, const PictureFormat& format) {
  EncoderSettings settings;
  settings.coder = coder;
  settings.wavelet = Wavelet::irreversible_9_7;
  settings.level_count = 5;
  settings.block_width = settings.block_height = 32;
  settings.mct = format.color == ColorModel::rgb;
  return settings;
}

// Returns the QCD or QCC entries of `component`, from the main header. The stream may be another encoder's.
std::vector<u32> read_step_entries(const Bytes& stream, u32 component) {
  constexpr u32 kSot = 0xFF90;
  std::vector<u32> entries;
  for (size_t offset = 2, end = 0; read_big_endian(stream, offset, 2) != kSot; offset = end) {
    const u32 marker = read_big_endian(stream, offset, 2);
    end = offset + 2 + read_big_endian(stream, offset + 2, 2);
    if (marker != kQcd && (marker != kQcc || stream[offset + 4] != component)) continue;
    entries.clear();
    for (offset += marker == kQcd ? 5 : 6; offset < end; offset += 2)
      entries.push_back(read_big_endian(stream, offset, 2));
  }
  return entries;
}

double get_relative_step(u32 entry) { return std::ldexp(1 + entry % 2048 / 2048.0, -static_cast<int>(entry / 2048)); }

const TestCase kQualityGenerations("/quality/generations", [] {
  for (const u32 seed : get_seeds(0, 12)) {
    Random random(seed);
    const PictureFormat format =
        to_picture_format(seed % 3 == 0 ? GST_VIDEO_FORMAT_GBR_12LE : GST_VIDEO_FORMAT_I422_10LE, 256, 192);
    EncoderSettings settings = make_lossy_settings(seed % 2 == 0 ? BlockCoder::ht : BlockCoder::part1, format);
    settings.visual = seed >= 10;
    const Image source = make_image(format, Content::scene, random);
    const u64 max_bytes = format.width * format.height / 16 << seed / 2 % 4;
    Image image = decode(encode(source, format, settings, {0, max_bytes}));
    const double first_psnr = compute_psnr(image, source);
    for (u32 generation = 2; generation <= 10; ++generation) {
      const Bytes stream = encode(image, format, settings, {0, max_bytes});
      g_assert_cmpuint(stream.size(), <=, max_bytes);
      image = decode(stream);
    }
    g_test_message("seed %u: %.2f dB, then %.2f dB", seed, first_psnr, compute_psnr(image, source));
    g_assert_cmpfloat(compute_psnr(image, source), >=, first_psnr - (settings.coder == BlockCoder::ht ? 0.3 : 0.1));
  }
});

// The error is far below one sample value, so a bias in an intermediate plane shows, and adds up over generations.
const TestCase kQualityGradient("/quality/gradient", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GBR_12LE, 480, 270);
  const Image source =
      draw_pattern(*std::ranges::find(get_patterns(), "gradient", &Pattern::name), format, make_flat_image(format, 0));
  const EncoderSettings settings = make_lossy_settings(BlockCoder::part1, format);
  constexpr u64 kMaxBytes = 64'800;
  Image image = decode(encode(source, format, settings, {0, kMaxBytes}));
  const double first_psnr = compute_psnr(image, source);
  const Image reference = openjpeg_decode(openjpeg_encode_within(source, format, settings, kMaxBytes));
  g_assert_cmpfloat(first_psnr, >=, compute_psnr(reference, source) - 0.2);
  for (u32 generation = 2; generation <= 4; ++generation)
    image = decode(encode(image, format, settings, {0, kMaxBytes}));
  g_assert_cmpfloat(compute_psnr(image, source), >=, first_psnr - 2);
});

const TestCase kQualityPatterns("/quality/patterns", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_I422_10LE, 384, 256);
  Random random(0);
  const Image scene = make_image(format, Content::scene, random);
  for (const Pattern& pattern : get_patterns()) {
    const Image source = draw_pattern(pattern, format, scene);
    for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
      const EncoderSettings settings = make_lossy_settings(coder, format);
      double previous_psnr = 0;
      for (const u64 max_bytes : {12'000, 24'000}) {
        const LoggedEncoding encoding = encode_with_log(get_test_device(), source, format, settings, {0, max_bytes});
        const Image decoded = decode(encoding.stream);
        const double psnr = compute_psnr(decoded, source);
        g_test_message("%s: %zu bytes, %.2f dB", std::string(pattern.name).c_str(), encoding.stream.size(), psnr);
        g_assert_cmpuint(encoding.stream.size(), <=, max_bytes);
        g_assert_cmpuint(encoding.whole_encoding_count, >=, 1);
        g_assert_cmpuint(encoding.whole_encoding_count, <=, 3);
        g_assert_cmpfloat(psnr, >=, previous_psnr - 0.1);
        previous_psnr = psnr;
        expect_matches_reference(encoding.stream, decoded, settings.wavelet);
        if (coder == BlockCoder::ht) continue;
        const Image reference = openjpeg_decode(openjpeg_encode_within(source, format, settings, max_bytes));
        g_assert_cmpfloat(psnr, >=, compute_psnr(reference, source) - 0.2);
      }
    }
  }
});

// At this size, one coding pass or bit-plane of a 64x64 block can take several percent of the size limit.
const TestCase kQualityPeriodicPatterns("/quality/periodic-patterns", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY8, 240, 136);
  for (const Pattern& pattern : get_patterns().first(5)) {
    const Image source = draw_pattern(pattern, format, make_flat_image(format, 0));
    for (u32 variant = 0; variant < 8; ++variant) {
      EncoderSettings settings = make_lossy_settings(variant % 2 == 0 ? BlockCoder::ht : BlockCoder::part1, format);
      settings.block_width = settings.block_height = 64;
      if (variant % 4 >= 2) settings.wavelet = Wavelet::reversible_5_3;
      const u64 unlimited_bytes = encode(source, format, settings, {0, 1 << 20}).size();
      const u64 max_bytes = std::min<u64>(variant < 4 ? 4000 : 8000, unlimited_bytes);
      const LoggedEncoding encoding = encode_with_log(get_test_device(), source, format, settings, {0, max_bytes});
      g_test_message("%s, variant %u: %zu of %" G_GUINT64_FORMAT " bytes", std::string(pattern.name).c_str(), variant,
                     encoding.stream.size(), max_bytes);
      g_assert_cmpuint(encoding.stream.size(), <=, max_bytes);
      g_assert_cmpfloat(encoding.stream.size(), >=, 0.98 * max_bytes);
      g_assert_cmpuint(encoding.whole_encoding_count, <=, 3);
      expect_matches_reference(encoding.stream, decode(encoding.stream), settings.wavelet);
    }
  }
});

// The grid's coefficients have a peak that resembles an earlier generation's, on a lattice that is 7 dB worse.
const TestCase kQualityLineGrid("/quality/line-grid", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GRAY8, 960, 544);
  const Image source =
      draw_pattern(*std::ranges::find(get_patterns(), "grid", &Pattern::name), format, make_flat_image(format, 0));
  EncoderSettings settings = make_lossy_settings(BlockCoder::part1, format);
  settings.block_width = settings.block_height = 64;
  const Image reference = openjpeg_decode(openjpeg_encode_within(source, format, settings, 10'000));
  g_assert_cmpfloat(compute_psnr(decode(encode(source, format, settings, {0, 10'000})), source), >=,
                    compute_psnr(reference, source) - 0.2);
});

const TestCase kQualityQfactor("/quality/qfactor", [] {
  for (const GstVideoFormat video_format :
       {GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_GBR_12LE, GST_VIDEO_FORMAT_I422_10LE, GST_VIDEO_FORMAT_I420}) {
    const PictureFormat format = to_picture_format(video_format, 32, 32);
    Random random(0);
    const Image image = make_image(format, Content::extreme, random);
    for (const u32 qfactor : get_seeds(1, 101)) {
      const EncoderSettings settings =
          make_lossy_settings(qfactor % 2 == 0 ? BlockCoder::ht : BlockCoder::part1, format);
      const Bytes stream = encode(image, format, settings, {0, 0, qfactor});
      const Bytes reference = openjph_encode(image, format, settings, {0, 0, qfactor});
      for (u32 c = 0; c < image.size(); ++c) {
        const std::vector<u32> entries = read_step_entries(stream, c);
        g_assert_cmpuint(entries.size(), ==, 16);
        if (entries != read_step_entries(reference, c)) g_test_fail_printf("qfactor %u, component %u", qfactor, c);
      }
      if (qfactor % 11 == 1) expect_matches_reference(stream, decode(stream), settings.wavelet);
    }
  }
});

const TestCase kQualityVisualWeights("/quality/visual-weights", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_I422_10LE, 64, 64);
  const Image image = make_flat_image(format, 0.5);
  // Returns the weight of the Cb subband at `step_index`, relative to that of luma's LL.
  const auto measure_weight = [&](RateTarget rate, u32 step_index) {
    EncoderSettings settings = make_lossy_settings(BlockCoder::ht, format);
    const auto measure_step_ratio = [&] {
      const Bytes stream = encode(image, format, settings, rate);
      return get_relative_step(read_step_entries(stream, 1)[step_index]) /
             get_relative_step(read_step_entries(stream, 0)[0]);
    };
    const double unweighted_ratio = measure_step_ratio();
    settings.visual = true;
    return unweighted_ratio / measure_step_ratio();
  };
  constexpr u32 kHl1 = 13, kLh1 = 14, kHh1 = 15;
  for (const RateTarget low_rate : {RateTarget{0.03}, RateTarget{0, 500}}) {
    g_assert_cmpfloat_with_epsilon(measure_weight(low_rate, kHl1), 0.3626, 0.001);
    g_assert_cmpfloat_with_epsilon(measure_weight(low_rate, kLh1), 0.1220, 0.001);
    g_assert_cmpfloat_with_epsilon(measure_weight(low_rate, kHh1), 0.1220, 0.001);
  }
  g_assert_cmpfloat_with_epsilon(measure_weight(std::sqrt(0.006 * 0.028), kHh1), std::sqrt(0.1220), 0.001);
  for (const RateTarget high_rate : {RateTarget{0.006}, RateTarget{0, 3072}})
    g_assert_cmpfloat(measure_weight(high_rate, kHh1), ==, 1);
});

// FFmpeg drops a subband whose step, in sample values and times the gain of its filters, exceeds 65535.
const TestCase kQualityMaxSteps("/quality/max-steps", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_GBR_16LE, 64, 64);
  Random random(0);
  const Image image = make_image(format, Content::extreme, random);
  for (const BlockCoder coder : {BlockCoder::ht, BlockCoder::part1}) {
    EncoderSettings settings = make_lossy_settings(coder, format);
    settings.visual = true;
    for (const RateTarget rate : {RateTarget{kMaxQuantStep}, RateTarget{0, 300}, RateTarget{0, 0, 1}}) {
      const Bytes stream = encode(image, format, settings, rate);
      const std::vector<u32> entries = read_step_entries(stream, 1);
      for (u32 index = 1; index < entries.size(); ++index) {
        const double gain = (index % 3 == 0 ? 2.644 : 2.001) * std::pow(1.5133, 4 - (index - 1) / 3);
        g_assert_cmpfloat(65536 * get_relative_step(entries[index]) * gain, <=, 65535);
      }
      expect_matches_reference(stream, decode(stream), settings.wavelet);
    }
  }
});

}  // namespace
}  // namespace j2k::test
