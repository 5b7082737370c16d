// The conversions between a picture's words and the codestream's samples: depth scaling, clamping and byte order.
#include <glib.h>

#include <algorithm>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"

namespace j2k::test {
namespace {

// The pictures have regular strips, which the DWT accesses with another variant than the strips at the edges.
constexpr u32 kConversionWidth = 770, kConversionHeight = 40;

PictureFormat make_conversion_format(ColorModel color, u16 component_count, u8 depth, bool is_signed = false) {
  PictureFormat format{kConversionWidth, kConversionHeight, color, {}, {}};
  const u8 bytes = depth > 8 ? 2 : 1;
  for (u16 c = 0; c < component_count; ++c)
    format.components.push_back({c, 0, bytes, bytes, depth, 0, 1, 1, is_signed});
  return format;
}

// Appends bits one at a time. `rule` is 's' to append zeros, 'f' to repeat the sample's bits, or 'c' to repeat the bits
// below the top bit if that is set.
i32 scale_sample_up(i32 sample, u32 depth, u32 output_depth, char rule) {
  const u32 period = rule == 'f' ? depth : rule == 'c' && sample >> (depth - 1) != 0 ? depth - 1 : 0;
  for (u32 bit = depth; bit < output_depth; ++bit) sample = 2 * sample + (period == 0 ? 0 : sample >> (period - 1) & 1);
  return sample;
}

// `rules` has a rule of scale_sample_up for each component of `output_format`.
void expect_scaled_up(const Bytes& stream, const PictureFormat& output_format, std::string_view rules, Random& random,
                      ColorRange range = ColorRange::unspecified) {
  const Image source = decode(stream);
  Image expected;
  for (size_t c = 0; c < rules.size(); ++c) {
    Component& component =
        expected.emplace_back(source[source.size() == rules.size() ? c : std::max<size_t>(c, 2) - 2]);
    for (i32& sample : component.samples)
      sample = scale_sample_up(sample, component.depth, output_format.components[c].depth, rules[c]);
  }
  DecoderSettings settings;
  settings.range = range;
  const Image actual = decode(stream, output_format, PlaneLayout::make_random(random), settings).image;
  g_assert_cmpint(compute_peak_error(actual, expected), ==, 0);
}

const TestCase kConversionEveryDepth("/sample-conversion/deeper/every-depth", [] {
  g_assert_cmpint(scale_sample_up(1, 1, 8, 'f'), ==, 255);
  g_assert_cmpint(scale_sample_up(1023, 10, 16, 'f'), ==, 65535);
  g_assert_cmpint(scale_sample_up(128, 8, 16, 'c'), ==, 32768);
  g_assert_cmpint(scale_sample_up(255, 8, 16, 'c'), ==, 65535);
  for (u8 depth = 1; depth < 16; ++depth) {
    Random random(depth);
    const PictureFormat format = make_conversion_format(ColorModel::yuv, 3, depth, random.one_in(3));
    const Bytes stream = encode(make_image(format, Content::noise, random), format);
    for (u8 output_depth = depth + 1; output_depth <= 16; ++output_depth) {
      expect_scaled_up(stream, make_conversion_format(ColorModel::yuv, 3, output_depth, random.one_in(3)), "fcc",
                       random, ColorRange::full);
    }
  }
});

const TestCase kConversionRanges("/sample-conversion/deeper/ranges", [] {
  using enum ColorRange;
  const struct {
    ColorModel color;
    u32 component_count;
    u8 depth;
    ColorRange label, setting;
    GstVideoFormat output;
    const char* rules;
  } cases[] = {
      {ColorModel::gray, 1, 10, unspecified, unspecified, GST_VIDEO_FORMAT_GRAY16_LE, "f"},
      {ColorModel::gray, 1, 10, limited, unspecified, GST_VIDEO_FORMAT_GRAY16_BE, "s"},
      {ColorModel::gray, 1, 4, unspecified, unspecified, GST_VIDEO_FORMAT_BGRx, "fff"},
      {ColorModel::gray, 2, 1, unspecified, unspecified, GST_VIDEO_FORMAT_RGBA, "ffff"},
      {ColorModel::gray, 2, 6, limited, unspecified, GST_VIDEO_FORMAT_RGBA, "sssf"},
      {ColorModel::rgb, 3, 5, unspecified, unspecified, GST_VIDEO_FORMAT_RGB, "fff"},
      {ColorModel::rgb, 3, 8, unspecified, unspecified, GST_VIDEO_FORMAT_r210, "fff"},
      {ColorModel::rgb, 3, 10, full, limited, GST_VIDEO_FORMAT_GBR_16LE, "sss"},
      {ColorModel::rgb, 4, 1, unspecified, unspecified, GST_VIDEO_FORMAT_RGB10A2_LE, "ffff"},
      {ColorModel::rgb, 4, 10, unspecified, unspecified, GST_VIDEO_FORMAT_RGBA64_LE, "ffff"},
      {ColorModel::yuv, 3, 8, unspecified, unspecified, GST_VIDEO_FORMAT_Y444_10LE, "sss"},
      {ColorModel::yuv, 3, 8, full, unspecified, GST_VIDEO_FORMAT_Y444_12LE, "fcc"},
      {ColorModel::yuv, 4, 8, unspecified, unspecified, GST_VIDEO_FORMAT_AYUV64, "sssf"},
      {ColorModel::yuv, 4, 8, limited, full, GST_VIDEO_FORMAT_A444_10LE, "fccf"},
  };
  Random random(1);
  for (const auto& [color, component_count, depth, label, setting, output, rules] : cases) {
    const PictureFormat format = make_conversion_format(color, component_count, depth);
    for (const Wavelet wavelet : {Wavelet::reversible_5_3, Wavelet::irreversible_9_7}) {
      EncoderSettings settings;
      settings.wavelet = wavelet;
      settings.metadata.range = label;
      const Bytes stream = encode(make_image(format, Content::noise, random), format, settings,
                                  wavelet == Wavelet::reversible_5_3 ? 0 : 0.01);
      expect_scaled_up(stream, to_picture_format(output, format.width, format.height), rules, random, setting);
    }
  }
});

// Writes a few values outside the range of each component, as far as its word or slot holds them.
void expect_clamped(const PictureFormat& format, Random& random) {
  Image stored = make_image(format, Content::noise, random), expected = stored;
  for (size_t c = 0; c < stored.size(); ++c) {
    const ComponentFormat& component = format.components[c];
    const u32 field_bits =
        format.is_packed() ? format.get_slot_bits(component) : 8 * component.word_bytes - component.shift;
    const i32 lowest = component.is_signed ? (1 << (component.depth - 1)) - (1 << (field_bits - 1)) : 0;
    const i32 maximum = (1 << component.depth) - 1;
    for (size_t i = 0; i < stored[c].samples.size(); i += random.next_int(1, 40)) {
      const i32 any_value = lowest + static_cast<i32>(random.next_int(0, (1U << field_bits) - 1));
      stored[c].samples[i] = field_bits > component.depth && random.one_in(3) ? maximum + 1 : any_value;
      expected[c].samples[i] = std::clamp(stored[c].samples[i], 0, maximum);
    }
  }
  for (const PlaneLayout& layout : {PlaneLayout{}, PlaneLayout{.offset = 1}})
    g_assert_true(encode(stored, format, {}, {}, layout) == encode(expected, format));
  g_assert_cmpint(compute_peak_error(decode(encode(stored, format)), expected), ==, 0);
}

const TestCase kConversionClamps("/sample-conversion/excess-bits-are-clamped", [] {
  Random random(2);
  for (const GstVideoFormat video_format :
       {GST_VIDEO_FORMAT_I422_10LE, GST_VIDEO_FORMAT_GBR_12LE, GST_VIDEO_FORMAT_GBRA_10BE, GST_VIDEO_FORMAT_P010_10LE,
        GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_BGRA,
        GST_VIDEO_FORMAT_RGBA64_LE, GST_VIDEO_FORMAT_v210, GST_VIDEO_FORMAT_RGB10A2_LE}) {
    PictureFormat format = to_picture_format(video_format, kConversionWidth, kConversionHeight);
    expect_clamped(format, random);
    for (ComponentFormat& component : format.components) --component.depth;
    expect_clamped(format, random);
    for (ComponentFormat& component : format.components) component.is_signed = true;
    expect_clamped(format, random);
  }
});

const TestCase kConversionSharedWord("/sample-conversion/components-share-a-word", [] {
  Random random(3);
  const PictureFormat word_format = make_conversion_format(ColorModel::gray, 1, 16);
  const Image words = make_image(word_format, Content::noise, random);
  TestPicture picture(*get_test_device(), word_format, {});
  picture.write_image(words);
  PictureFormat rgb565 = word_format;
  rgb565.color = ColorModel::rgb;
  rgb565.components = {{0, 0, 2, 2, 5, 11}, {0, 0, 2, 2, 6, 5}, {0, 0, 2, 2, 5, 0}};
  Image expected;
  for (const ComponentFormat& component : rgb565.components) {
    for (i32& sample : expected.emplace_back(words[0]).samples)
      sample = (sample >> component.shift) % (1 << component.depth);
  }
  const Bytes stream = to_bytes(Encoder(get_test_device(), rgb565, {}).submit(picture.get_picture(), {}).get());
  g_assert_cmpint(compute_peak_error(decode(stream), expected), ==, 0);
});

const TestCase kConversionBigEndian("/sample-conversion/big-endian", [] {
  Random random(4);
  for (const GstVideoFormat video_format : kBigEndianVideoFormats) {
    const PictureFormat format = to_picture_format(video_format, random.next_int(1, 300), 5);
    g_assert_true(format.has_big_endian_samples());
    PictureFormat little_endian = format;
    little_endian.packing.big_endian = false;
    const Image image = make_image(format, Content::noise, random);
    const Bytes stream = encode(image, little_endian);
    for (const u32 offset : {0, 4, 1}) {
      g_assert_true(encode(image, format, {}, {}, {.offset = offset}) == stream);
      g_assert_cmpint(compute_peak_error(decode(stream, format, {.offset = offset}).image, image), ==, 0);
    }
  }
  PictureFormat format = make_conversion_format(ColorModel::gray, 1, 8);
  format.packing.big_endian = true;
  expect_error(ErrorCode::invalid_argument, "big_endian requires bytes=2", [&] { format.validate(); });
});

}  // namespace
}  // namespace j2k::test
