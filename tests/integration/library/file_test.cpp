// Writes JP2 and JPH files, with OpenJPEG as the reader, and splits streams into frames.
#include <algorithm>

#include "tests/integration/library/c_api_wrappers.h"
#include "tests/support/boxes.h"
#include "tests/support/reference/openjpeg_calls.h"

namespace j2k::test::c {
namespace {

Image make_noise_image(const CFormat& format, u32 seed = 1) {
  Random random(seed);
  return make_image(format.to_picture_format(), Content::noise, random);
}

// OpenJPEG warns of any box that contradicts the codestream.
openjpeg::Image read_file_with_openjpeg(const Bytes& file) {
  auto image = openjpeg::decode(
      file, {}, 1, [](const char* message, void* /*unused*/) { g_error("OpenJPEG: %s", message); }, OPJ_CODEC_JP2);
  g_assert_true(image != nullptr);
  return image;
}

const TestCase kLibraryFilesOpenInOpenjpeg("/library/files/open-in-openjpeg", [] {
  const struct {
    CFormat format;
    OPJ_COLOR_SPACE color_space;
    bool has_alpha;
  } cases[] = {{make_planar_c_format(33, 17, 1, 12), OPJ_CLRSPC_GRAY, false},
               {make_planar_c_format(33, 17, 2, 8, CUDAJ2K_COLOR_GRAY), OPJ_CLRSPC_GRAY, true},
               {make_planar_c_format(33, 17, 3, 8, CUDAJ2K_COLOR_RGB), OPJ_CLRSPC_SRGB, false},
               {make_planar_c_format(33, 17, 4, 16, CUDAJ2K_COLOR_RGB), OPJ_CLRSPC_SRGB, true},
               {make_planar_c_format(33, 17, 6, 8, CUDAJ2K_COLOR_RGB), OPJ_CLRSPC_SRGB, false},
               {{33, 17, {{.depth = 12, .is_signed = 1}}}, OPJ_CLRSPC_GRAY, false}};
  for (const auto& [format, color_space, has_alpha] : cases) {
    const Image source = make_noise_image(format);
    for (const u32 container : {CUDAJ2K_CONTAINER_JP2, CUDAJ2K_CONTAINER_JPH}) {
      const bool is_jp2 = container == CUDAJ2K_CONTAINER_JP2;
      const Bytes file = encode(source, format, {.container = container});
      g_assert_cmpmem(&file[16], 8, is_jp2 ? "ftypjp2 " : "ftypjph ", 8);
      const Bytes box = make_jp2_box(
          "jp2c",
          encode(source, format, {.coder = static_cast<u32>(is_jp2 ? CUDAJ2K_CODER_CLASSIC : CUDAJ2K_CODER_HT)}));
      g_assert_true(std::ranges::equal(std::span(file).last(box.size()), box));
      constexpr size_t kDepthOffset = 58;  // BPC of ihdr.
      g_assert_cmpuint(file[kDepthOffset], ==, format.components[0].depth - 1 + 0x80 * format.components[0].is_signed);

      const openjpeg::Image image = read_file_with_openjpeg(file);
      g_assert_cmpint(image->color_space, ==, color_space);
      g_assert_cmpuint(image->numcomps, ==, source.size());
      g_assert_cmpint(image->comps[image->numcomps - 1].alpha, ==, has_alpha);
      g_assert_cmpint(compute_peak_error(decode(file), source), ==, 0);
    }
  }
});

const TestCase kLibraryFilesDeclareColors("/library/files/declare-colors", [] {
  const CFormat ycbcr = make_planar_c_format(16, 16, 3, 10, CUDAJ2K_COLOR_YCBCR),
                rgb = make_planar_c_format(16, 16, 3, 10, CUDAJ2K_COLOR_RGB);
  // T.814 D.4: METH, PREC and APPROX, three H.273 codes, and the range flag.
  const auto has_colr_box = [](const Bytes& file, u8 primaries, u8 transfer, u8 matrix, u8 range) {
    return !std::ranges::search(file, make_jp2_box("colr", {5, 0, 0, 0, primaries, 0, transfer, 0, matrix, range}))
                .empty();
  };
  const cudaj2k_metadata pq{.struct_size = sizeof pq, .primaries = 9, .transfer = 16};
  g_assert_true(has_colr_box(encode(make_noise_image(ycbcr), ycbcr, {.container = CUDAJ2K_CONTAINER_JPH}), 1, 1, 1, 0));
  g_assert_true(has_colr_box(encode(make_noise_image(rgb), rgb, {.metadata = &pq, .container = CUDAJ2K_CONTAINER_JPH}),
                             9, 16, 0, 0x80));

  // The boxes describe the scaled picture, and JP2 has an ICC profile for other RGB than sRGB.
  const cudaj2k_metadata bt2020{.struct_size = sizeof bt2020, .primaries = 9, .transfer = 1};
  const openjpeg::Image image = read_file_with_openjpeg(encode(
      make_noise_image(rgb), rgb, {.metadata = &bt2020, .coded_size = {24, 20}, .container = CUDAJ2K_CONTAINER_JP2}));
  g_assert_true(image->x1 == 24 && image->y1 == 20 && image->icc_profile_len > 0);
});

const TestCase kLibraryFilesKeepSizeLimits("/library/files/keep-size-limits", [] {
  const CFormat format = make_planar_c_format(64, 64, 3, 8, CUDAJ2K_COLOR_RGB);
  const CPicture picture(format, make_noise_image(format));
  auto encoder = make_encoder(format, {.rate = {0, 3000}, .container = CUDAJ2K_CONTAINER_JP2});
  const cudaj2k_rate lower_rate{0, 1000};
  const FrameHandle first = submit_frame(encoder.get(), picture.c),
                    second = submit_frame(encoder.get(), picture.c, &lower_rate);
  encoder.reset();
  for (const auto& [frame, max_bytes] : {std::pair{&first, 3000U}, {&second, 1000U}, {&first, 3000U}}) {
    const Bytes file = collect_frame(*frame);
    g_assert_cmpuint(file.size(), <=, max_bytes);
    g_assert_cmpuint(file.size(), >, max_bytes * 9 / 10);
    read_file_with_openjpeg(file);
  }
});

struct SplitRange {
  u64 offset;
  Bytes bytes;  // Empty unless the range is a frame.

