// Half floats (NLT type 3), with OpenJPH as the reference, since OpenEXR codes with it.
#include <algorithm>
#include <numeric>

#include "tests/integration/library/c_api_wrappers.h"
#include "tests/support/reference/marker_reader.h"
#include "tests/support/reference/openjph.h"

namespace j2k::test::c {
namespace {

constexpr cudaj2k_decoder_options kAcceptsFloats{.struct_size = sizeof kAcceptsFloats, .half_floats = 1};

CFormat make_half_format(u32 width, u32 height, u32 component_count, bool is_interleaved = false) {
  std::vector<cudaj2k_component> components(component_count);
  for (u32 c = 0; c < component_count; ++c) {
    components[c] = is_interleaved
                        ? cudaj2k_component{.depth = 16, .offset = 2 * c, .step = 2 * component_count, .is_float = 1}
                        : cudaj2k_component{.plane = c, .depth = 16, .is_float = 1};
  }
  return {width, height, components, static_cast<u32>(component_count >= 3 ? CUDAJ2K_COLOR_RGB : CUDAJ2K_COLOR_GRAY)};
}

// Each component has all 65,536 values, in its own order: both zeros, denormals, infinities and every NaN.
Image make_image_of_all_halves(size_t component_count) {
  Image image(component_count, {256, 256, 16, std::vector<i32>(65536)});
  std::mt19937 engine(component_count);
  for (Component& component : image) {
    std::ranges::iota(component.samples, 0);
    std::ranges::shuffle(component.samples, engine);
  }
  return image;
}

Bytes encode_with_openjph(const Image& image, const CFormat& format) {
  return openjph_encode(image, format.to_picture_format(),
                        {.level_count = 5, .block_width = 128, .block_height = 32, .mct = image.size() >= 3}, {});
}

cudaj2k_status try_inspect(const Bytes& stream, const cudaj2k_decoder_options* options) {
  const cudaj2k_image* image = nullptr;
  const cudaj2k_status status = cudaj2k_inspect(stream.data(), stream.size(), options, &image);
  cudaj2k_image_free(image);
  return status;
}

const TestCase kLibraryHalfFloatsAreExact("/library/half-floats/are-exact", [] {
  CFormat big_endian = make_half_format(256, 256, 2, true);
  big_endian.c.big_endian = 1;
  CFormat with_integers = make_half_format(256, 256, 2);
  with_integers.components[0].is_float = 0;
  Random random(1);
  for (const CFormat& format :
       {make_half_format(256, 256, 1), make_half_format(256, 256, 3), make_half_format(256, 256, 3, true),
        make_half_format(256, 256, 4, true), big_endian, with_integers}) {
    const Image source = make_image_of_all_halves(format.components.size());
    const Bytes stream = encode(source, format, {}, PlaneLayout::make_random(random));
    g_assert_cmphex(CodestreamMarkers(stream).get_field(kSiz, 0, 2), ==, 0xC200);
    g_assert_cmpint(compute_peak_error(openjph_decode(stream), source), ==, 0);
    const Bytes reference_stream = encode_with_openjph(source, format);
    g_assert_cmpint(
        compute_peak_error(decode(reference_stream, format, PlaneLayout::make_random(random), kAcceptsFloats), source),
        ==, 0);
    g_assert_cmpint(compute_peak_error(decode(reference_stream, kAcceptsFloats), source), ==, 0);
  }
});

const TestCase kLibraryHalfFloatsInOtherCodings("/library/half-floats/in-other-codings", [] {
  const CFormat format = make_half_format(256, 256, 1);
  const Image source = make_image_of_all_halves(1);
  const Bytes part1 = encode(source, format, {.coder = CUDAJ2K_CODER_CLASSIC, .tile = {100, 100}});
  g_assert_cmphex(CodestreamMarkers(part1).get_field(kSiz, 0, 2), ==, 0x8200);
  g_assert_cmpint(compute_peak_error(openjph_decode(collect_frame(transcode_frame(part1))), source), ==, 0);
  // Gray is replicated by another kernel than the wavelet's.
  const Image rgb = decode(part1, make_half_format(256, 256, 3), {}, kAcceptsFloats);
  g_assert_cmpint(compute_peak_error(rgb, {source[0], source[0], source[0]}), ==, 0);

  // -1.0 is 0xBC00, and an Image inverts the top bit.
  const CFormat small_format = make_half_format(32, 32, 1);
  const Image minus_one = {{32, 32, 16, std::vector<i32>(1024, 0xBC00 ^ 0x8000)}};
  const Bytes lossy = encode(minus_one, small_format, {.rate = {0.0001}});
  g_assert_cmpint(compute_peak_error(openjph_decode(lossy), minus_one), <=, get_lossy_tolerance(16));
  g_assert_cmpint(compute_peak_error(decode(lossy, kAcceptsFloats), minus_one), <=, get_lossy_tolerance(16));
});

const TestCase kLibraryHalfFloatsAreNeverIntegers("/library/half-floats/are-never-integers", [] {
  const CFormat format = make_half_format(16, 16, 3), integers = make_planar_c_format(16, 16, 3, 16, CUDAJ2K_COLOR_RGB);
  const Image source = make_flat_image(format.to_picture_format(), 0.25);
  const Bytes stream = encode(source, format);
  expect_status(CUDAJ2K_UNSUPPORTED, "half-float samples", try_inspect(stream, nullptr));

  const auto device = open_device();
  const auto expect_no_decoder = [&](const Bytes& bytes, const CFormat& output) {
    cudaj2k_decoder* decoder = nullptr;
    expect_status(CUDAJ2K_UNSUPPORTED, "not converted or scaled",
                  cudaj2k_decoder_new(device.get(), read_image_info(bytes, kAcceptsFloats).get(), &output.c, &decoder));
  };
  expect_no_decoder(stream, integers);
  expect_no_decoder(stream, make_half_format(8, 8, 3));
  expect_no_decoder(encode(source, integers), format);
  CPicture output(integers);
  const auto decoder = make_decoder(read_image_info(encode(source, integers), kAcceptsFloats).get(), &integers.c);
  expect_status(CUDAJ2K_INVALID_ARGUMENT, "created for",
                cudaj2k_frame_collect(submit_frame(decoder.get(), stream, output.c).get(), nullptr, nullptr));

  const auto try_encoder = [&](cudaj2k_encoder_options options) {
    options.struct_size = sizeof options;
    cudaj2k_encoder* encoder = nullptr;
    return cudaj2k_encoder_new(device.get(), &format.c, &options, &encoder);
  };
  expect_status(CUDAJ2K_UNSUPPORTED, "not converted or scaled", try_encoder({.coded_size = {8, 8}}));
  expect_status(CUDAJ2K_UNSUPPORTED, "cannot declare", try_encoder({.container = CUDAJ2K_CONTAINER_JPH}));
  for (const u32 profile : {CUDAJ2K_PROFILE_DCI, CUDAJ2K_PROFILE_IMF})
    expect_status(CUDAJ2K_INVALID_ARGUMENT, "no profile allows", try_encoder({.profile = profile, .frames = 24}));
});

const TestCase kLibraryHalfFloatsNltSegments("/library/half-floats/nlt-segments", [] {
  CFormat format = make_half_format(16, 16, 2);
  format.components[1] = {.plane = 1, .depth = 16, .is_signed = 1};
  const Bytes stream = encode(make_flat_image(format.to_picture_format(), 0.25), format);
  const Bytes segment = {0xFF, 0x76, 0, 6, 0, 0, 0x8F, 3};
  const auto replace_segment = [&](const Bytes& replacement) {
    Bytes result = stream;
    const auto match = std::ranges::search(result, segment);
    g_assert_false(match.empty());
    result.insert(result.erase(match.begin(), match.end()), replacement.begin(), replacement.end());
    return result;
  };
  // A component's own segment takes precedence over that for all components, in either order.
  const auto image = read_image_info(
      replace_segment({0xFF, 0x76, 0, 6, 0, 0, 0x8F, 0, 0xFF, 0x76, 0, 6, 0xFF, 0xFF, 0x8F, 3}), kAcceptsFloats);
  g_assert_true(image->format->components[0].is_float == 0 && image->format->components[1].is_float == 1);
  expect_status(CUDAJ2K_UNSUPPORTED, "non-linear point transformation is not supported with type 1",
                try_inspect(replace_segment({0xFF, 0x76, 0, 6, 0, 0, 0x8F, 1}), &kAcceptsFloats));
  expect_status(CUDAJ2K_UNSUPPORTED, "only half floats",
                try_inspect(replace_segment({0xFF, 0x76, 0, 6, 0, 0, 0x9F, 3}), &kAcceptsFloats));
  expect_status(CUDAJ2K_MALFORMED, "Cnlt is 2",
                try_inspect(replace_segment({0xFF, 0x76, 0, 6, 0, 2, 0x8F, 3}), &kAcceptsFloats));
});

}  // namespace
}  // namespace j2k::test::c
