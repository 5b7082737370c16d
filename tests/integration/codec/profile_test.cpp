// Checks output against the cinema, broadcast and IMF profiles (T.800 A.10, SMPTE ST 2067-21).
#include <glib.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "codec/syntax/profiles.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/random_metadata.h"
#include "tests/support/reference/marker_reader.h"
#include "tests/support/reference/reference_decoders.h"

namespace j2k::test {
namespace {

constexpr GstVideoFormat kXyz12 = GST_VIDEO_FORMAT_GBR_12LE, kYuv422 = GST_VIDEO_FORMAT_I422_10LE;
constexpr Wavelet k53 = Wavelet::reversible_5_3, k97 = Wavelet::irreversible_9_7;
constexpr u32 kRpcl = 2, kCprl = 4;

EncoderSettings make_profile_settings(Profile profile, Wavelet wavelet, u32 frames_per_second = 24) {
  EncoderSettings settings;
  settings.profile = profile;
  settings.wavelet = wavelet;
  settings.frame_rate = {frames_per_second};
  return settings;
}

EncoderSettings make_imf_ht_settings(Wavelet wavelet) {
  EncoderSettings settings = make_profile_settings(Profile::imf, wavelet, 0);
  settings.coder = BlockCoder::ht;
  return settings;
}

EncoderSettings with_tiles(EncoderSettings settings, u32 width, u32 height) {
  settings.tile_width = width;
  settings.tile_height = height;
  return settings;
}

EncoderSettings with_levels(EncoderSettings settings, u32 levels) {
  settings.level_count = levels;
  return settings;
}

EncoderSettings with_blocks(EncoderSettings settings, u32 width, u32 height) {
  settings.block_width = width;
  settings.block_height = height;
  return settings;
}

Image make_profile_image(const PictureFormat& format, Content content = Content::scene) {
  Random random(format.width);
  return make_image(format, content, random);
}

// An encoded frame. The constructor checks the constraints that all profiles share.
struct ProfileFrame : CodestreamMarkers {
  Bytes stream;
  u32 rsiz = get_field(kSiz, 0, 2);
  u32 tile_count = tile_parts.back().tile_index + 1;
  u32 mct = get_field(kCod, 4), level_count = get_field(kCod, 5);
  u32 block_width = 4 << get_field(kCod, 6), block_height = 4 << get_field(kCod, 7);

  ProfileFrame(const PictureFormat& format, const EncoderSettings& settings, RateTarget rate = {})
      : ProfileFrame(make_profile_image(format), format, settings, rate) {}
  ProfileFrame(const Image& image, const PictureFormat& format, const EncoderSettings& settings, RateTarget rate = {})
      : ProfileFrame(encode(image, format, settings, rate)) {
    g_test_message("%ux%u: Rsiz %04X, %zu bytes", format.width, format.height, rsiz, stream.size());
    g_assert_cmphex(rsiz, ==, Encoder(get_test_device(), format, settings).get_rsiz(rate));
    if (rate.max_bytes != 0) g_assert_cmpuint(stream.size(), <=, rate.max_bytes);
    check_siz(format, settings);
    check_coding_style(format, settings);
    const Image decoded = decode(stream);
    if (settings.wavelet == k53 && rate.max_bytes == 0) g_assert_cmpint(compute_peak_error(decoded, image), ==, 0);
    expect_matches_reference(stream, decoded, settings.wavelet);
  }

 private:
  explicit ProfileFrame(Bytes stream) : CodestreamMarkers(stream), stream(std::move(stream)) {}

  void check_siz(const PictureFormat& format, const EncoderSettings& settings) const {
    const u32 tile_width = settings.tile_width != 0 ? settings.tile_width : format.width;
    const u32 tile_height = settings.tile_height != 0 ? settings.tile_height : format.height;
    const u32 expected_sizes[] = {format.width, format.height, 0, 0, tile_width, tile_height, 0, 0};
    for (u32 index = 0; index < std::size(expected_sizes); ++index)
      g_assert_cmpuint(get_field(kSiz, 2 + 4 * index, 4), ==, expected_sizes[index]);
    g_assert_cmpuint(tile_count, ==, ceil_div(format.width, tile_width) * ceil_div(format.height, tile_height));
    g_assert_cmpuint(get_field(kSiz, 34, 2), ==, format.components.size());
    for (size_t c = 0; c < format.components.size(); ++c) {
      const ComponentFormat& component = format.components[c];
      const u32 depth = settings.profile == Profile::dci ? 12 : component.depth;
      g_assert_cmphex(get_field(kSiz, 36 + 3 * c, 3), ==, (depth - 1) << 16 | component.sub_x << 8 | 1);
    }
  }

