// Checks the conversion step against a reference in double precision: alone, in the encoder and in the decoder.
#include <glib.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/poisoned_device.h"
#include "tests/support/reference/conversion.h"
#include "tests/support/reference/openjpeg.h"

namespace j2k::test {
namespace {

PictureDescription describe_bt709(GstVideoFormat video_format, u32 width, u32 height) {
  const PictureFormat format = to_picture_format(video_format, width, height);
  const bool is_ycbcr = format.color == ColorModel::yuv;
  return {format,
          {format.color, kPrimariesBt709, kTransferBt709, is_ycbcr ? kMatrixBt709 : kMatrixIdentity,
           is_ycbcr ? ColorRange::limited : ColorRange::full, ChromaSite::left, Scan::progressive}};
}

Region get_whole_area(const PictureDescription& picture) { return {0, 0, picture.format.width, picture.format.height}; }

// Half of the descriptions keep BT.709's primaries and transfer function, so that many pairs share them.
PictureDescription make_random_description(FrameSize size, Random& random) {
  PictureDescription result = describe_bt709(random.pick(std::span(kVideoFormats)), size.width, size.height);
  PictureMetadata& metadata = result.metadata;
  if (metadata.model == ColorModel::rgb && random.one_in(4)) {
    metadata = kXyzMetadata;
    metadata.scan = Scan::progressive;
    return result;
  }
  if (random.one_in(2)) {
    metadata.primaries = random.pick({kPrimariesBt709, kPrimariesBt601, kPrimariesBt2020, kPrimariesDciP3});
    metadata.transfer = random.pick({kTransferBt709, kTransferSrgb, kTransferLinear, kTransferGamma26});
  }
  if (metadata.model == ColorModel::yuv) metadata.matrix = random.pick<u16>({kMatrixBt709, kMatrixBt601, 9});
  metadata.range = random.pick({ColorRange::limited, ColorRange::full});
  metadata.chroma_site = random.pick({ChromaSite::center, ChromaSite::left, ChromaSite::top, ChromaSite::top_left});
  return result;
}

// Some sizes span several chunks of a row.
FrameSize make_random_size(Random& random) {
  if (random.one_in(4)) return {random.next_int(230, 600), random.next_int(8, 10)};
  return {random.next_int(1, 40), random.next_int(8, 30)};
}

Region make_random_area(FrameSize size, Random& random) {
  if (random.one_in(2)) return {0, 0, size.width, size.height};
  const u32 x = random.next_int(0, size.width / 3), y = random.next_int(0, size.height / 3);
  return {x, y, random.next_int(1, size.width - x), random.next_int(1, size.height - y)};
}

Image convert_on_device(const std::shared_ptr<Device>& device, const Image& image, const PictureDescription& source,
                        const PictureDescription& target, const Region& area, Random random) {
  TestPicture input(*device, source.format, PlaneLayout::make_random(random));
  TestPicture output(*device, target.format, PlaneLayout::make_random(random));
  input.write_image(image);
  Converter(device, source, target, area).submit(input.get_picture(), output.get_picture()).get();
  return output.read_image();
}

// The second run has other plane layouts, and is on the CPU backend.
Image convert_image(const Image& image, const PictureDescription& source, const PictureDescription& target,
                    const Region& area, u32 seed = 0) {
  Image result = convert_on_device(get_test_device(), image, source, target, area, Random(2 * seed));
  const Image cpu_result =
      convert_on_device(make_poisoned_cpu_device(0x5A), image, source, target, area, Random(2 * seed + 1));
  g_assert_cmpint(compute_peak_error(result, cpu_result), ==, 0);
  return result;
}

void expect_random_conversion(FrameSize source_size, const Region& area, FrameSize target_size, Random& random,
                              u32 seed) {
  g_test_message("seed %u", seed);
  PictureDescription source = make_random_description(source_size, random);
  PictureDescription target = make_random_description(target_size, random);
  if (random.one_in(4)) source.metadata.scan = Scan::top_field_first;
  for (PictureFormat* format : {&source.format, &target.format})
    format->components[0].is_signed = !format->is_packed() && random.one_in(16);
  const Image image = make_image(source.format, random.pick(std::span(kContents)), random);
  g_assert_cmpint(compute_peak_error(convert_image(image, source, target, area, seed),
                                     convert_by_reference(image, source, target, area)),
                  <=, 1);
}

const TestCase kConversionSweep("/conversion/sweep", [] {
  for (const u32 seed : get_seeds(0, 300)) {
    Random random(seed);
    const FrameSize source_size = make_random_size(random);
    const FrameSize size = random.one_in(2) ? source_size : make_random_size(random);
    const Region area = source_size == size ? Region{0, 0, size.width, size.height} : make_random_area(size, random);
    expect_random_conversion(source_size, area, size, random, seed);
  }
});

// Rows of several chunks, at the ratios whose filters have constant weights, and unscaled between bars.
const TestCase kConversionWideSweep("/conversion/wide-rows", [] {
  for (const u32 seed : get_seeds(0, 100)) {
    Random random(seed);
    const u32 width = 2 * random.next_int(240, 500), bar_width = random.pick({0U, 0U, 0U, 3U, 4U, 244U});
    const u32 source_width = random.pick({width, width, width, width / 2, 2 * width});
    expect_random_conversion({source_width, 8}, {bar_width, 0, width, 8}, {width + 2 * bar_width, 8}, random, seed);
  }
});

// The values are those of SMPTE ST 428-1 for a BT.1886 display: black, 10% gray and white.
const TestCase kConversionLevels("/conversion/cinema-levels", [] {
  const PictureDescription source = describe_bt709(GST_VIDEO_FORMAT_NV12, 8, 8);
  const PictureDescription target{to_picture_format(GST_VIDEO_FORMAT_GBR_12LE, 8, 8), kXyzMetadata};
  const std::pair<i32, std::array<i32, 3>> kLevels[] = {
      {16, {0, 0, 0}}, {38, {466, 475, 491}}, {235, {3883, 3960, 4092}}};
  for (const auto& [luma, expected] : kLevels) {
    Image image = make_flat_image(source.format, 0.5);
    std::ranges::fill(image[0].samples, luma);
    const Image result = convert_image(image, source, target, get_whole_area(target));
    for (u32 c = 0; c < 3; ++c) g_assert_cmpint(std::ranges::count(result[c].samples, expected[c]), ==, 64);
  }
});

// With an odd size, the last chroma sample lies on the picture's edge or beyond it.
const TestCase kConversionFlatColor("/conversion/flat-color-reaches-the-edges", [] {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_YUV9}) {
    for (const Scan scan : {Scan::progressive, Scan::bottom_field_first}) {
      for (u32 size = 1; size < 12; ++size) {
        PictureDescription source = describe_bt709(GST_VIDEO_FORMAT_Y444, 9, 7),
                           target = describe_bt709(format, size, size);
        source.metadata.scan = scan;
        target.metadata.chroma_site = ChromaSite::center;
        const Image result = convert_image(make_flat_image(source.format, 0.8), source, target, get_whole_area(target));
        g_assert_cmpint(compute_peak_error(result, make_flat_image(target.format, 0.8)), ==, 0);
      }
    }
  }
});

