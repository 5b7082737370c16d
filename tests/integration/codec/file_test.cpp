// Tests JP2 boxes, and output formats whose components differ from the codestream's.
#include <glib.h>

#include <cmath>

#include "codec/api/stream_splitter.h"
#include "codec/syntax/file_format/icc_profile.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/boxes.h"
#include "tests/support/reference/openjpeg.h"

namespace j2k::test {
namespace {

Bytes operator+(const Bytes& first, const Bytes& second) { return join({first, second}); }

Bytes make_jp2_file(const Bytes& header, const Bytes& stream) {
  return make_jp2_box("jP  ", {0x0D, 0x0A, 0x87, 0x0A}) + make_jp2_box("jp2h", header) +
         make_jp2_box("xml ", {'<', '/', '>'}) + make_jp2_box("jp2c", stream) + make_jp2_box("free", {0xFF, 0xD9});
}

Bytes make_colr_box(u8 color_space, u8 precedence = 0) {
  return make_jp2_box("colr", {1, precedence, 0, 0, 0, 0, color_space});
}

Bytes encode_single_resolution(const Image& image, const SizParameters& siz) {
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.numresolution = parameters.tcp_numlayers = parameters.cp_disto_alloc = 1;
  parameters.tcp_mct = 0;
  return openjpeg_encode(image, siz, parameters).value();
}

Bytes encode_single_row(const std::vector<std::vector<i32>>& components, u8 depth) {
  const u32 width = components[0].size();
  Image image;
  for (const std::vector<i32>& samples : components) image.push_back({width, 1, depth, samples});
  return encode_single_resolution(
      image, {0, {{0, width}, {0, 1}}, {}, std::vector(components.size(), ComponentParameters{depth})});
}

void expect_samples(const Image& image, const std::vector<std::vector<i32>>& expected) {
  g_assert_cmpuint(image.size(), ==, expected.size());
  for (size_t c = 0; c < image.size(); ++c) g_assert_true(image[c].samples == expected[c]);
}

const TestCase kFilePalette("/file/palette", [] {
  // The palette has three entries, with 8-bit, 12-bit and signed 8-bit columns. An out-of-range index selects the last.
  const Bytes palette =
      make_jp2_box("pclr", {0, 3, 3, 7, 11, 0x87, 1, 0x0F, 0xFF, 0x80, 2, 0x01, 0x00, 0x7F, 3, 0x00, 0x09, 0x00});
  const Bytes bytes = make_jp2_file(
      make_colr_box(16) + palette + make_jp2_box("cmap", {0, 0, 1, 1, 0, 0, 1, 0, 0, 0, 1, 2, 0, 0, 0, 0}),
      encode_single_row({{2, 0, 1, 3}}, 2));
  g_assert_true(read_image_info(bytes).color == ColorModel::rgb);
  expect_samples(decode(bytes), {{9, 4095, 256, 9}, {3, 1, 2, 3}, {128, 0, 255, 128}, {2, 0, 1, 3}});
  DecoderSettings raw_settings;
  raw_settings.raw_components = true;
  expect_samples(decode(bytes, raw_settings), {{2, 0, 1, 3}});
  expect_error(ErrorCode::malformed, "palette column index 3 is out of range", [&] {
    read_image_info(make_jp2_file(palette + make_jp2_box("cmap", {0, 0, 1, 3}), encode_single_row({{0}}, 2)));
  });
});

const TestCase kFileChannelOrder("/file/channel-order", [] {
  // The components are opacity, Cr, Y and Cb.
  const Bytes channel_definitions =
      make_jp2_box("cdef", {0, 4, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 3, 0, 2, 0, 0, 0, 1, 0, 3, 0, 0, 0, 2});
  const Bytes bytes =
      make_jp2_file(make_colr_box(18) + channel_definitions, encode_single_row({{1, 2}, {3, 4}, {5, 6}, {7, 8}}, 8));
  g_assert_true(read_image_info(bytes).color == ColorModel::yuv &&
                read_image_info(bytes).labels.boxes.range == ColorRange::full);
  expect_samples(decode(bytes), {{5, 6}, {7, 8}, {3, 4}, {1, 2}});
});

// Component c has the single sample c.
Bytes encode_numbered_components(i32 component_count) {
  std::vector<std::vector<i32>> components(component_count);
  for (i32 c = 0; c < component_count; ++c) components[c] = {c};
  return encode_single_row(components, 8);
}

ImageInfo inspect_header_boxes(const Bytes& header, i32 component_count = 3) {
  const Bytes file = make_jp2_file(header, encode_numbered_components(component_count));
  g_assert_cmpuint(decode(file).size(), ==, component_count);
  return read_image_info(file);
}

const TestCase kFileEnumeratedColorSpaces("/file/enumerated-color-spaces", [] {
  using enum ColorModel;
  using enum ColorRange;
  const std::pair<u8, PictureMetadata> cases[] = {{1, {yuv, 1, 1, 6, limited}},
                                                  {3, {yuv, 1, 1, 6, full}},
                                                  {4, {yuv, 6, 1, 6, limited}},
                                                  {22, {yuv, 1, 1, 1, limited}},
                                                  {23, {yuv, 1, 1, 6, limited}},
                                                  {24, {yuv, 1, 13, 6, full}},
                                                  {12, {cmyk}},
                                                  {13, {ycck}},
                                                  {14, {cielab}}};
  for (const auto& [code, expected] : cases) {
    const ImageInfo info = inspect_header_boxes(make_colr_box(code), code == 12 || code == 13 ? 4 : 3);
    g_assert_true(resolve_metadata(info.labels) == expected);
    g_assert_true(info.color == (expected.model == yuv ? yuv : unknown) && info.alpha == AlphaMode::none);
  }
  g_assert_true(inspect_header_boxes(make_colr_box(12), 5).alpha == AlphaMode::straight);
  g_assert_true(inspect_header_boxes(make_colr_box(9)).other_color_space == "PhotoYCC");
  expect_samples(decode(make_jp2_file(make_colr_box(0), encode_single_row({{0, 1}}, 1))), {{1, 0}});
});

const TestCase kFileSeveralColrBoxes("/file/several-colr-boxes", [] {
  const auto read_transfer = [](const Bytes& header) { return inspect_header_boxes(header).labels.boxes.transfer; };
  const Bytes pq = make_jp2_box("colr", {5, 0, 0, 0, 9, 0, 16, 0, 9, 0});
  const Bytes vendor_method = make_jp2_box("colr", {4, 9, 0, 1, 2, 3, 4});
  g_assert_cmpuint(read_transfer(pq + make_colr_box(18)), ==, 16);
  g_assert_cmpuint(read_transfer(pq + make_colr_box(18, 1)), ==, kTransferSrgb);
  g_assert_cmpuint(read_transfer(make_colr_box(18, 0xFF) + pq), ==, 16);
  g_assert_cmpuint(read_transfer(vendor_method + make_jp2_box("colr", {1}) + make_colr_box(20, 5) + pq), ==, 16);
  const ImageInfo info =
      inspect_header_boxes(make_jp2_box("colr", {5, 0, 0, 0, 9, 0, 16, 0, 2, 0}) + make_colr_box(18));
  g_assert_true(info.color == ColorModel::yuv && info.labels.boxes.transfer == 16);
});

Bytes make_icc_numbers(const char* type, const Bytes& prefix, std::initializer_list<double> values) {
  Bytes tag = to_ascii_bytes(type) + Bytes(4) + prefix;
  for (const double value : values) tag = tag + to_big_endian_bytes(std::lround(65536 * value), 4);
  return tag;
}

// `colorants` has X, Y and Z of red, green and blue.
Bytes make_rgb_icc_profile(const std::array<double, 9>& colorants, const Bytes& curve) {
  Bytes table = Bytes(16) + to_ascii_bytes("RGB ") + Bytes(108) + to_big_endian_bytes(6, 4);
  Bytes data;
  const auto add_tag = [&](const std::string& signature, const Bytes& tag) {
    table = table + to_ascii_bytes(signature) + to_big_endian_bytes(132 + 6 * 12 + data.size(), 4) +
            to_big_endian_bytes(tag.size(), 4);
    data = data + tag;
  };
  for (size_t c = 0; c < 3; ++c) {
    const std::string channel(1, "rgb"[c]);
    add_tag(channel + "XYZ",
            make_icc_numbers("XYZ ", {}, {colorants[3 * c], colorants[3 * c + 1], colorants[3 * c + 2]}));
    add_tag(channel + "TRC", curve);
  }
  return table + data;
}

const TestCase kFileIccProfiles("/file/icc-profiles", [] {
  const auto expect_labels = [](const Bytes& profile, u16 primaries, u16 transfer) {
    const ImageInfo info = inspect_header_boxes(make_jp2_box("colr", Bytes{2, 0, 0} + profile));
    g_assert_true(info.icc_profile == profile);
    g_assert_true(resolve_metadata(info.labels) == PictureMetadata({ColorModel::rgb, primaries, transfer}));
  };
  const std::array srgb{0.43607, 0.22249, 0.01392, 0.38515, 0.71687, 0.09708, 0.14307, 0.06061, 0.71410};
  const std::array adobe{0.60974, 0.31111, 0.01947, 0.20528, 0.62567, 0.06087, 0.14919, 0.06322, 0.74457};
  const std::array romm{0.7977, 0.2880, 0.0, 0.1352, 0.7119, 0.0, 0.0313, 0.0001, 0.8249};
  const Bytes srgb_curve = make_icc_numbers("para", {0, 3, 0, 0}, {2.4, 0.94786, 0.05214, 0.07739, 0.04045});
  const auto make_gamma_curve = [](u16 gamma) {
    return to_ascii_bytes("curv") + to_big_endian_bytes(1, 8) + to_big_endian_bytes(gamma, 2);
  };
  Bytes table_curve = to_ascii_bytes("curv") + to_big_endian_bytes(50, 8);
  for (int index = 0; index < 50; ++index)
    table_curve = table_curve + to_big_endian_bytes(65535 * std::pow(index / 49.0, 2.2), 2);

  const Bytes srgb_profile = make_rgb_icc_profile(srgb, srgb_curve);
  expect_labels(srgb_profile, kPrimariesBt709, kTransferSrgb);
  expect_labels(make_rgb_icc_profile(srgb, table_curve), kPrimariesBt709, kTransferGamma22);
  // The colorants of SMPTE C and of EBU Tech. 3213, after Bradford adaptation.
  const std::array smpte{0.4163, 0.2217, 0.0136, 0.3932, 0.7033, 0.0913, 0.1547, 0.0750, 0.7199};
  const std::array ebu{0.4552, 0.2323, 0.0145, 0.3676, 0.7078, 0.1049, 0.1414, 0.0599, 0.7055};
  expect_labels(make_rgb_icc_profile(smpte, make_gamma_curve(563)), kPrimariesBt601, kTransferGamma22);
  expect_labels(make_rgb_icc_profile(ebu, make_gamma_curve(563)), kPrimariesBt470, kTransferGamma22);
  expect_labels(make_rgb_icc_profile(adobe, make_gamma_curve(563)), kPrimariesAdobeRgb, kTransferAdobeRgb);
  expect_labels(make_rgb_icc_profile(romm, srgb_curve), kUnspecifiedCode, kUnspecifiedCode);
  expect_labels(make_rgb_icc_profile(srgb, make_gamma_curve(384)), kUnspecifiedCode, kUnspecifiedCode);
  for (size_t size = 20; size < srgb_profile.size(); ++size)
    g_assert_true(identify_icc_profile(std::span(srgb_profile).first(size)) == PictureMetadata{ColorModel::rgb});

  const ImageInfo enumerated_romm = inspect_header_boxes(make_colr_box(21));
  g_assert_true(enumerated_romm.labels.boxes == PictureMetadata{ColorModel::rgb});
  expect_labels(enumerated_romm.icc_profile, kUnspecifiedCode, kUnspecifiedCode);
});

const TestCase kFileChannelTypes("/file/channel-types", [] {
  using enum AlphaMode;
  constexpr u16 kOther = 0xFFFF;
  // `definitions` has the type and the association of each channel.
  const auto expect_channels = [](u8 color_space, i32 component_count,
                                  const std::vector<std::array<u16, 2>>& definitions, AlphaMode alpha,
                                  const std::vector<std::vector<i32>>& expected) {
    Bytes cdef = to_big_endian_bytes(definitions.size(), 2);
    for (u32 index = 0; const auto& [type, association] : definitions)
      cdef =
          cdef + to_big_endian_bytes(index++, 2) + to_big_endian_bytes(type, 2) + to_big_endian_bytes(association, 2);
    const Bytes stream = encode_numbered_components(component_count);
    const Bytes file =
        color_space == 0
            ? stream
            : make_jp2_file(make_colr_box(color_space) + (definitions.empty() ? Bytes{} : make_jp2_box("cdef", cdef)),
                            stream);
    DecoderSettings settings;
    g_assert_cmpuint(decode(file, settings).size(), ==, component_count);
    settings.omit_extra_channels = true;
    g_assert_true(read_image_info(file, settings).alpha == alpha);
    expect_samples(decode(file, settings), expected);
  };
  expect_channels(16, 4, {{0, 1}, {0, 2}, {0, 3}, {kOther, kOther}}, none, {{0}, {1}, {2}});
  expect_channels(16, 4, {{0, 1}, {0, 2}, {0, 3}, {2, 0}}, premultiplied, {{0}, {1}, {2}, {3}});
  expect_channels(16, 5, {{kOther, kOther}, {1, 0}, {0, 3}, {0, 2}, {0, 1}}, straight, {{4}, {3}, {2}, {1}});
  expect_channels(16, 4, {{1, 0}}, straight, {{1}, {2}, {3}, {0}});
  expect_channels(17, 3, {{kOther, kOther}, {0, 1}, {kOther, kOther}}, none, {{1}});
  expect_channels(16, 4, {}, straight, {{0}, {1}, {2}, {3}});
  expect_channels(16, 5, {}, none, {{0}, {1}, {2}});
  expect_channels(0, 4, {}, straight, {{0}, {1}, {2}, {3}});
});

// The expected samples are those of OpenJPEG 2.5.4.
const TestCase kFileIrregularPalettes("/file/irregular-palettes", [] {
  const auto make_pclr = [](u8 precision) {
    return make_jp2_box("pclr", {0, 2, 3, precision, precision, precision, 200, 1, 2, 3, 4, 5});
  };
  const Bytes cmap = make_jp2_box("cmap", {0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 1, 2});
  const Bytes indices = encode_single_row({{1, 0}}, 4);
  const Bytes misplaced_cmap = make_jp2_box("jP  ", {0x0D, 0x0A, 0x87, 0x0A}) + make_jp2_box("jp2h", make_pclr(7)) +
                               cmap + make_jp2_box("jp2c", indices);
  for (const Bytes& file :
       {misplaced_cmap, make_jp2_file(make_pclr(7) + make_jp2_box("cmap", Bytes{0, 0, 1, 0} + Bytes(8)), indices),
        make_jp2_file(make_pclr(3) + cmap, indices)}) {
    const Image image = decode(file);
    expect_samples(image, {{3, 200}, {4, 1}, {5, 2}});
    g_assert_true(image[0].depth == 8 && image[2].depth == 8);
  }
  // The signed indices are 1, 0, -3 and 7.
  const Bytes signed_indices =
      encode_single_resolution({{4, 1, 4, {9, 8, 5, 15}}}, {0, {{0, 4}, {0, 1}}, {}, {{4, true}}});
  expect_samples(decode(make_jp2_file(make_pclr(7) + cmap, signed_indices)),
                 {{3, 200, 200, 3}, {4, 1, 1, 4}, {5, 2, 2, 5}});
});

const TestCase kFileJpxCodestreams("/file/jpx-codestreams", [] {
  const auto make_palette = [](u8 entry) {
    return make_jp2_box("pclr", {0, 1, 1, 7, entry}) + make_jp2_box("cmap", {0, 0, 1, 0});
  };
  const Bytes picture = make_jp2_box("jp2c", encode_single_row({{0}}, 8));
  const Bytes empty_headers = make_jp2_box("jpch", {}) + make_jp2_box("jplh", {});
  const Bytes codestream_palette = make_jp2_box("jpch", make_palette(20)) + make_jp2_box("jplh", {});
  const Bytes start = make_jp2_box("jP  ", {0x0D, 0x0A, 0x87, 0x0A}) +
                      make_jp2_box("ftyp", to_ascii_bytes("jpx 0000jpx ")) +
                      make_jp2_box("jp2h", make_colr_box(17) + make_palette(10));
  const Bytes input = start + empty_headers + picture + codestream_palette + picture + empty_headers + picture + start +
                      codestream_palette + empty_headers + picture + picture +
                      make_jp2_file(make_colr_box(17), encode_single_row({{30}}, 8)) + picture;
  for (const size_t chunk_bytes : {size_t{1}, size_t{37}, input.size()}) {
    StreamSplitter splitter;
    std::vector<i32> samples;
    for (size_t offset = 0; offset < input.size(); offset += chunk_bytes) {
      const size_t size = std::min(chunk_bytes, input.size() - offset);
      splitter.push(std::span(input).subspan(offset, size), offset + size == input.size());
      while (const auto frame = splitter.read_frame()) {
        g_assert_true(frame->kind == RangeKind::frame);
        samples.push_back(decode(Bytes(frame->file_header.begin(), frame->file_header.end()) +
                                 Bytes(frame->bytes.begin(), frame->bytes.end()))[0]
                              .samples[0]);
      }
    }
    g_assert_true(samples == std::vector({10, 20, 10, 20, 10, 30, 0}));
  }
});

const TestCase kFileBoxLengths("/file/box-lengths", [] {
  const Bytes stream = encode_single_row({{5, 6}}, 8);
  const Bytes type{'j', 'p', '2', 'c'};
  const Bytes extended_header =
      Bytes{0, 0, 0, 1} + type + Bytes{0, 0, 0, 0, 0, 0, 0, static_cast<u8>(stream.size() + 16)};
  for (const Bytes& bytes :
       {make_jp2_box("jp2c", stream), Bytes(4) + type + stream, extended_header + stream, stream + Bytes(9)}) {
    expect_samples(decode(bytes), {{5, 6}});
  }
  expect_error(ErrorCode::malformed, "not JPEG 2000",
               [] { read_image_info(Bytes{0xFF, 0xD8, 0xFF, 0xE0, 0, 16, 'J', 'F', 'I', 'F'}); });
});

const TestCase kFileLongTrailingBox("/file/long-trailing-box", [] {
  constexpr size_t kMaxBytes = 400;
  const Bytes single_file = make_jp2_file(make_colr_box(17), encode_single_row({{5, 6}}, 8));
  const Bytes input = single_file + make_jp2_box("uuid", Bytes(4 * kMaxBytes, 1)) + single_file;
  StreamSplitter splitter(kMaxBytes);
  std::vector<u64> frame_offsets;
  for (size_t offset = 0; offset < input.size(); ++offset) {
    splitter.push(std::span(input).subspan(offset, 1), offset + 1 == input.size());
    while (const auto frame = splitter.read_frame()) frame_offsets.push_back(frame->offset);
    g_assert_cmpuint(splitter.get_buffered_bytes(), <=, kMaxBytes);
  }
  g_assert_true(frame_offsets == std::vector<u64>({0, input.size() - single_file.size()}));
});

const TestCase kFileGrayAndAlphaAsRgba("/file/gray-and-alpha-as-rgba", [] {
  const DecodedImage result =
      decode(encode_single_row({{1, 15}, {7, 0}}, 4), to_picture_format(GST_VIDEO_FORMAT_RGBA, 2, 1));
  expect_samples(result.image, {{17, 255}, {17, 255}, {17, 255}, {119, 0}});
});

// The image covers columns 2 to 8. Component 1 has samples at columns 3 and 6, and signed component 2 at 2, 4, 6 and 8.
const TestCase kFileOddSubsampling("/file/odd-subsampling", [] {
  const Image image{{7, 1, 8, {1, 2, 3, 4, 5, 6, 7}}, {2, 1, 8, {10, 20}}, {4, 1, 8, {0, 127, 128, 255}}};
  const Bytes stream =
      encode_single_resolution(image, {0, {{2, 9}, {0, 1}}, {}, {{8}, {8, false, 3, 1}, {8, true, 2, 1}}});
  expect_samples(decode(stream, to_picture_format(GST_VIDEO_FORMAT_Y444, 7, 1)).image,
                 {{1, 2, 3, 4, 5, 6, 7}, {10, 10, 10, 10, 20, 20, 20}, {0, 0, 127, 127, 128, 128, 255}});
  expect_error(ErrorCode::invalid_argument, "component 1",
               [&] { decode(stream, to_picture_format(GST_VIDEO_FORMAT_Y42B, 7, 1)); });
});

}  // namespace
}  // namespace j2k::test