  void check_coding_style(const PictureFormat& format, const EncoderSettings& settings) const {
    const bool is_ht = settings.coder == BlockCoder::ht;
    std::set<u32> allowed_markers = {kSiz, kCod, kQcd, kTlm, kCom};
    if (settings.profile != Profile::dci) allowed_markers.insert(kQcc);
    if (is_ht) allowed_markers.insert(kCap);
    if (rsiz == 4) allowed_markers.insert(kPoc);
    for (const auto& [code, bytes] : segments) g_assert_true(allowed_markers.contains(code));
    g_assert_true(segments.contains(kTlm));
    g_assert_cmpuint(get_field(kCod, 0), ==, 1);  // Scod: precincts, no SOP, no EPH.
    g_assert_cmpuint(get_field(kCod, 1), ==, is_ht ? kRpcl : kCprl);
    g_assert_cmpuint(get_field(kCod, 2, 2), ==, 1);  // The layer count.
    g_assert_cmpuint(mct, ==, settings.mct.value_or(format.color == ColorModel::rgb));
    g_assert_cmpuint(level_count, >=, 1);
    g_assert_cmphex(get_field(kCod, 8), ==, is_ht ? 0x40 : 0);
    g_assert_cmpuint(get_field(kCod, 9), ==, settings.wavelet == k53);
    g_assert_cmpuint(get_segment_body(kCod).size(), ==, 11 + level_count);
    for (u32 r = 0; r <= level_count; ++r) g_assert_cmphex(get_field(kCod, 10 + r), ==, r == 0 ? 0x77 : 0x88);
    if (!is_ht) g_assert_cmpuint(tile_parts.size(), ==, tile_count * format.components.size() * (rsiz == 4 ? 2 : 1));
    const bool has_fixed_block_size = !is_ht && settings.profile != Profile::broadcast;
    g_assert_true(block_width >= 32 && block_width <= (has_fixed_block_size ? 32 : 128));
    g_assert_true(block_height >= 32 && block_height <= (has_fixed_block_size ? 32 : 64));
  }
};

ProfileFrame encode_and_check_dci(const Image& image, const PictureFormat& format, const EncoderSettings& settings,
                                  RateTarget rate = {}) {
  ProfileFrame output(image, format, settings, rate);
  const bool is_4k = format.width > 2048;
  g_assert_cmpuint(output.rsiz, ==, is_4k ? 4 : 3);
  g_assert_cmpuint(output.level_count, ==, is_4k ? 6 : 5);
  g_assert_cmpuint(output.get_field(kQcd, 0) >> 5, ==, is_4k ? 2 : 1);  // The guard bit count.
  if (is_4k) g_assert_true(output.get_segment_body(kPoc) == Bytes({0, 0, 0, 1, 6, 3, 4, 6, 0, 0, 1, 7, 3, 4}));
  const u32 frames_per_second = std::max(settings.frame_rate.numerator, 24U);
  g_assert_cmpuint(output.stream.size(), >=, 16384);
  g_assert_cmpuint(output.stream.size(), <=, (rate.max_bytes == 0 ? 230'000'000 : 250'000'000) / 8 / frames_per_second);
  for (u32 c = 0; c < 3; ++c) g_assert_cmpuint(output.tile_parts[c].length, <=, 200'000'000 / 8 / frames_per_second);
  return output;
}

const TestCase kProfileDciFrames("/profile/dci/frames", [] {
  for (const u32 width : {2048, 2112}) {
    const PictureFormat format = to_picture_format(kXyz12, width, 128);
    const Image noise = make_profile_image(format, Content::noise);
    EncoderSettings settings = make_profile_settings(Profile::dci, k97, 48);
    g_assert_cmpfloat(encode_and_check_dci(noise, format, settings).stream.size(), >=, 0.98 * 598'958);
    g_assert_cmpfloat(encode_and_check_dci(noise, format, settings, {0, 651'041}).stream.size(), >=, 0.98 * 651'041);
    settings.visual = true;
    settings.xyz_from = Colorimetry{};
    const PictureFormat rgb = to_picture_format(GST_VIDEO_FORMAT_BGRx, width, 70);
    encode_and_check_dci(make_profile_image(rgb), rgb, settings, {0.002, 60'000});
  }
});

// A 2K decoder reads only the first three tile-parts of a 4K codestream.
const TestCase kProfileDci2kTilePartsFirst("/profile/dci/2k-tile-parts-first", [] {
  const PictureFormat format = to_picture_format(kXyz12, 2112, 128);
  const ProfileFrame output =
      encode_and_check_dci(make_profile_image(format), format, make_profile_settings(Profile::dci, k97), {0, 200'000});
  Bytes zeroed = output.stream;
  size_t end = zeroed.size() - 2;
  for (u32 tile_part_index = 5; tile_part_index >= 3; end -= output.tile_parts[tile_part_index--].length)
    std::fill(&zeroed[end - output.tile_parts[tile_part_index].length + 14 +
                      output.tile_parts[tile_part_index].comment_bytes],
              &zeroed[end], 0);
  DecoderSettings half_resolution;
  half_resolution.reduce = 1;
  g_assert_cmpint(compute_peak_error(decode(zeroed, half_resolution), decode(output.stream, half_resolution)), ==, 0);
});

// For gray noise, component 0 would use the whole frame budget without the per-component size limit.
const TestCase kProfileDciComponentSizeLimit("/profile/dci/component-size-limit", [] {
  for (const auto& [width, height, frames_per_second] :
       {std::array{2048U, 400U, 24U}, {1024, 128, 120}, {2112, 512, 480}}) {
    const PictureFormat format = to_picture_format(kXyz12, width, height);
    Image image = make_profile_image(format, Content::noise);
    std::vector<i32>& gray = image[0].samples;
    for (u32 pass = 0; width > 2048 && pass < 16; ++pass) {  // Blurring leaves little data above 2K.
      const u32 neighbor_offset = pass % 2 == 0 ? 1 : width;
      for (size_t i = 0; i + neighbor_offset < gray.size(); ++i) gray[i] = (gray[i] + gray[i + neighbor_offset]) / 2;
    }
    image[1] = image[2] = image[0];
    const RateTarget rate(0, 250'000'000 / 8 / frames_per_second);
    const ProfileFrame output =
        encode_and_check_dci(image, format, make_profile_settings(Profile::dci, k97, frames_per_second), rate);
    g_assert_cmpfloat(output.tile_parts[0].length, >=, 0.98 * 200'000'000 / 8 / frames_per_second);
  }
});

const TestCase kProfileDciMinFrameSize("/profile/dci/min-frame-size", [] {
  for (const u32 width : {256, 2112}) {
    const PictureFormat format = to_picture_format(kXyz12, width, 64);
    const EncoderSettings settings = make_profile_settings(Profile::dci, k97);
    g_assert_cmpuint(encode_and_check_dci(make_flat_image(format, 0), format, settings).stream.size(), ==, 16384);
    encode_and_check_dci(make_profile_image(format), format, settings, kMaxQuantStep);
  }
  // Padding has a minimum size, so padding a frame that is just under 16384 bytes could exceed these size limits.
  const PictureFormat format = to_picture_format(kXyz12, 96, 64);
  Random random(0);
  for (const u32 seed : get_seeds(16384, 16384 + 40))
    encode_and_check_dci(make_image(format, Content::noise, random), format, make_profile_settings(Profile::dci, k97),
                         {0, 16384 + seed % 8});
});

// Returns the taps of the cascaded 9/7 analysis filter (T.800 F.4.8.2) from the image to one band of `level`.
std::vector<double> compute_analysis_filter(u32 level, bool is_high_pass) {
  const std::vector low_taps{0.02675, -0.01686, -0.07822, 0.26686, 0.60295, 0.26686, -0.07822, -0.01686, 0.02675};
  const std::vector high_taps{0.09127, -0.05754, -0.59127, 1.11509, -0.59127, -0.05754, 0.09127};
  std::vector<double> cascade{1};
  for (u32 stage_index = 0; stage_index < level; ++stage_index) {
    const std::vector<double>& taps = is_high_pass && stage_index + 1 == level ? high_taps : low_taps;
    std::vector<double> convolved(cascade.size() + ((taps.size() - 1) << stage_index));
    for (size_t i = 0; i < cascade.size(); ++i) {
      for (size_t tap = 0; tap < taps.size(); ++tap) convolved[i + (tap << stage_index)] += cascade[i] * taps[tap];
    }
    cascade = std::move(convolved);
  }
  return cascade;
}

// Returns a full-scale image with the signs of a subband's filter taps, which maximises the central coefficient. The
// components in `inverted_mask` have the opposite signs.
Image make_worst_case_image(const PictureFormat& format, u32 level, u32 orientation, u32 inverted_mask) {
  const auto compute_signs = [&](bool is_high_pass) {
    const std::vector<double> taps = compute_analysis_filter(level, is_high_pass);
    const size_t first_index = format.width / 2 + (is_high_pass ? 1U << (level - 1) : 0) - taps.size() / 2;
    std::vector<bool> is_negative(format.width);
    for (size_t i = 0; i < taps.size(); ++i) is_negative.at(first_index + i) = taps[i] < 0;
    return is_negative;
  };
  const std::vector<bool> is_negative_x = compute_signs(orientation % 2 != 0);
  const std::vector<bool> is_negative_y = compute_signs(orientation >= 2);
  Image image = make_flat_image(format, 1);
  for (u32 c = 0; c < 3; ++c) {
    for (size_t i = 0; i < image[c].samples.size(); ++i) {
      if ((is_negative_x[i % format.width] != is_negative_y[i / format.width]) != ((inverted_mask >> c & 1) != 0))
        image[c].samples[i] = 0;
    }
  }
  return image;
}

const TestCase kProfileDciOneGuardBit("/profile/dci/one-guard-bit", [] {
  const auto check_frame = [](const Image& image, const PictureFormat& format) {
    // An overflowed coefficient would cause an error of a large fraction of the sample range.
    for (const RateTarget rate : {RateTarget{}, RateTarget{0.0001}}) {
      const ProfileFrame output = encode_and_check_dci(image, format, make_profile_settings(Profile::dci, k97), rate);
      g_assert_cmpint(compute_peak_error(openjpeg_decode(output.stream), image), <=, 2);
    }
  };
  u32 case_index = 0;
  for (u32 level = 1; level <= 5; ++level) {
    const u32 side = std::max(8U << level, 32U);
    const PictureFormat format = to_picture_format(kXyz12, side, side);
    for (u32 orientation = level == 5 ? 0 : 1; orientation < 4; ++orientation) {
      constexpr u32 kInvertedMasks[] = {0, 7, 4, 1};  // These maximise Y in both signs, Cb and Cr.
      check_frame(make_worst_case_image(format, level, orientation, kInvertedMasks[case_index++ % 4]), format);
    }
  }
  const PictureFormat format = to_picture_format(kXyz12, 64, 48);
  Random random(0);
  for (u32 iteration = 0; iteration < 10; ++iteration)
    check_frame(make_image(format, Content::extreme, random), format);
  check_frame(make_flat_image(format, 1), format);
});

const TestCase kProfileBroadcastFrames("/profile/broadcast/frames", [] {
  for (const GstVideoFormat video_format : {kYuv422, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_A422_12LE}) {
    const PictureFormat format = to_picture_format(video_format, 320, 192);
    for (const auto& [width, height] : {std::pair{0U, 0U}, {160, 96}, {320, 48}}) {
      const ProfileFrame lossy(format, with_tiles(make_profile_settings(Profile::broadcast, k97), width, height),
                               {0, 30'000});
      g_assert_cmphex(lossy.rsiz, ==, width == 0 ? 0x0101 : 0x0201);
      const ProfileFrame lossless(
          format, with_tiles(with_blocks(make_profile_settings(Profile::broadcast, k53), 64, 64), width, height));
      g_assert_cmphex(lossless.rsiz, ==, 0x0307);
      g_assert_cmpuint(std::max(lossy.level_count, lossless.level_count), <=, 5);
    }
  }
  // Without a size limit, the level's maximum bit rate applies.
  const PictureFormat format = to_picture_format(kYuv422, 320, 192);
  const ProfileFrame noise(make_profile_image(format, Content::noise), format,
                           make_profile_settings(Profile::broadcast, k97, 400), 0.0001);
  g_assert_cmphex(noise.rsiz, ==, 0x0101);
  g_assert_true(noise.stream.size() <= 62'500 && noise.stream.size() >= 0.98 * 62'500);
});

const TestCase kProfileImfFrames("/profile/imf/frames", [] {
  const auto check_frame = [](GstVideoFormat video_format, u32 width, const EncoderSettings& settings, RateTarget rate,
                              u32 rsiz, u32 max_level_count) {
    const ProfileFrame output(
        to_picture_format(video_format, width, std::max(1U << settings.level_count.value_or(0), 32U)), settings, rate);
    g_assert_cmphex(output.rsiz, ==, rsiz);
    g_assert_cmpuint(output.level_count, <=, max_level_count);
  };
  const EncoderSettings lossy = make_profile_settings(Profile::imf, k97);
  const EncoderSettings lossless = make_profile_settings(Profile::imf, k53);
  check_frame(kYuv422, 2048, lossy, 0.01, 0x0411, 5);
  check_frame(kXyz12, 2049, with_levels(lossy, 6), {0, 60'000}, 0x0511, 6);
  check_frame(GST_VIDEO_FORMAT_Y42B, 4098, with_levels(lossy, 7), {0.05, 60'000}, 0x0611, 7);
  check_frame(GST_VIDEO_FORMAT_GBR_16LE, 1920, lossless, {}, 0x0701, 4);
  check_frame(kYuv422, 3840, lossless, {}, 0x0801, 5);
  check_frame(GST_VIDEO_FORMAT_GRAY8, 4097, with_levels(lossless, 6), {}, 0x0901, 6);
  const ProfileFrame tiled_output(to_picture_format(GST_VIDEO_FORMAT_Y42B, 1100, 1040),
                                  with_tiles(lossless, 1024, 1024));
  g_assert_true(tiled_output.rsiz == 0x0701 && tiled_output.level_count <= 4);
});

// The sub level that a quantiser step selects must not make the rate control replace that step.
const TestCase kProfileImfStepFitsSubLevel("/profile/imf/step-fits-sub-level", [] {
  const PictureFormat format = to_picture_format(kYuv422, 128, 64);
  const Image noise = make_profile_image(format, Content::noise);
  for (const u32 frames_per_second : {1500, 1590, 4000}) {
    const EncoderSettings settings = make_profile_settings(Profile::imf, k97, frames_per_second);
    const ProfileFrame output(noise, format, settings, 0.01);
    const u32 sub_level = output.rsiz >> 4 & 15;
    g_assert_cmpuint(sub_level, >=, 1);
    g_assert_cmpuint(output.stream.size(), <=, (u64{100'000'000} << sub_level) / 8 / frames_per_second);
    g_assert_cmpuint(output.stream.size(), ==, encode(noise, format, settings, {0.01, 100'000}).size());
  }
});

const TestCase kProfileMetadataSegment("/profile/metadata-segment", [] {
  const PictureFormat format = to_picture_format(kXyz12, 128, 96);
  Image gray_noise = make_profile_image(format, Content::noise);
  gray_noise[1] = gray_noise[2] = gray_noise[0];
  Random random(1);
  for (EncoderSettings settings :
       {make_profile_settings(Profile::dci, k97, 1800), make_profile_settings(Profile::broadcast, k97),
        make_profile_settings(Profile::broadcast, k53), make_profile_settings(Profile::imf, k97),
        make_profile_settings(Profile::imf, k53), make_imf_ht_settings(k97), make_imf_ht_settings(k53)}) {
    settings.metadata = make_random_metadata(random);
    settings.metadata.scan = Scan::progressive;
    const bool is_dci = settings.profile == Profile::dci;
    // Under DCI, component 0 reaches its own size limit, and the flat frame is padded to the size limit.
    for (const Image& image : {gray_noise, make_flat_image(format, 0)}) {
      const ProfileFrame output = is_dci ? encode_and_check_dci(image, format, settings, {0, 16384})
                                         : ProfileFrame(image, format, settings, {0, 700});
      PictureMetadata expected = is_dci ? kXyzMetadata : settings.metadata;
      expected.scan = settings.metadata.scan;
      expected.unit = settings.metadata.unit;
      g_assert_true(read_image_info(output.stream).labels.segment == expected);
    }
  }
});

const TestCase kProfileImfHt("/profile/imf/ht", [] {
  const auto check_frame = [](const PictureFormat& format, const EncoderSettings& settings, RateTarget rate) {
    const ProfileFrame output(format, settings, rate);
    const u32 depth = format.components[0].depth;
    g_assert_cmphex(output.rsiz, ==, 0x4000);
    g_assert_cmpuint(output.level_count, <=, format.width <= 2048 ? 5 : format.width <= 4096 ? 6 : 7);
    g_assert_cmpuint(output.get_segment_body(kCap).size(), ==, 6);
    g_assert_cmphex(output.get_field(kCap, 0, 4), ==, 0x00020000);
    g_assert_cmphex(output.get_field(kCap, 4, 2) & ~31U, ==, settings.wavelet == k97 ? 0x20 : 0);
    const u32 magnitude_bound = (output.get_field(kCap, 4, 2) & 31) + 8;
    if (settings.wavelet == k53)
      g_assert_cmpuint(magnitude_bound, ==, depth + 3 + output.mct + (output.level_count > 5 ? 1 : 0));
    if (settings.wavelet == k97) g_assert_cmpuint(magnitude_bound, <=, depth + 1 + (depth > 10 ? output.mct : 0));
  };
  for (const GstVideoFormat video_format :
       {GST_VIDEO_FORMAT_GRAY8, kYuv422, GST_VIDEO_FORMAT_A422_16LE, GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_GBR_10LE,
        kXyz12, GST_VIDEO_FORMAT_GBR_16LE}) {
    const PictureFormat format = to_picture_format(video_format, 130, 70);
    for (const u32 variant : get_seeds(0, 12)) {
      EncoderSettings settings = make_imf_ht_settings(variant % 2 == 0 ? k53 : k97);
      settings.visual = variant / 2 % 2 != 0;
      settings.level_count = 5 - variant / 4 * 2;
      check_frame(format, settings, {0, 3000});
      check_frame(format, settings, {0, settings.wavelet == k53 ? 0U : 1'000'000});
    }
  }
  for (const Wavelet wavelet : {k53, k97}) {
    check_frame(to_picture_format(kXyz12, 2050, 64), with_levels(make_imf_ht_settings(wavelet), 6), {0, 2'000'000});
    check_frame(to_picture_format(kYuv422, 4098, 128),
                with_levels(with_blocks(make_imf_ht_settings(wavelet), 128, 32), 7), 0.01);
  }
});

const TestCase kProfileMainAndSubLevels("/profile/main-and-sub-levels", [] {
  const auto compute_rsiz = [](Profile profile, Wavelet wavelet, u32 height, u32 frames_per_second,
                               u64 megabits_per_second = 0) {
    const EncoderSettings settings = make_profile_settings(profile, wavelet, frames_per_second);
    return Encoder(get_test_device(), to_picture_format(kYuv422, height * 16 / 9, height), settings)
        .get_rsiz({0.01, megabits_per_second * 125'000 / frames_per_second});
  };
  g_assert_cmphex(compute_rsiz(Profile::broadcast, k97, 720, 25), ==, 0x0101);
  g_assert_cmphex(compute_rsiz(Profile::broadcast, k97, 1080, 30), ==, 0x0102);
  g_assert_cmphex(compute_rsiz(Profile::broadcast, k97, 1080, 30, 200), ==, 0x0102);
  g_assert_cmphex(compute_rsiz(Profile::broadcast, k97, 1080, 30, 201), ==, 0x0104);
  g_assert_cmphex(compute_rsiz(Profile::broadcast, k97, 1080, 40), ==, 0x0103);
  g_assert_cmphex(compute_rsiz(Profile::broadcast, k97, 1080, 60), ==, 0x0104);
  g_assert_cmphex(compute_rsiz(Profile::broadcast, k97, 1080, 60, 800), ==, 0x0105);
  g_assert_cmphex(compute_rsiz(Profile::broadcast, k97, 2160, 60), ==, 0x0106);
  g_assert_cmphex(compute_rsiz(Profile::broadcast, k53, 1080, 60, 1600), ==, 0x0306);
  g_assert_cmphex(compute_rsiz(Profile::broadcast, k53, 1080, 60, 1601), ==, 0x0307);
  g_assert_cmphex(compute_rsiz(Profile::imf, k97, 1080, 24), ==, 0x0435);  // Noise would take 760 Mbit/s.
  g_assert_cmphex(compute_rsiz(Profile::imf, k97, 1080, 24, 200), ==, 0x0412);
  g_assert_cmphex(compute_rsiz(Profile::imf, k97, 1080, 24, 201), ==, 0x0424);
  g_assert_cmphex(compute_rsiz(Profile::imf, k97, 2160, 24, 800), ==, 0x0535);
  g_assert_cmphex(compute_rsiz(Profile::imf, k53, 2160, 60, 1600), ==, 0x0806);
  g_assert_cmphex(compute_rsiz(Profile::imf, k53, 1080, 24, 400), ==, 0x0702);
  g_assert_cmphex(compute_rsiz(Profile::imf, k53, 4320, 60), ==, 0x0908);
});

void expect_profile_rejects(const char* substring, const EncoderSettings& settings,
                            GstVideoFormat video_format = kXyz12, u32 width = 1920, u32 height = 1080,
                            RateTarget rate = 0.01) {
  expect_error(ErrorCode::invalid_argument, substring, [&] {
    Encoder(get_test_device(), to_picture_format(video_format, width, height), settings).get_rsiz(rate);
  });
}

const TestCase kProfileInvalidSettings("/profile/invalid/settings", [] {
  const EncoderSettings dci = make_profile_settings(Profile::dci, k97);
  const EncoderSettings broadcast = make_profile_settings(Profile::broadcast, k97);
  const EncoderSettings imf = make_profile_settings(Profile::imf, k97);
  const auto with_change = [](EncoderSettings settings, auto modify) { return modify(settings), settings; };
  for (const EncoderSettings& settings : {dci, broadcast, imf}) {
    expect_profile_rejects("requires a frame rate", with_change(settings, [](auto& s) { s.frame_rate = {}; }));
    expect_profile_rejects("the progression CPRL",
                           with_change(settings, [](auto& s) { s.progression = Progression::lrcp; }));
    expect_profile_rejects("precincts of 256x256", with_change(settings, [](auto& s) { s.precincts = {{64, 64}}; }));
    expect_profile_rejects("5 decomposition levels for this frame, not 6", with_levels(settings, 6));
    expect_profile_rejects("5 decomposition levels for this frame, not 0", with_levels(settings, 0));
    expect_profile_rejects("code-blocks of 32x32", with_blocks(settings, 16, 32));
    expect_profile_rejects("requires one tile", with_tiles(settings, 1024, 1024));
  }
  for (const EncoderSettings& settings : {dci, broadcast})
    expect_profile_rejects("the Part 1 coder", with_change(settings, [](auto& s) { s.coder = BlockCoder::ht; }));
  for (const EncoderSettings& settings : {dci, imf})
    expect_profile_rejects("code-blocks of 32x32", with_blocks(settings, 64, 64));
  expect_profile_rejects("profile=dci requires the 9/7 wavelet", make_profile_settings(Profile::dci, k53));
  expect_profile_rejects("the colour transform", with_change(dci, [](auto& s) { s.mct = false; }));
  expect_profile_rejects("6 decomposition levels for this frame, not 5", with_levels(dci, 5), kXyz12, 4096, 2160);
  expect_profile_rejects("2x2 or 1x4 grid", with_tiles(broadcast, 480, 1080));
  expect_profile_rejects("32x32 to 128x64", with_blocks(broadcast, 32, 128));
  expect_profile_rejects("1 to 4 decomposition levels", with_levels(make_profile_settings(Profile::imf, k53), 5));
  expect_profile_rejects("tiles of 1024 to 2048", with_tiles(make_profile_settings(Profile::imf, k53), 512, 512),
                         kXyz12, 3840, 2160);
  expect_profile_rejects("requires one tile", with_tiles(make_imf_ht_settings(k53), 1024, 1024));
  expect_profile_rejects("1 to 5 decomposition levels", with_levels(make_imf_ht_settings(k53), 6));
  expect_profile_rejects("the progression RPCL",
                         with_change(make_imf_ht_settings(k53), [](auto& s) { s.progression = Progression::cprl; }));
});

const TestCase kProfileInvalidFramesAndRates("/profile/invalid/frames-and-rates", [] {
  const EncoderSettings dci = make_profile_settings(Profile::dci, k97);
  const EncoderSettings broadcast = make_profile_settings(Profile::broadcast, k97);
  const EncoderSettings imf = make_profile_settings(Profile::imf, k97);
  // Without a colour model, a format cannot be converted to one that the profile allows.
  const auto expect_format_rejected = [](const char* substring, const EncoderSettings& settings,
                                         GstVideoFormat video_format) {
    PictureFormat format = to_picture_format(video_format, 64, 64);
    g_assert_false(profile_accepts_format(settings, format));
    g_assert_true(profile_accepts_format(settings, choose_coded_picture(format, settings).format));
    format.color = ColorModel::unknown;
    expect_error(ErrorCode::invalid_argument, substring,
                 [&] { const Encoder encoder(get_test_device(), format, settings); });
  };
  expect_format_rejected("RGB or X'Y'Z' with no alpha", dci, GST_VIDEO_FORMAT_Y444_12LE);
  expect_format_rejected("RGB or X'Y'Z' with no alpha", dci, GST_VIDEO_FORMAT_GBRA_12LE);
  expect_format_rejected("RGB or X'Y'Z' with no alpha", dci, GST_VIDEO_FORMAT_RGB);
  expect_format_rejected("8 to 12 bits", broadcast, GST_VIDEO_FORMAT_GBR_16LE);
  expect_format_rejected("at most 3 components", imf, GST_VIDEO_FORMAT_RGBA);
  for (const EncoderSettings& settings : {broadcast, imf, make_imf_ht_settings(k53)}) {
    expect_format_rejected("4:4:4 or 4:2:2", settings, GST_VIDEO_FORMAT_I420);
    expect_format_rejected("4:4:4 or 4:2:2", settings, GST_VIDEO_FORMAT_Y41B);
  }
  expect_profile_rejects("at most 4096x2160, not 4097x64", dci, kXyz12, 4097, 64);
  expect_profile_rejects("at most 4096x2160, not 4096x2161", dci, kXyz12, 4096, 2161);
  expect_profile_rejects("at least 32x32", dci, kXyz12, 2048, 31);
  expect_profile_rejects("at most 8192x6224", imf, kXyz12, 8192, 6225);
  expect_profile_rejects("at most 8192x8192", make_imf_ht_settings(k53), kXyz12, 8193, 64);
  for (const u64 max_bytes : {16383, 1'302'084}) {
    expect_profile_rejects("16384 to 1302083 bytes", dci, kXyz12, 64, 64, {0, max_bytes});
    expect_profile_rejects("16384 to 1302083 bytes", make_profile_settings(Profile::dci, k97, 12), kXyz12, 64, 64,
                           {0, max_bytes});
  }
  expect_profile_rejects("16384 to 651041 bytes", make_profile_settings(Profile::dci, k97, 48), kXyz12, 64, 64,
                         {0, 651'042});
  // High frame rates start at 60 in 2K, and at 48 in 4K and with two eyes.
  expect_profile_rejects("16384 to 1041666 bytes per frame", make_profile_settings(Profile::dci, k97, 60), kXyz12, 64,
                         64, {0, 1'041'667});
  EncoderSettings high_rate = make_profile_settings(Profile::dci, k97, 48), stereoscopic = dci;
  expect_profile_rejects("16384 to 1302083 bytes per frame", high_rate, kXyz12, 2112, 64, {0, 1'302'084});
  high_rate.is_stereoscopic = stereoscopic.is_stereoscopic = true;
  for (const EncoderSettings& settings : {high_rate, stereoscopic})
    expect_profile_rejects("16384 to 651041 bytes per eye", settings, kXyz12, 64, 64, {0, 651'042});
  for (const EncoderSettings& settings : {broadcast, imf})
    expect_profile_rejects("no level allows", settings, kXyz12, 64, 64, {0, 51'201'000'000 / 8 / 24});
  expect_profile_rejects("at most 520 Msamples/s", make_profile_settings(Profile::broadcast, k53, 60), kYuv422, 3840,
                         2160);
  expect_profile_rejects("a quantiser step of at least", make_imf_ht_settings(k97), kXyz12, 64, 64, 0.0001);
});

}  // namespace
}  // namespace j2k::test