// A zone plate has every frequency in every direction. The filter's transition band ends at 1.5 times the target's
// Nyquist frequency.
const TestCase kConversionZonePlate("/conversion/zone-plate", [] {
  constexpr u32 kSize = 360, kRatio = 3, kTargetSize = kSize / kRatio;
  const PictureDescription source = describe_bt709(GST_VIDEO_FORMAT_GRAY16_LE, kSize, kSize);
  const PictureDescription target = describe_bt709(GST_VIDEO_FORMAT_GRAY16_LE, kTargetSize, kTargetSize);
  const auto get_wave = [](double x, double y) { return std::cos(std::numbers::pi * (x * x + y * y) / (2 * kSize)); };
  Image image = make_flat_image(source.format, 0);
  for (u32 y = 0; y < kSize; ++y) {
    for (u32 x = 0; x < kSize; ++x) image[0].samples[y * kSize + x] = std::lround(32768 + 30000 * get_wave(x, y));
  }
  const Image result = convert_image(image, source, target, get_whole_area(target));
  for (u32 y = 3; y < kTargetSize - 3; ++y) {
    for (u32 x = 3; x < kTargetSize - 3; ++x) {
      const double frequency = 1.0 * kRatio * std::max(x, y) / kTargetSize;  // 1 is the target's Nyquist frequency.
      const double amplitude = (result[0].samples[y * kTargetSize + x] - 32768) / 30000.0;
      if (frequency > 1.5) g_assert_cmpfloat(std::abs(amplitude), <, 0.02);
      if (frequency < 0.5) g_assert_cmpfloat_with_epsilon(amplitude, get_wave(kRatio * x + 1, kRatio * y + 1), 0.04);
    }
  }
});