  bool operator==(const SplitRange&) const = default;
};

Handle<cudaj2k_splitter> make_splitter() {
  cudaj2k_splitter* splitter = nullptr;
  expect_ok(cudaj2k_splitter_new(0, &splitter));
  return {splitter, cudaj2k_splitter_free};
}

std::vector<SplitRange> split_stream(const Bytes& stream, size_t chunk_bytes) {
  const auto splitter = make_splitter();
  std::vector<SplitRange> ranges;
  for (size_t offset = 0; offset <= stream.size(); offset += chunk_bytes) {
    const size_t size = std::min(chunk_bytes, stream.size() - offset);
    const Bytes chunk(stream.data() + offset, stream.data() + offset + size);
    expect_ok(cudaj2k_splitter_push(splitter.get(), chunk.data(), size, size < chunk_bytes));
    for (const cudaj2k_range* range = nullptr;
         expect_ok(cudaj2k_splitter_read(splitter.get(), &range)), range != nullptr;) {
      if (range->is_in_chunk != 0) g_assert_true(range->bytes == chunk.data() + (range->offset - offset));
      ranges.push_back(
          {range->offset, range->is_frame != 0 ? Bytes(range->bytes, range->bytes + range->size) : Bytes()});
    }
  }
  return ranges;
}

const TestCase kLibrarySplitterFindsFrames("/library/splitter/finds-frames", [] {
  const CFormat format = make_planar_c_format(24, 16, 1, 8);
  const auto make_frame = [&](u32 seed, u32 container) {
    return encode(make_noise_image(format, seed), format, {.container = container});
  };
  const Bytes garbage(50, 'x');
  Bytes truncated = make_frame(5, CUDAJ2K_CONTAINER_NONE);
  truncated.resize(truncated.size() - 40);
  Bytes stream;
  std::vector<SplitRange> expected;
  for (const Bytes& part : {make_frame(1, CUDAJ2K_CONTAINER_NONE), garbage, make_frame(2, CUDAJ2K_CONTAINER_JP2),
                            make_frame(3, CUDAJ2K_CONTAINER_JPH), make_frame(4, CUDAJ2K_CONTAINER_NONE), truncated}) {
    expected.push_back({stream.size(), part == garbage ? Bytes() : part});
    stream = join({stream, part});
  }
  for (const size_t chunk_bytes : {1, 7, 600, 100'000}) g_assert_true(split_stream(stream, chunk_bytes) == expected);

  const auto splitter = make_splitter();
  expect_ok(cudaj2k_splitter_push(splitter.get(), stream.data(), stream.size(), 1));
  expect_status(CUDAJ2K_INVALID_ARGUMENT, "not consumed", cudaj2k_splitter_push(splitter.get(), stream.data(), 1, 0));
  const cudaj2k_range* range = nullptr;
  expect_ok(cudaj2k_splitter_read(splitter.get(), &range));
  g_assert_true(range->bytes == stream.data() && range->is_in_chunk != 0);
});

const TestCase kLibrarySplitterRepeatsJpxHeader("/library/splitter/repeats-jpx-header", [] {
  const CFormat format = make_planar_c_format(24, 16, 3, 8, CUDAJ2K_COLOR_RGB);
  const Image second_image = make_noise_image(format, 2);
  Bytes file = encode(make_noise_image(format), format, {.container = CUDAJ2K_CONTAINER_JP2});
  file[22] = 'x';  // The brand.
  const std::vector<SplitRange> ranges =
      split_stream(join({file, make_jp2_box("jp2c", encode(second_image, format))}), 100'000);
  g_assert_cmpuint(ranges.size(), ==, 2);
  g_assert_true(ranges[1].offset == file.size() && read_image_info(ranges[1].bytes)->color_from_file != 0);
  g_assert_cmpint(compute_peak_error(decode(ranges[1].bytes), second_image), ==, 0);
});

}  // namespace
}  // namespace j2k::test::c
