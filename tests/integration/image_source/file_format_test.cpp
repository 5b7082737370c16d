// The samples, formats, colorimetry and errors of each file format.
#include "tests/integration/image_source/file_format_test.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <format>

#include "tests/integration/image_source/image_writers.h"
#include "tests/support/gst/pipeline_helpers.h"

namespace j2k::test {
namespace {

// It has no extension, since the content gives the file format.
constexpr const char* kImagePath = "image";

PipelineResult play_image(const std::string& rest = "") {
  return play_frames(std::format("cudaimagesrc location={} {}", kImagePath, rest), 1);
}

void expect_image(const Samples& expected, const std::string& fields, const std::string& rest = "") {
  const PipelineResult result = play_image(rest);
  expect_fields(result.caps, ("video/x-raw, " + fields).c_str());
  fail_unless(result.frames[0] == expected, "the samples differ for %s", fields.c_str());
}

void expect_image_error(const std::string& substring, const std::string& rest = "") {
  const PipelineResult result = play_pipeline(std::format("cudaimagesrc location={} {}", kImagePath, rest));
  fail_unless(result.frames.empty());
  expect_substring(result.error, substring);
}

void expect_colorimetry(const std::string& colorimetry, const std::string& rest = "") {
  expect_fields(play_image(rest).caps, ("video/x-raw, colorimetry=(string)" + colorimetry).c_str());
}

Samples scale_samples(Samples samples, double source_max, int target_max) {
  for (std::vector<int>& component : samples) {
    for (int& sample : component) sample = std::lround(sample * (target_max / source_max));
  }
  return samples;
}

// Raw video has gray with alpha as RGBA.
Samples expand_gray_alpha(const Samples& samples) {
  return samples.size() == 2 ? Samples{samples[0], samples[0], samples[0], samples[1]} : samples;
}

GST_START_TEST(dpx_layouts_keep_every_sample) {
  const struct {
    int component_count, depth;
    const char *little_endian_format, *big_endian_format = little_endian_format;
  } cases[] = {{1, 8, "GRAY8"}, {1, 10, "GRAY16_LE"}, {1, 12, "GRAY16_LE"}, {1, 16, "GRAY16_LE", "GRAY16_BE"},
               {3, 8, "RGB"},   {3, 10, "GBR_10LE"},  {3, 12, "GBR_12LE"},  {3, 16, "GBR_16LE"},
               {4, 8, "RGBA"},  {4, 10, "GBRA_10LE"}, {4, 12, "GBRA_12LE"}, {4, 16, "RGBA64_LE", "RGBA64_BE"}};
  for (const auto& [component_count, depth, little_endian_format, big_endian_format] : cases) {
    const TestImage image = make_test_image(component_count, depth);
    for (const DpxOptions& options : std::initializer_list<DpxOptions>{{true, 0},
                                                                       {true, 1},
                                                                       {true, 2},
                                                                       {false, 0},
                                                                       {false, 1},
                                                                       {false, 2},
                                                                       {true, 0, 12},
                                                                       {false, 1, 8},
                                                                       {.has_aligned_lines = false}}) {
      write_bytes(kImagePath, make_dpx(image, options));
      const PipelineResult result = play_image();
      const std::string fields = std::format("video/x-raw, format={}, width=37, height=19",
                                             options.is_big_endian ? big_endian_format : little_endian_format);
      expect_fields(result.caps, fields.c_str());
      const int max_sample = (1 << depth) - 1, max_output = component_count == 1 && depth > 8 ? 65535 : max_sample;
      fail_unless(scale_samples(result.frames[0], max_output, max_sample) == image.samples, "%s", fields.c_str());
    }
  }
  TestImage image = make_test_image(4, 10);
  write_bytes(kImagePath, make_dpx(image, {.byte_fields = {{800, 52}}}));
  std::ranges::reverse(image.samples);
  expect_image(image.samples, "format=GBRA_10LE");
}
GST_END_TEST

GST_START_TEST(stored_orientations_become_upright) {
  const struct {
    uint8_t dpx_code;
    int tiff_code, width;
    std::vector<int> expected;
  } cases[] = {{0, 1, 3, {1, 2, 3, 4, 5, 6}}, {1, 2, 3, {3, 2, 1, 6, 5, 4}}, {2, 4, 3, {4, 5, 6, 1, 2, 3}},
               {3, 3, 3, {6, 5, 4, 3, 2, 1}}, {4, 5, 2, {1, 4, 2, 5, 3, 6}}, {5, 6, 2, {4, 1, 5, 2, 6, 3}},
               {6, 8, 2, {3, 6, 2, 5, 1, 4}}, {7, 7, 2, {6, 3, 5, 2, 4, 1}}};
  const Samples stored(3, {1, 2, 3, 4, 5, 6});
  for (const auto& [dpx_code, tiff_code, width, expected] : cases) {
    write_bytes(kImagePath, make_dpx({3, 2, 10, stored}, {.byte_fields = {{769, dpx_code}}}));
    expect_image(Samples(3, expected), std::format("width={}", width));
    write_tiff(kImagePath, {3, 2, 16, stored}, {.is_planar = true, .set_fields = [&](TIFF* tiff) {
                                                  TIFFSetField(tiff, TIFFTAG_ORIENTATION, tiff_code);
                                                }});
    expect_image(Samples(3, expected), std::format("width={}", width));
  }
}
GST_END_TEST

GST_START_TEST(dpx_fields_give_the_colorimetry) {
  const struct {
    uint8_t transfer, colorimetric;
    std::map<size_t, uint32_t> word_fields;
    const char* expected;
  } cases[] = {
      {255, 255, {}, "colorimetry=sRGB, pixel-aspect-ratio=1/1"},
      {2, 2, {{1628, 4}, {1632, 3}}, "colorimetry=sRGB, pixel-aspect-ratio=4/3"},
      {2, 6, {}, "colorimetry=1:1:1:1"},
      {6, 6, {{784, 0}, {792, 1023}}, "colorimetry=1:1:5:1"},
      {6, 6, {{784, 64}, {792, 940}}, "colorimetry=2:1:5:1"},
      {6, 6, {{1952, std::bit_cast<uint32_t>(64.0F)}, {1964, std::bit_cast<uint32_t>(940.0F)}}, "colorimetry=2:1:5:1"},
      {6, 6, {{784, 64}, {792, 943}}, "colorimetry=2:1:5:1"},
      {17, 14, {}, "colorimetry=1:1:14:7"},
      {21, 16, {}, "colorimetry=1:1:0:10, gamma=2.6"},
      {0, 0, {{784, 95}, {792, 685}}, "colorimetry=1:1:9:1"},
      {3, 4, {}, "colorimetry=1:1:9:1"},
      {1, 1, {}, "colorimetry=1:1:9:1"},
  };
  const TestImage image = make_test_image(3, 10);
  for (const auto& [transfer, colorimetric, word_fields, expected] : cases) {
    write_bytes(kImagePath,
                make_dpx(image, {.byte_fields = {{801, transfer}, {802, colorimetric}}, .word_fields = word_fields}));
    expect_image(image.samples, expected);
  }
  expect_image_error("logarithmic", "! cudaj2kenc profile=dci");
  expect_colorimetry("1:1:5:1", "input-colorimetry=bt709");
  expect_image(image.samples, "xyz=true", "input-colorimetry=xyz");
}
GST_END_TEST

GST_START_TEST(the_encoder_reads_a_gamma_of_2_6) {
  write_bytes(kImagePath, make_dpx(make_test_image(3, 12), {.byte_fields = {{801, 21}, {802, 16}}}));
  const auto encode_image = [](const char* properties) {
    run_pipeline(
        std::format("cudaimagesrc location={} ! cudaj2kenc {} ! filesink location=coded", kImagePath, properties));
    return read_file("coded");
  };
  fail_unless(encode_image("") == encode_image("input-colorimetry=dci-p3"));
}
GST_END_TEST

GST_START_TEST(unsupported_dpx_files_name_the_cause) {
  const std::pair<DpxOptions, const char*> cases[] = {
      {{.byte_fields = {{800, 100}}}, "image: unsupported DPX file: the descriptor is 100 (YCbCr)"},
      {{.byte_fields = {{803, 32}}}, "32 bits (floating point)"},
      {{.byte_fields = {{807, 1}}}, "run-length"},
      {{.byte_fields = {{771, 3}}}, "3 image elements"},
      {{.byte_fields = {{802, 18}}}, "image: the file states the ACES primaries"},
      {{.word_fields = {{660, 7}}}, "encrypted"},
      {{.word_fields = {{4, 100}}}, "offset is 100"},
      {{.word_fields = {{772, 0}}}, "0x19 is empty"},
      {{.word_fields = {{772, 0xFFFFFFFF}, {776, 0xFFFFFFFF}}}, "too large"},
      {{.word_fields = {{772, 30000}, {776, 30000}}}, "30000x30000 is too large"},
      {{.word_fields = {{776, 20}}}, "truncated"}};
  for (const auto& [options, expected] : cases) {
    write_bytes(kImagePath, make_dpx(make_test_image(3, 10), options));
    expect_image_error(expected);
  }
  Bytes bytes = make_dpx(make_test_image(4, 12));
  std::ranges::copy(std::string_view("https://imagemagick.org"), bytes.begin() + 160);
  write_bytes(kImagePath, bytes);
  expect_image_error("ImageMagick writes invalid 12-bit");
  // The truncated file has the size of one whose lines are not aligned.
  bytes = make_dpx(make_test_image(3, 8));
  bytes.resize(bytes.size() - 19);
  write_bytes(kImagePath, bytes);
  expect_image_error("truncated");
}
GST_END_TEST

GST_START_TEST(tiff_layouts_keep_every_sample) {
  const std::array<const char*, 3> formats[] = {// 8 bits, 8 bits in planes, 16 bits.
                                                {"GRAY8", "GRAY8", "GRAY16_LE"},
                                                {"RGBA", "RGBA", "RGBA64_LE"},
                                                {"RGB", "GBR", "GBR_16LE"},
                                                {"RGBA", "GBRA", "RGBA64_LE"}};
  for (int component_count = 1; component_count <= 4; ++component_count) {
    for (const int depth : {8, 16}) {
      const TestImage image = make_test_image(component_count, depth, 0, depth == 8 ? 37 : 38);
      for (const TiffOptions& options :
           std::initializer_list<TiffOptions>{{"wl"},
                                              {"wb"},
                                              {"wb", COMPRESSION_LZW, true},
                                              {"w8", COMPRESSION_ADOBE_DEFLATE, false, true},
                                              {"wb", COMPRESSION_PACKBITS, true, true}}) {
        write_tiff(kImagePath, image, options);
        expect_image(
            expand_gray_alpha(image.samples),
            std::format("format={}, height=19", formats[component_count - 1][depth == 16 ? 2 : options.is_planar]));
      }
    }
  }
  TestImage image = make_test_image(4, 16);
  write_tiff(kImagePath, image, {.extra_sample_type = EXTRASAMPLE_ASSOCALPHA});
  expect_image(image.samples, "alpha-mode=premultiplied, colorimetry=sRGB");
  write_tiff(kImagePath, image, {.extra_sample_type = EXTRASAMPLE_UNSPECIFIED});
  image.samples.pop_back();
  expect_image(image.samples, "format=GBR_16LE");
}
GST_END_TEST

GST_START_TEST(other_tiff_models_are_converted_or_refused) {
  const auto write_with_field = [](const TestImage& image, ttag_t tag, int value) {
    write_tiff(kImagePath, image, {.set_fields = [&](TIFF* tiff) { TIFFSetField(tiff, tag, value); }});
  };
  TestImage image = make_test_image(1, 8);
  write_with_field(image, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
  for (int& sample : image.samples[0]) sample = 255 - sample;
  expect_image(image.samples, "format=GRAY8");
  write_with_field(make_test_image(4, 8), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_SEPARATED);
  expect_image_error("CMYK");
  write_with_field(make_test_image(3, 16), TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
  expect_image_error("floating point");
}
GST_END_TEST

GST_START_TEST(png_layouts_keep_every_sample) {
  const char* formats[][2] = {
      {"GRAY8", "GRAY16_BE"}, {"RGBA", "RGBA64_BE"}, {"RGB", "GBR_16LE"}, {"RGBA", "RGBA64_BE"}};
  for (int component_count = 1; component_count <= 4; ++component_count) {
    for (const int depth : {8, 16}) {
      for (const bool is_interlaced : {false, true}) {
        const TestImage image = make_test_image(component_count, depth);
        write_png(kImagePath, image, {is_interlaced});
        expect_image(expand_gray_alpha(image.samples),
                     std::format("format={}", formats[component_count - 1][depth / 16]));
      }
    }
  }
  // It is larger than the reader's buffer.
  const TestImage large_image = make_test_image(4, 16, 0, 160, 120);
  write_png(kImagePath, large_image);
  expect_image(large_image.samples, "format=RGBA64_LE", "! video/x-raw,format=RGBA64_LE");

  const TestImage indices{4, 1, 2, {{0, 1, 2, 3}}};
  write_png(kImagePath, indices);
  expect_image({{0, 85, 170, 255}}, "format=GRAY8");
  const auto set_palette = [](png_structp png, png_infop info) {
    const png_color colors[] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}};
    const uint8_t opacities[] = {0, 128};
    png_set_PLTE(png, info, colors, 4);
    png_set_tRNS(png, info, opacities, 2, nullptr);
  };
  write_png(kImagePath, indices, {.has_palette = true, .set_chunks = set_palette});
  expect_image({{1, 4, 7, 10}, {2, 5, 8, 11}, {3, 6, 9, 12}, {0, 128, 255, 255}}, "format=RGBA");
  write_png(kImagePath, indices, {.raw_chunks = {{"tRNS", {0, 2}}}});
  expect_image(expand_gray_alpha({{0, 85, 170, 255}, {255, 255, 0, 255}}), "format=RGBA");
}
GST_END_TEST

// Returns an RGB profile that has only a cicp tag, which is padded so that libpng finds it long enough when deflated.
Bytes make_cicp_profile(uint8_t primaries, uint8_t transfer) {
  const Samples noise = make_test_image(1, 8, 0, 512, 1).samples;
  Bytes profile(noise[0].begin(), noise[0].end());
  std::fill_n(profile.begin(), 156, 0);
  const auto set_bytes = [&](size_t offset, const Bytes& bytes) { std::ranges::copy(bytes, profile.begin() + offset); };
  set_bytes(0, {0, 0, 2, 0, 0, 0, 0, 0, 4, 0x40, 0, 0, 'm', 'n', 't', 'r', 'R', 'G', 'B', ' ', 'X', 'Y', 'Z', ' '});
  set_bytes(36, {'a', 'c', 's', 'p'});
  set_bytes(68, {0, 0, 0xF6, 0xD6, 0, 1, 0, 0, 0, 0, 0xD3, 0x2D});
  set_bytes(128, {0, 0, 0, 1, 'c', 'i', 'c', 'p', 0, 0, 0, 144, 0, 0, 0, 12});
  set_bytes(144, {'c', 'i', 'c', 'p', 0, 0, 0, 0, primaries, transfer, 0, 1});
  return profile;
}

GST_START_TEST(png_chunks_and_tiff_tags_give_the_colorimetry) {
  const TestImage image = make_test_image(3, 8);
  const auto set_gamma_and_p3 = [](double gamma) {
    return [gamma](png_structp png, png_infop info) {
      png_set_gAMA(png, info, 1 / gamma);
      png_set_cHRM(png, info, 0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06);
    };
  };
  write_png(kImagePath, image);
  expect_colorimetry("sRGB");
  write_png(kImagePath, image, {.set_chunks = set_gamma_and_p3(2.2)});
  expect_colorimetry("1:1:4:11");
  write_png(kImagePath, image, {.set_chunks = set_gamma_and_p3(1.5)});
  expect_image_error("image: the file states a gamma of 1.49");
  expect_colorimetry("sRGB", "input-colorimetry=sRGB");
  write_png(kImagePath, image, {.set_chunks = [](png_structp png, png_infop info) {
              png_set_sRGB_gAMA_and_cHRM(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
            }});
  expect_colorimetry("sRGB");
  write_png(kImagePath, image,
            {.set_chunks = set_gamma_and_p3(2.2),
             .raw_chunks = {{"cICP", {9, 16, 0, 0}},
                            {"cLLI", {0, 0x98, 0x96, 0x80, 0, 0x3D, 0x09, 0}},
                            {"mDCV", {0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0, 8, 0, 0, 0, 10, 0, 0, 0, 9}}}});
  expect_image(image.samples,
               "colorimetry=2:1:14:7, content-light-level=(string)1000:400, "
               "mastering-display-info=(string)1:2:3:4:5:6:7:8:10:9");

  Bytes profile = make_cicp_profile(12, 13);
  write_png(kImagePath, image, {.set_chunks = [&](png_structp png, png_infop info) {
              png_set_iCCP(png, info, "P3", 0, profile.data(), profile.size());
            }});
  expect_colorimetry("1:1:7:11");
  const TiffOptions with_profile{.set_fields = [&](TIFF* tiff) {
    TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<uint32_t>(profile.size()), profile.data());
  }};
  write_tiff(kImagePath, image, with_profile);
  expect_colorimetry("1:1:7:11");
  profile[132] = 'x';
  write_tiff(kImagePath, image, with_profile);
  expect_image_error("image: the file states an ICC profile");
}
GST_END_TEST

GST_START_TEST(exr_layouts_become_linear_16_bit_samples) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {{{"Y"}, "format=GRAY16_LE, colorimetry=1:4:1:1"},
                                                                    {{"Y", "A"}, "format=RGBA64_LE"},
                                                                    {{"R", "G", "B"}, "colorimetry=1:1:1:1"},
                                                                    {{"R", "G", "B", "A"}, "alpha-mode=premultiplied"}};
  for (const auto& [names, fields] : cases) {
    for (const bool is_half : {false, true}) {
      // A half has 11 significant bits.
      const TestImage image = make_test_image(names.size(), is_half ? 11 : 16);
      const float unit = is_half ? 2048 : 65535;
      for (const int compression : {0, 3, 4}) {  // None, ZIP and PIZ.
        write_exr(kImagePath, image, {names, is_half, compression == 4, compression, unit});
        expect_image(expand_gray_alpha(scale_samples(image.samples, unit, 65535)), fields);
      }
    }
  }
  TestImage image = make_test_image(4, 16);
  write_exr(kImagePath, image,
            {.channel_names = {"R", "G", "B", "Z"},
             .chromaticities = {{0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329}}});
  image.samples.pop_back();
  expect_image(image.samples, "format=GBR_16LE, colorimetry=1:1:1:7");
  write_exr(kImagePath, image, {.chromaticities = {{0.7347, 0.2653, 0, 1, 0.0001, -0.077, 0.32168, 0.33767}}});
  expect_image_error("the chromaticities (0.7347, 0.2653)");
  write_exr(kImagePath, image, {.channel_names = {"left.R", "left.G", "left.B"}});
  expect_image_error("its channels are left.B, left.G, left.R");
}
GST_END_TEST

GST_START_TEST(the_exr_display_window_is_the_frame) {
  const TestImage image{3, 2, 16, {{1, 2, 3, 4, 5, 6}}};
  for (const bool is_tiled : {false, true}) {
    const auto write_at = [&](int x, int y) {
      write_exr(kImagePath, image,
                {.channel_names = {"Y"}, .is_tiled = is_tiled, .data_x = x, .data_y = y, .display_height = 3});
    };
    write_at(1, 2);
    expect_image({{0, 0, 0, 0, 0, 0, 0, 1, 2}}, "width=3, height=3");
    write_at(-1, -1);
    expect_image({{5, 6, 0, 0, 0, 0, 0, 0, 0}}, "width=3, height=3");
    write_at(7, 0);
    expect_image({std::vector<int>(9)}, "width=3, height=3");
  }
}
GST_END_TEST

GST_START_TEST(truncated_and_foreign_files_are_errors) {
  const TestImage image = make_test_image(3, 16);
  const std::function<void()> writers[] = {
      [&] { write_bytes(kImagePath, make_dpx(image)); }, [&] { write_tiff(kImagePath, image); },
      [&] { write_png(kImagePath, image); }, [&] { write_exr(kImagePath, image); }};
  for (const auto& write_image : writers) {
    write_image();
    const Bytes bytes = read_file(kImagePath);
    for (const size_t byte_count : {size_t{0}, size_t{9}, bytes.size() / 2, bytes.size() - 64}) {
      write_bytes(kImagePath, Bytes(bytes.begin(), bytes.begin() + byte_count));
      expect_image_error("image: ");
      expect_image_error("truncated");
    }
  }
  write_bytes(kImagePath, Bytes(100, 'x'));
  expect_image_error("image: the file is not DPX, TIFF, PNG or OpenEXR");
}
GST_END_TEST

}  // namespace

void add_file_format_tests(TCase* tests) {
  tcase_add_test(tests, dpx_layouts_keep_every_sample);
  tcase_add_test(tests, stored_orientations_become_upright);
  tcase_add_test(tests, dpx_fields_give_the_colorimetry);
  tcase_add_test(tests, the_encoder_reads_a_gamma_of_2_6);
  tcase_add_test(tests, unsupported_dpx_files_name_the_cause);
  tcase_add_test(tests, tiff_layouts_keep_every_sample);
  tcase_add_test(tests, other_tiff_models_are_converted_or_refused);
  tcase_add_test(tests, png_layouts_keep_every_sample);
  tcase_add_test(tests, png_chunks_and_tiff_tags_give_the_colorimetry);
  tcase_add_test(tests, exr_layouts_become_linear_16_bit_samples);
  tcase_add_test(tests, the_exr_display_window_is_the_frame);
  tcase_add_test(tests, truncated_and_foreign_files_are_errors);
}

}  // namespace j2k::test