const TestCase kConversionDpxWords("/conversion/dpx-words", [] {
  Random random(0);
  PictureDescription source = describe_bt709(GST_VIDEO_FORMAT_r210, 517, 3);
  source.format.packing.shift = 2;
  const PictureDescription planar = describe_bt709(GST_VIDEO_FORMAT_GBR_10LE, 517, 3);
  const Image image = make_image(source.format, Content::noise, random);
  g_assert_cmpint(compute_peak_error(convert_image(image, source, planar, get_whole_area(planar)), image), ==, 0);
  g_assert_cmpint(compute_peak_error(convert_image(image, planar, source, get_whole_area(planar)), image), ==, 0);
});

const TestCase kConversionFitPicture("/conversion/fit-picture", [] {
  g_assert_true(fit_picture({3840, 2160}, 1, {3996, 2160}) == Region({78, 0, 3840, 2160}));
  g_assert_true(fit_picture({4096, 1716}, 1, {1920, 1080}) == Region({0, 138, 1920, 804}));
  g_assert_true(fit_picture({720, 576}, 16.0 / 15, {1920, 1080}) == Region({240, 0, 1440, 1080}));
  g_assert_true(fit_picture({1920, 1080}, 1, {854, 480}) == Region({0, 0, 854, 480}));
  g_assert_true(fit_picture({4000, 1}, 1, {3, 3}) == Region({0, 1, 3, 1}));
});

const TestCase kConversionRefusals("/conversion/refusals", [] {
  const PictureDescription sdr = describe_bt709(GST_VIDEO_FORMAT_I420, 8, 8);
  PictureDescription hdr = sdr, rgb = describe_bt709(GST_VIDEO_FORMAT_RGB, 8, 8);
  hdr.metadata.transfer = rgb.metadata.transfer = kTransferPq;
  g_assert_false(check_color_conversion(hdr.metadata, rgb.metadata).has_value());
  g_assert_true(check_color_conversion(hdr.metadata, kXyzMetadata).has_value());
  const auto expect_refusal = [](const char* text, const auto& source, const auto& target, Region area = {0, 0, 8, 8}) {
    expect_error(ErrorCode::invalid_argument, text,
                 [&] { const Converter converter(get_test_device(), source, target, area); });
  };
  expect_refusal("not PQ", hdr, sdr);
  expect_refusal("not PQ", sdr, hdr);
  expect_refusal("exceeds the frame", sdr, sdr, {1, 0, 8, 8});
  hdr.metadata.matrix = 14;
  expect_refusal("matrix code 14", hdr, rgb);
});

