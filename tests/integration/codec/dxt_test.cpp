// Tests DXT texture encoding. On CUDA, every file is also compared with the CPU backend's.
#include <glib.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "codec/api/dxt_encoder.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/poisoned_device.h"
#include "tests/support/reference/dds_reader.h"

namespace j2k::test {
namespace {

constexpr DxtFormat kDxtFormats[] = {DxtFormat::dxt1, DxtFormat::dxt3, DxtFormat::dxt5};
constexpr DxtEffort kDxtEfforts[] = {DxtEffort::fast, DxtEffort::best};

PictureFormat make_rgba_format(u32 width, u32 height) {
  return to_picture_format(GST_VIDEO_FORMAT_RGBA, width, height);
}

Bytes encode_dxt_on_device(const std::shared_ptr<Device>& device, const Image& image, const PictureFormat& format,
                           const DxtSettings& settings, const PlaneLayout& plane_layout = {}) {
  TestPicture input(*device, format, plane_layout);
  input.write_image(image);
  return to_bytes(DxtEncoder(device, format).submit(input.get_picture(), settings).get());
}

// `image` must have four components.
Bytes encode_dxt(const Image& image, const DxtSettings& settings) {
  const PictureFormat format = make_rgba_format(image[0].width, image[0].height);
  Bytes file = encode_dxt_on_device(get_test_device(), image, format, settings);
  if (!get_test_device()->is_host())
    g_assert_true(file == encode_dxt_on_device(make_poisoned_cpu_device(0x5A), image, format, settings));
  return file;
}

Image round_trip_dxt(const Image& image, const DxtSettings& settings) {
  return read_dds(encode_dxt(image, settings)).rgba;
}
Image drop_alpha(const Image& image) { return {image.begin(), image.begin() + 3}; }

Image make_rgba_image(Content content, u32 width = 128, u32 height = 64) {
  Random random(1);
  return make_image(make_rgba_format(width, height), content, random);
}

// Returns one row of 4x4 blocks. `get_sample` takes the block index, the pixel index in the block, and the component.
Image make_block_row(u32 block_count, const std::function<u32(u32, u32, u32)>& get_sample) {
  Image image(4, {4 * block_count, 4, 8, {}});
  for (u32 c = 0; c < 4; ++c) {
    for (u32 i = 0; i < 16 * block_count; ++i)
      image[c].samples.push_back(
          static_cast<i32>(get_sample(i / 4 % block_count, i / (4 * block_count) * 4 + i % 4, c)));
  }
  return image;
}

DxtSettings make_random_dxt_settings(Random& random) {
  DxtSettings settings{random.pick(std::span(kDxtFormats)), random.pick(std::span(kDxtEfforts))};
  if (random.one_in(2)) {
    for (float& weight : settings.color_weights) weight = random.pick({0.F, 1e-30F, 0.1F, 1.F, 7.F});
    settings.color_weights[random.next_int(0, 2)] = random.pick({0.5F, 1e30F});
  }
  settings.alpha_weighted = random.one_in(2);
  return settings;
}

const TestCase kDxtOutputIndependentOfLayout("/dxt/output-independent-of-layout", [] {
  const std::vector<GstVideoFormat> formats = filter_video_formats(dxt_accepts_format);
  g_assert_cmpuint(formats.size(), ==, 14);
  for (const u32 seed : get_seeds(0, 20 * formats.size())) {
    Random random(seed);
    const auto draw_dimension = [&] { return random.next_int(1, random.pick({5U, 40U, 150U})); };
    const u32 width = draw_dimension(), height = draw_dimension();
    const PictureFormat format = to_picture_format(formats[seed % formats.size()], width, height);
    Image image = make_image(format, random.pick(std::span(kContents)), random);
    const DxtSettings settings = make_random_dxt_settings(random);
    const Bytes file =
        encode_dxt_on_device(get_test_device(), image, format, settings, PlaneLayout::make_random(random));

    const Component opaque = make_flat_image(format, 1)[0];
    const Texture texture = read_dds(file);
    g_assert_cmpint(texture.fourcc.back() - '0', ==, static_cast<int>(settings.format));
    if (image.size() == 3 || !settings.stores_alpha())
      g_assert_cmpint(compute_peak_error({texture.rgba[3]}, {opaque}), ==, 0);
    image.resize(4, opaque);
    g_assert_true(file == encode_dxt(image, settings));
  }
});

const TestCase kDxtEdgeBlocksRepeatPixels("/dxt/edge-blocks-repeat-pixels", [] {
  for (u32 size_index = 0; size_index < 16; ++size_index) {
    const u32 edge_width = 1 + size_index % 4, edge_height = 1 + size_index / 4;
    const Image image = make_rgba_image(Content::noise, 4 + edge_width, 4 + edge_height);
    Image padded = make_rgba_image(Content::flat, 8, 8);
    const auto get_source_coordinate = [](u32 coordinate, u32 edge_size) {
      return coordinate < 4 ? coordinate : 4 + coordinate % 4 % edge_size;
    };
    for (u32 i = 0; i < 4 * 64; ++i)
      padded[i / 64].samples[i % 64] =
          image[i / 64].samples[get_source_coordinate(i / 8 % 8, edge_height) * (4 + edge_width) +
                                get_source_coordinate(i % 8, edge_width)];
    const auto strip_header = [](const Bytes& file) { return Bytes(file.begin() + 128, file.end()); };
    g_assert_true(strip_header(encode_dxt(image, {DxtFormat::dxt5})) ==
                  strip_header(encode_dxt(padded, {DxtFormat::dxt5})));
  }
});

const TestCase kDxtRepresentableColorsAreExact("/dxt/representable-colors-are-exact", [] {
  // Each block has two RGB565 colours, which are often equal or adjacent.
  Random random(2);
  std::vector<u32> codes;
  for (u32 i = 0; i < 3 * 2000; ++i) {
    codes.push_back(random.next_int(0, 63));
    codes.push_back(i / 3 % 2 == 0 ? random.next_int(0, 63) : codes.back() ^ random.next_int(0, i / 3 % 4));
  }
  const Image image = make_block_row(2000, [&](u32 block_index, u32 pixel_index, u32 c) {
    if (c == 3) return (block_index + pixel_index) % 3 == 0 ? 17 * (block_index % 16) : 255 * (pixel_index % 2);
    const u32 code = codes[2 * (3 * block_index + c) + (pixel_index > block_index % 16 ? 1 : 0)];
    return c == 1 ? code << 2 | code >> 4 : code / 2 << 3 | code >> 3;
  });
  for (const DxtFormat format : kDxtFormats) {
    for (const DxtEffort effort : kDxtEfforts) {
      const Image result = round_trip_dxt(image, {format, effort});
      g_assert_cmpint(compute_peak_error(drop_alpha(result), drop_alpha(image)), ==, 0);
      if (format != DxtFormat::dxt1) g_assert_cmpint(compute_peak_error({result[3]}, {image[3]}), ==, 0);
    }
  }
});

// The nearest endpoint without interpolation would have an error of up to 4.
const TestCase kDxtFlatColorsAreInterpolated("/dxt/flat-colors-are-interpolated", [] {
  const Image image = make_block_row(
      1024, [](u32 block_index, u32, u32 c) { return block_index * (1 + 2 * c * (block_index / 256)) % 256; });
  for (const DxtFormat format : kDxtFormats) {
    for (const DxtEffort effort : kDxtEfforts)
      g_assert_cmpint(compute_peak_error(drop_alpha(round_trip_dxt(image, {format, effort})), drop_alpha(image)), <=,
                      1);
  }
});

const TestCase kDxtAlpha("/dxt/alpha", [] {
  const Image small_range_image = make_block_row(2048, [](u32 block_index, u32 pixel_index, u32) {
    return std::min(block_index / 8 + pixel_index % (1 + block_index % 8), 255U);
  });
  for (const DxtEffort effort : kDxtEfforts) {
    g_assert_cmpint(
        compute_peak_error({round_trip_dxt(small_range_image, {DxtFormat::dxt3, effort})[3]}, {small_range_image[3]}),
        ==, 8);
    g_assert_cmpint(
        compute_peak_error({round_trip_dxt(small_range_image, {DxtFormat::dxt5, effort})[3]}, {small_range_image[3]}),
        ==, 0);
    // Only the six-level alpha mode represents these values exactly.
    const Image six_level_image = make_block_row(200, [](u32 block_index, u32 pixel_index, u32) {
      return pixel_index < 2 ? 255 * pixel_index : 1 + block_index + 10 * (pixel_index % 6);
    });
    g_assert_cmpint(
        compute_peak_error({round_trip_dxt(six_level_image, {DxtFormat::dxt5, effort})[3]}, {six_level_image[3]}), ==,
        0);
  }
});

const TestCase kDxtBestEffortImprovesPsnr("/dxt/best-effort-improves-psnr", [] {
  for (const Content content : {Content::scene, Content::noise}) {
    const Image image = make_rgba_image(content);
    for (const DxtFormat format : kDxtFormats) {
      const Image fast = round_trip_dxt(image, {format, DxtEffort::fast}),
                  best = round_trip_dxt(image, {format, DxtEffort::best});
      g_assert_cmpfloat(compute_psnr(drop_alpha(best), drop_alpha(image)), >,
                        compute_psnr(drop_alpha(fast), drop_alpha(image)));
      if (format == DxtFormat::dxt5)
        g_assert_cmpfloat(compute_psnr({best[3]}, {image[3]}), >, compute_psnr({fast[3]}, {image[3]}));
    }
  }
});

// Four levels give one channel of noise about 23 dB. Three channels that share the indices get about 13 dB.
const TestCase kDxtColorWeights("/dxt/color-weights", [] {
  const Image image = make_rgba_image(Content::noise);
  for (const DxtEffort effort : kDxtEfforts) {
    for (u32 c = 0; c < 3; ++c) {
      DxtSettings settings{DxtFormat::dxt1, effort, {}};
      settings.color_weights[c] = 5;
      g_assert_cmpfloat(compute_psnr({round_trip_dxt(image, settings)[c]}, {image[c]}), >, 23);
    }
    g_assert_true(encode_dxt(image, {DxtFormat::dxt1, effort, {3, 3, 3}}) ==
                  encode_dxt(image, {DxtFormat::dxt1, effort}));
  }
});

// Half of each block is one opaque colour, and half is transparent noise.
const TestCase kDxtAlphaWeighted("/dxt/alpha-weighted", [] {
  Random random(3);
  const Image image = make_block_row(256, [&](u32 block_index, u32 pixel_index, u32 c) {
    if (pixel_index < 8) return c == 3 ? 255 : block_index * (c + 1) % 256;
    return c == 3 ? 0 : random.next_int(0, 255);
  });
  const auto crop_opaque_half = [](Image rgba) {
    for (Component& component : rgba) component = crop_component(component, {{0, component.width}, {0, 2}});
    return drop_alpha(rgba);
  };
  for (const DxtEffort effort : kDxtEfforts) {
    for (const DxtFormat format : {DxtFormat::dxt3, DxtFormat::dxt5}) {
      g_assert_cmpfloat(compute_psnr(crop_opaque_half(round_trip_dxt(image, {format, effort, {1, 1, 1}, true})),
                                     crop_opaque_half(image)),
                        >, 40);
      g_assert_cmpfloat(
          compute_psnr(crop_opaque_half(round_trip_dxt(image, {format, effort})), crop_opaque_half(image)), <, 30);
    }
    g_assert_true(encode_dxt(image, {DxtFormat::dxt1, effort, {1, 1, 1}, true}) ==
                  encode_dxt(image, {DxtFormat::dxt1, effort}));
  }
});

const TestCase kDxtFramesInFlight("/dxt/frames-in-flight", [] {
  Random random(4);
  const PictureFormat format = make_rgba_format(70, 33);
  std::deque<TestPicture> pictures;
  std::vector<std::pair<DxtSettings, Bytes>> expected;
  for (u32 index = 0; index < 11; ++index) {
    const Image image = make_image(format, random.pick(std::span(kContents)), random);
    const DxtSettings settings = make_random_dxt_settings(random);
    pictures.emplace_back(*get_test_device(), format, PlaneLayout::make_random(random)).write_image(image);
    expected.emplace_back(settings, encode_dxt(image, settings));
  }
  DxtEncoder encoder(get_test_device(), format);
  std::vector<std::shared_future<EncodedFrame>> files(300);  // Exceeds the number of pinned output buffers.
  for (size_t i = 0; i < files.size(); ++i)
    files[i] = encoder.submit(pictures[i % 11].get_picture(), expected[i % 11].first);
  for (size_t i = 0; i < files.size(); ++i) g_assert_true(to_bytes(files[i].get()) == expected[i % 11].second);
});

const TestCase kDxtInvalidArguments("/dxt/invalid-arguments", [] {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_Y444, GST_VIDEO_FORMAT_GBR_10LE, GST_VIDEO_FORMAT_GRAY8})
    expect_error(ErrorCode::invalid_argument, "8 bits",
                 [&] { DxtEncoder(get_test_device(), to_picture_format(format, 4, 4)); });
  expect_error(ErrorCode::invalid_argument, "empty", [] { DxtEncoder(get_test_device(), make_rgba_format(0, 4)); });
  const TestPicture picture_4x4(*get_test_device(), make_rgba_format(4, 4), {});
  expect_error(ErrorCode::invalid_argument, "exceeds",
               [&] { DxtEncoder(get_test_device(), make_rgba_format(4, 5)).submit(picture_4x4.get_picture()); });
  for (const float weight : {0.F, -1.F, NAN, INFINITY}) {
    expect_error(ErrorCode::invalid_argument, "colour weights", [&] {
      DxtEncoder(get_test_device(), make_rgba_format(4, 4))
          .submit(picture_4x4.get_picture(), {.color_weights = {0, weight, 0}});
    });
  }
});

}  // namespace
}  // namespace j2k::test
