// Checks conversion between RGB and X'Y'Z' against SMPTE RP 177 and ST 428-1, evaluated in double precision.
#include <glib.h>

#include <algorithm>
#include <cmath>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/reference/conversion.h"
#include "tests/support/reference/openjpeg.h"

namespace j2k::test {
namespace {

constexpr u32 kXyzWidth = 80, kXyzHeight = 40;
constexpr GstVideoFormat kRgbFormats[] = {GST_VIDEO_FORMAT_RGB,      GST_VIDEO_FORMAT_BGRx,
                                          GST_VIDEO_FORMAT_GBR,      GST_VIDEO_FORMAT_GBR_10LE,
                                          GST_VIDEO_FORMAT_GBR_12LE, GST_VIDEO_FORMAT_GBR_16LE};
constexpr Colorimetry kColorimetries[] = {
    {},
    {.gamma = Colorimetry::kSrgbCurve},
    {.gamma = 2.2, .limited_range = true},
    {.primaries = {{{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}}}, .gamma = 1},                            // BT.2020
    {.primaries = {{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}}}, .white = {0.314, 0.351}, .gamma = 2.6}  // P3
};

class ReferenceColorConverter {
 public:
  ReferenceColorConverter(const Colorimetry& rgb, u32 depth)
      : space_(rgb),
        black_(rgb.limited_range ? 16 << (depth - 8) : 0),
        white_(rgb.limited_range ? 235 << (depth - 8) : (1 << depth) - 1) {}

  Vector3 to_xyz(Vector3 rgb) const {
    for (double& value : rgb) value = (value - black_) / (white_ - black_);
    Vector3 xyz = ReferenceColorSpace().to_signal(space_.to_light(rgb));
    for (double& value : xyz) value *= 4095;
    return xyz;
  }

  Vector3 to_rgb(Vector3 xyz) const {
    for (double& value : xyz) value /= 4095;
    Vector3 rgb = space_.to_signal(ReferenceColorSpace().to_light(xyz));
    for (double& value : rgb) value = std::lerp(black_, white_, value);
    return rgb;
  }

 private:
  ReferenceColorSpace space_;
  double black_, white_;
};

Vector3 get_pixel(const Image& image, size_t index) {
  return {1.0 * image[0].samples[index], 1.0 * image[1].samples[index], 1.0 * image[2].samples[index]};
}

void expect_converted_pixels(const Image& input, const Image& output, auto convert_pixel) {
  for (size_t index = 0; index < input[0].samples.size(); ++index) {
    const Vector3 expected = convert_pixel(get_pixel(input, index));
    for (u32 c = 0; c < 3; ++c) {
      g_assert_cmpfloat(output[c].samples[index], >=, expected[c] - 1);
      g_assert_cmpfloat(output[c].samples[index], <=, expected[c] + 1);
    }
  }
}

// Returns random colours, many of them dark, saturated or at full scale.
Image make_random_colors(const PictureFormat& format, Random& random) {
  Image image = make_image(format, Content::noise, random);
  for (Component& c : image) {
    for (i32& sample : c.samples)
      sample = random.pick({sample, sample, sample >> random.next_int(1, c.depth), 0, (1 << c.depth) - 1});
  }
  return image;
}

EncoderSettings make_xyz_settings() {
  EncoderSettings settings;
  settings.profile = Profile::dci;
  settings.wavelet = Wavelet::irreversible_9_7;
  settings.frame_rate = {24};
  return settings;
}

// At the minimum quantiser step, the codestream holds the converted samples exactly.
Bytes encode_as_xyz(const Image& image, const PictureFormat& format, const Colorimetry& rgb,
                    EncoderSettings settings = make_xyz_settings(), const PlaneLayout& plane_layout = {}) {
  settings.xyz_from = rgb;
  return encode(image, format, settings, kMinQuantStep, plane_layout);
}

void for_each_rgb_variant(auto test) {
  Random random(0);
  for (const GstVideoFormat video_format : kRgbFormats) {
    for (const Colorimetry& rgb : kColorimetries) {
      g_test_message("%s, gamma %g", gst_video_format_to_string(video_format), rgb.gamma);
      const PictureFormat format = to_picture_format(video_format, kXyzWidth - random.next_int(0, 9), kXyzHeight);
      test(format, rgb, ReferenceColorConverter(rgb, format.components[0].depth), random);
    }
  }
}

const TestCase kXyzFromRgb("/xyz/from-rgb", [] {
  for_each_rgb_variant([](const PictureFormat& format, const Colorimetry& rgb, const ReferenceColorConverter& reference,
                          Random& random) {
    const Image image = make_random_colors(format, random);
    for (const EncoderSettings& settings : {make_xyz_settings(), EncoderSettings{}}) {
      const Bytes stream = encode_as_xyz(image, format, rgb, settings, PlaneLayout::make_random(random));
      g_assert_true(read_image_info(stream).is_xyz == (settings.profile == Profile::dci));
      expect_converted_pixels(image, decode(stream),
                              [&](const Vector3& rgb_pixel) { return reference.to_xyz(rgb_pixel); });
    }
  });
});

const TestCase kXyzToRgb("/xyz/to-rgb", [] {
  for_each_rgb_variant([](const PictureFormat& format, const Colorimetry& rgb, const ReferenceColorConverter& reference,
                          Random& random) {
    const auto check_conversion = [&](const Bytes& stream) {
      DecoderSettings settings;
      settings.xyz_to = rgb;
      const DecodedImage result = decode(stream, format, PlaneLayout::make_random(random), settings);
      g_assert_false(result.codestream_error.has_value());
      expect_converted_pixels(decode(stream), result.image, [&](const Vector3& xyz) { return reference.to_rgb(xyz); });
    };
    const PictureFormat xyz = to_picture_format(GST_VIDEO_FORMAT_GBR_12LE, format.width, format.height);
    check_conversion(encode(make_random_colors(xyz, random), xyz, make_xyz_settings()));
    // At the gamut boundary, a channel is a small difference of large terms, and the power curve's slope is unbounded.
    check_conversion(encode_as_xyz(make_random_colors(format, random), format, rgb));
  });
});

// The known code values of the DCI white point and of D65 at 48 cd/m2 validate the formula itself.
const TestCase kXyzWhite("/xyz/white", [] {
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_RGB, kXyzWidth, kXyzHeight);
  const auto convert_white = [&](const Colorimetry& rgb) {
    return get_pixel(openjpeg_decode(encode_as_xyz(make_flat_image(format, 1), format, rgb)), 0);
  };
  g_assert_true(convert_white(kColorimetries[4]) == Vector3({3794, 3960, 3890}));
  g_assert_true(convert_white({}) == Vector3({3883, 3960, 4092}));
});

const TestCase kXyzInvalidSettings("/xyz/invalid-settings", [] {
  const auto expect_rejected = [](const char* substring, const Colorimetry& rgb) {
    const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_RGB, 8, 8);
    expect_error(ErrorCode::invalid_argument, substring,
                 [&] { encode_as_xyz(make_flat_image(format, 0), format, rgb, {}); });
  };
  expect_rejected("the gamma must be", {.gamma = 0.45});
  expect_rejected("no colour space", {.primaries = {}});
  expect_rejected("no colour space", {.white = {0.3, 0}});
});

}  // namespace
}  // namespace j2k::test