// The 5/3 wavelet is lossless, so the reference decoder returns the converted samples.
const TestCase kConversionInEncoder("/conversion/encoder-profiles", [] {
  Random random(0);
  for (const GstVideoFormat video_format : kVideoFormats) {
    g_test_message("%s", gst_video_format_to_string(video_format));
    const PictureDescription source = describe_bt709(video_format, 22, 12);
    const Image image = make_image(source.format, Content::scene, random);
    for (const Profile profile : {Profile::none, Profile::broadcast, Profile::imf}) {
      EncoderSettings settings;
      settings.profile = profile;
      settings.frame_rate = {24};
      settings.metadata = source.metadata;
      if (profile == Profile::none || random.one_in(3))
        settings.scaling = {{30, 14}, make_random_area({30, 14}, random)};
      const PictureDescription coded = choose_coded_picture(source.format, settings);
      g_assert_cmpuint(coded.format.components[0].depth, ==,
                       std::min<u32>(image[0].depth, profile == Profile::broadcast ? 12 : 16));
      const Bytes stream = encode(image, source.format, settings, {}, PlaneLayout::make_random(random));
      g_assert_true(read_image_info(stream).labels.segment == coded.metadata);
      const Region area = settings.scaling ? settings.scaling->area : get_whole_area(coded);
      const Image expected = convert_on_device(get_test_device(), image, source, coded, area, random);
      g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), expected), ==, 0);
    }
  }
});

EncoderSettings make_cinema_conversion_settings(const PictureMetadata& metadata) {
  EncoderSettings settings;
  settings.profile = Profile::dci;
  settings.wavelet = Wavelet::irreversible_9_7;
  settings.frame_rate = {24};
  settings.metadata = metadata;
  if (metadata.model != ColorModel::xyz) settings.xyz_from = to_colorimetry(metadata);
  return settings;
}

// At the minimum quantiser step, the codestream holds the converted samples exactly.
const TestCase kConversionToCinema("/conversion/encoder-cinema", [] {
  for (const u32 seed : get_seeds(0, 24)) {
    Random random(seed);
    const PictureDescription source = make_random_description({33, 32}, random);
    const PictureDescription coded{to_picture_format(GST_VIDEO_FORMAT_GBR_12LE, 33, 32), kXyzMetadata};
    const Image image = make_image(source.format, Content::scene, random);
    const Bytes stream = encode(image, source.format, make_cinema_conversion_settings(source.metadata), kMinQuantStep);
    g_assert_true(read_image_info(stream).is_xyz);
    g_assert_cmpint(
        compute_peak_error(decode(stream), convert_by_reference(image, source, coded, get_whole_area(coded))), <=, 1);
  }
});

const TestCase kConversionCinemaMaster("/conversion/16-bit-cinema-master", [] {
  Random random(0);
  const Image expected = make_image(to_picture_format(GST_VIDEO_FORMAT_GBR_12LE, 32, 32), Content::noise, random);
  Image master = expected;
  for (Component& component : master) {
    for (i32& sample : component.samples) sample <<= 4;
  }
  const Bytes stream = encode(master, to_picture_format(GST_VIDEO_FORMAT_GBR_16LE, 32, 32),
                              make_cinema_conversion_settings(kXyzMetadata), kMinQuantStep);
  g_assert_cmpint(compute_peak_error(decode(stream), expected), ==, 0);
});

const TestCase kConversionInDecoder("/conversion/decoder", [] {
  for (const u32 seed : get_seeds(0, 150)) {
    g_test_message("seed %u", seed);
    Random random(seed);
    const FrameSize size{random.next_int(8, 40), random.next_int(8, 20)};
    const PictureDescription source = make_random_description(size, random);
    const FrameSize target_size = random.one_in(3) ? make_random_size(random) : size;
    PictureDescription target = make_random_description(target_size, random);
    if (target.metadata.model == source.metadata.model && random.one_in(2)) target.metadata = source.metadata;
    // Full-range chroma keeps its maximum when it gains bits, which /sample-conversion checks, and H.273 does not.
    if (target.metadata.model == ColorModel::yuv) target.metadata.range = ColorRange::limited;
    const Image image = make_image(source.format, Content::noise, random);
    EncoderSettings encoder_settings;
    encoder_settings.metadata = source.metadata;
    DecoderSettings settings;
    const Region area = target_size == size ? get_whole_area(target) : make_random_area(target_size, random);
    settings.conversion = {source.metadata, target.metadata, area};
    const Image result = decode(encode(image, source.format, encoder_settings), target.format,
                                PlaneLayout::make_random(random), settings)
                             .image;
    g_assert_cmpint(compute_peak_error(result, convert_by_reference(image, source, target, area)), <=, 1);
  }
});

// Both the wavelet's low-pass filter and Lanczos keep a ramp, so a misplaced sample shows as an offset.
Image make_ramp_image(const PictureFormat& format) {
  Image image = make_flat_image(format, 0);
  for (Component& c : image) {
    for (u32 i = 0; i < c.samples.size(); ++i) c.samples[i] = static_cast<i32>(100 + 16 * (i % c.width + i / c.width));
  }
  return image;
}

const TestCase kConversionDiscardedLevels("/conversion/discarded-levels", [] {
  const PictureDescription source = describe_bt709(GST_VIDEO_FORMAT_I420_12LE, 120, 112);
  const PictureDescription target = describe_bt709(GST_VIDEO_FORMAT_Y444_12LE, 27, 25);
  const Bytes stream = encode(make_ramp_image(source.format), source.format);
  g_assert_cmpuint(count_discardable_levels(stream), ==, 5);
  for (const Region& region : {Region{0, 0, 120, 112}, Region{5, 3, 110, 102}}) {
    DecoderSettings settings;
    settings.region = region;
    settings.conversion = {source.metadata, target.metadata};
    const Image full = decode(stream, target.format, {}, settings).image;
    settings.conversion->max_discarded_level_count = 5;
    const Image reduced = decode(stream, target.format, {}, settings).image;
    g_assert_cmpint(compute_peak_error(full, reduced), >, 0);
    for (u32 c = 0; c < 3; ++c) {  // A shift by half a pixel on both axes would be 16 in luma, and 8 in chroma.
      const Rect interior{{7, 20}, {7, 18}};
      g_assert_cmpint(compute_peak_error({crop_component(full[c], interior)}, {crop_component(reduced[c], interior)}),
                      <=, 4);
    }
  }
});

const TestCase kConversionSeparateFields("/conversion/separate-fields", [] {
  Random random(0);
  PictureDescription source = describe_bt709(GST_VIDEO_FORMAT_I420, 16, 24);
  const PictureDescription target = describe_bt709(GST_VIDEO_FORMAT_I422_10LE, 20, 36);
  source.metadata.scan = Scan::top_field_first;
  const Image image = make_image(source.format, Content::noise, random);
  TestPicture input(*get_test_device(), source.format, {}), output(*get_test_device(), target.format, {});
  input.write_image(image);
  PictureDescription source_field = source, target_field = target;
  source_field.metadata.unit = PictureUnit::field;
  source_field.format.height /= 2;
  target_field.format.height /= 2;
  Converter converter(get_test_device(), source_field, target_field, Region{0, 1, 20, 16});
  for (const PictureStructure structure : {PictureStructure::top_field, PictureStructure::bottom_field}) {
    const auto select_field = [&](Picture picture) {
      picture.structure = structure;
      for (Plane& plane : picture.planes) {
        const ptrdiff_t offset = structure == PictureStructure::bottom_field ? plane.pitch : 0;
        plane = {plane.data + offset, 2 * plane.pitch, plane.size - offset};
      }
      return picture;
    };
    converter.submit(select_field(input.get_picture()), select_field(output.get_picture())).get();
  }
  g_assert_cmpint(compute_peak_error(output.read_image(), convert_by_reference(image, source, target, {0, 2, 20, 32})),
                  <=, 1);
});

}  // namespace
}  // namespace j2k::test
