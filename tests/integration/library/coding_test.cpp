// Encodes and decodes through the C API, with OpenJPEG as the reference.
#include <algorithm>
#include <deque>
#include <numeric>
#include <thread>
#include <utility>

#include "tests/integration/library/c_api_wrappers.h"
#include "tests/support/reference/marker_reader.h"
#include "tests/support/reference/part1_streams.h"

namespace j2k::test::c {
namespace {

Image make_scene_image(const CFormat& format, u32 seed = 1) {
  Random random(seed);
  return make_image(format.to_picture_format(), Content::scene, random);
}

std::vector<CFormat> make_test_formats() {
  std::vector<cudaj2k_component> bands(40);
  for (u32 i = 0; i < bands.size(); ++i) bands[i] = {.depth = 1 + i % 16, .bytes = 2, .offset = 2 * i, .step = 80};
  CFormat v210(50, 21,
               {{.depth = 10, .offset = 1, .step = 2},
                {.depth = 10, .sub_x = 2, .offset = 0, .step = 4},
                {.depth = 10, .sub_x = 2, .offset = 2, .step = 4}},
               CUDAJ2K_COLOR_YCBCR);
  v210.c.slots_per_word = 3;
  CFormat big_endian = v210;
  big_endian.c.big_endian = 1;
  return {make_planar_c_format(1, 1, 1, 1),
          make_planar_c_format(131, 67, 3, 12, CUDAJ2K_COLOR_RGB),
          make_planar_c_format(33, 17, 2, 16),
          make_planar_c_format(9, 7, 300, 8),
          {37, 19, bands},
          {67,
           35,
           {{.depth = 10, .shift = 6},
            {.plane = 1, .depth = 10, .sub_x = 2, .sub_y = 2, .shift = 6, .offset = 0, .step = 4},
            {.plane = 1, .depth = 10, .sub_x = 2, .sub_y = 2, .shift = 6, .offset = 2, .step = 4}},
           CUDAJ2K_COLOR_YCBCR},
          v210,
          big_endian};
}

const TestCase kLibraryStridedPlanes("/library/strided-planes", [] {
  Random random(1);
  for (const CFormat& format : make_test_formats()) {
    for (u32 iteration = 0; iteration < 4; ++iteration) {
      const Image source = make_image(format.to_picture_format(), Content::noise, random);
      const u32 coder = iteration % 2 == 0 ? CUDAJ2K_CODER_HT : CUDAJ2K_CODER_CLASSIC;
      const PlaneLayout plane_layout{random.next_int(0, 19), random.next_int(1, 70), 1, iteration < 2};
      const Bytes stream = encode(source, format, {.coder = coder}, plane_layout);
      g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), source), ==, 0);
      g_assert_cmpint(compute_peak_error(decode(stream, format, plane_layout), source), ==, 0);
      g_assert_cmpuint(read_image_info(stream)->has_part1_blocks, ==, coder == CUDAJ2K_CODER_CLASSIC);
    }
  }
});

// Returns a layout that no video format has: components in random order and planes, mixing 1- and 2-byte words.
CFormat make_random_format(Random& random) {
  std::vector<cudaj2k_component> components(random.next_int(1, 6));
  std::vector<u32> order(components.size()), plane_strides;
  std::ranges::iota(order, 0);
  for (u32 i = 1; i < order.size(); ++i) std::swap(order[i], order[random.next_int(0, i)]);
  const u32 color_depth = random.pick({8U, 8U, random.next_int(1, 16)});
  for (const u32 index : order) {
    if (plane_strides.empty() || random.one_in(4)) plane_strides.push_back(0);
    cudaj2k_component& c = components[index];
    c.plane = plane_strides.size() - 1;
    c.depth = index < 3 ? color_depth : random.next_int(1, 16);
    c.bytes = c.depth > 8 || random.one_in(6) ? 2 : 1;
    c.shift = random.next_int(0, 8 * c.bytes - c.depth);
    c.is_signed = random.one_in(4);
    c.offset = std::exchange(plane_strides.back(), plane_strides.back() + c.bytes);
  }
  for (cudaj2k_component& c : components) c.step = plane_strides[c.plane];
  const bool is_rgb = components.size() >= 3 && !random.one_in(4);
  return {random.next_int(1, 150), random.next_int(1, 20), components,
          is_rgb ? CUDAJ2K_COLOR_RGB : CUDAJ2K_COLOR_UNKNOWN};
}

const TestCase kLibraryRandomLayouts("/library/random-layouts", [] {
  for (const u32 seed : get_seeds(0, 200)) {
    Random random(seed);
    const CFormat format = make_random_format(random);
    const Image source = make_image(format.to_picture_format(), Content::noise, random);
    const Bytes stream = encode(source, format, {}, PlaneLayout::make_random(random));
    g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), source), ==, 0);
    g_assert_cmpint(compute_peak_error(decode(stream, format, PlaneLayout::make_random(random)), source), ==, 0);
    const CFormat coded_format(*read_image_info(stream)->format);
    g_assert_true(std::ranges::equal(coded_format.components, format.components, {}, &cudaj2k_component::is_signed,
                                     &cudaj2k_component::is_signed));
  }
});

const TestCase kLibraryInt16Planes("/library/int16-planes", [] {
  std::array<int16_t, 6> samples{-2048, -1, 0, 1, 2047, -1000};
  const CFormat format(3, 2, {{.depth = 12, .is_signed = 1}});
  const cudaj2k_plane plane{samples.data(), 3 * sizeof(int16_t), sizeof samples};
  const cudaj2k_picture picture{sizeof picture, &plane, 1};
  const Bytes stream = collect_frame(submit_frame(make_encoder(format).get(), picture));
  // openjpeg_decode() offsets signed samples by half the range.
  g_assert_true(std::ranges::equal(openjpeg_decode(stream)[0].samples, std::array{0, 2047, 2048, 2049, 4095, 1048}));
  const auto source = std::exchange(samples, {});
  collect_frame(submit_frame(make_decoder(read_image_info(stream).get()).get(), stream, picture));
  g_assert_true(samples == source);
});

const TestCase kLibraryMeasurePlanes("/library/measure-planes", [] {
  std::array<cudaj2k_plane, 2> planes{};
  expect_ok(cudaj2k_measure_planes(&make_test_formats()[5].c, planes.data(), planes.size()));
  g_assert_true(planes[0].pitch == 134 && planes[0].size == 134 * 35);
  g_assert_true(planes[1].pitch == 136 && planes[1].size == 136 * 18);
});

const TestCase kLibraryPaddingComponent("/library/padding-component", [] {
  const CFormat gray = make_planar_c_format(21, 5, 1, 8);
  const Image source = make_scene_image(gray);
  const Bytes stream = encode(source, gray);
  const CFormat bgrx(
      21, 5, {{.depth = 8, .offset = 2, .step = 4}, {.depth = 8, .offset = 1, .step = 4}, {.depth = 8, .step = 4}},
      CUDAJ2K_COLOR_RGB);
  Bytes pixels(4 * 21 * 5), expected;
  const cudaj2k_plane plane{pixels.data(), 4 * 21, pixels.size()};
  collect_frame(submit_frame(make_decoder(read_image_info(stream).get(), &bgrx.c).get(), stream,
                             {sizeof(cudaj2k_picture), &plane, 1}));
  for (const u8 sample : source[0].samples) expected.insert(expected.end(), {sample, sample, sample, 255});
  g_assert_true(pixels == expected);
});

// OpenJPEG's streams have odd origins, tiles, subsampling, signed samples and layers.
const TestCase kLibraryHeadersSignsReduceAndLayers("/library/headers-signs-reduce-and-layers", [] {
  u32 signed_count = 0, reduced_count = 0, multi_layer_count = 0;
  for (u32 seed = 0; seed < 100; ++seed) {
    const Part1Stream stream(seed);
    const auto info = read_image_info(stream.bytes);
    g_assert_cmpuint(info->format->width, ==, stream.siz.area.x.size());
    g_assert_cmpuint(info->format->height, ==, stream.siz.area.y.size());
    g_assert_cmpuint(info->format->component_count, ==, stream.siz.components.size());
    for (const cudaj2k_component& actual : CFormat(*info->format).components) {
      const ComponentParameters& expected = stream.siz.components[actual.plane];
      g_assert_true(actual.depth == expected.depth && actual.is_signed == expected.is_signed);
      g_assert_true(actual.sub_x == expected.sub_x && actual.sub_y == expected.sub_y);
      signed_count += actual.is_signed;
    }
    if (stream.parameters.irreversible != 0) continue;
    if (stream.is_lossless()) g_assert_cmpint(compute_peak_error(decode(stream.bytes), stream.source), ==, 0);
    // OpenJPEG ignores the origin when it computes the size of a reduced component.
    const bool is_reduced = stream.parameters.numresolution > 1 && stream.siz.area.x.lo + stream.siz.area.y.lo == 0;
    const Image reference = openjpeg_decode(stream.bytes, {.reduce = is_reduced, .max_layers = 1, .region = {}});
    g_assert_cmpint(compute_peak_error(decode(stream.bytes, {.reduce = is_reduced, .max_layers = 1}), reference), ==,
                    0);
    reduced_count += is_reduced;
    multi_layer_count += stream.parameters.tcp_numlayers > 1;
  }
  g_assert_true(signed_count > 3 && reduced_count > 3 && multi_layer_count > 3);
});

const TestCase kLibraryRegion("/library/region", [] {
  const CFormat format = make_planar_c_format(200, 120, 1, 10);
  const Bytes stream = encode(make_scene_image(format), format, {.tile = {64, 64}});
  for (const u32 reduce : {0, 1}) {
    const Image full_image = openjpeg_decode(stream, {.reduce = reduce, .region = {}});
    const Image region_image = decode(stream, {.reduce = reduce, .region = {50, 30, 100, 500}});
    const Rect area{{50 >> reduce, 150 >> reduce}, {30 >> reduce, 120 >> reduce}};
    g_assert_cmpint(compute_peak_error(region_image, {crop_component(full_image[0], area)}), ==, 0);
  }
});

const TestCase kLibraryOptionsSetMarkers("/library/options-set-markers", [] {
  const CFormat format = make_planar_c_format(200, 120, 3, 8, CUDAJ2K_COLOR_RGB);
  const Image source = make_scene_image(format);
  const cudaj2k_size precincts[] = {{128, 64}, {32, 32}};
  const Bytes stream = encode(source, format,
                              {.coder = CUDAJ2K_CODER_CLASSIC,
                               .resolutions = 3,
                               .block = {32, 16},
                               .tile = {128, 96},
                               .precincts = precincts,
                               .precinct_count = 2,
                               .order = CUDAJ2K_ORDER_PCRL,
                               .mct = CUDAJ2K_MCT_OFF,
                               .tlm = 1,
                               .plt = 1});
  const CodestreamMarkers markers(stream);
  g_assert_true(markers.get_segment_body(kCod) == Bytes({1, 3, 0, 1, 0, 2, 3, 2, 0, 1, 0x55, 0x55, 0x67}));
  g_assert_true(markers.get_field(kSiz, 18, 4) == 128 && markers.get_field(kSiz, 22, 4) == 96);
  g_assert_true(markers.segments.contains(kTlm));
  g_assert_false(markers.tile_parts.at(0).packet_lengths.empty());
  g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), source), ==, 0);
  g_assert_true(CodestreamMarkers(encode(source, format)).get_segment_body(kCod) ==
                Bytes({0, 2, 0, 1, 1, 5, 4, 4, 0x40, 1}));
});

const TestCase kLibraryRateTargets("/library/rate-targets", [] {
  const CFormat format = make_planar_c_format(320, 180, 3, 8, CUDAJ2K_COLOR_RGB);
  const Image source = make_scene_image(format);
  const CPicture input(format, source);
  const cudaj2k_rate fine{cudaj2k_step_for_quality(95)}, coarse{cudaj2k_step_for_quality(50)}, limited{0, 3000};
  g_assert_cmpfloat_with_epsilon(coarse.step, 0.082, 1e-9);
  const auto encoder = make_encoder(format, {.rate = fine});
  const Bytes coarse_stream = collect_frame(submit_frame(encoder.get(), input.c, &coarse));
  const Bytes limited_stream = collect_frame(submit_frame(encoder.get(), input.c, &limited));
  const Bytes fine_stream = collect_frame(submit_frame(encoder.get(), input.c));
  g_assert_true(limited_stream.size() > 2700 && limited_stream.size() <= 3000);
  g_assert_cmpfloat(compute_psnr(openjpeg_decode(fine_stream), source), >,
                    compute_psnr(openjpeg_decode(coarse_stream), source) + 3);
  g_assert_cmpint(compute_peak_error(decode(fine_stream), openjpeg_decode(fine_stream)), <=, get_lossy_tolerance(8));
  g_assert_true(encode(source, format, {.rate = limited}) == limited_stream);
  g_assert_true(encode(source, format, {.rate = fine, .visual = 1}) != fine_stream);
  // At a Qfactor of 50, the step of LL is (0.04 + 2^-8.5) / 5.8245^2: exponent 10 and mantissa 595.
  g_assert_cmpuint(CodestreamMarkers(encode(source, format, {.qfactor = 50})).get_field(kQcd, 1, 2), ==,
                   10 << 11 | 595);
  const Bytes lossless_stream = encode(source, format, {.rate = {0, 1'000'000}, .wavelet = CUDAJ2K_WAVELET_5_3});
  g_assert_cmpint(compute_peak_error(openjpeg_decode(lossless_stream), source), ==, 0);
});

const TestCase kLibraryDciColorConversion("/library/dci-color-conversion", [] {
  const cudaj2k_encoder_options dci{.profile = CUDAJ2K_PROFILE_DCI, .frames = 24};
  CFormat rgb = make_planar_c_format(64, 64, 3, 12, CUDAJ2K_COLOR_RGB);
  const Image white = make_flat_image(rgb.to_picture_format(), 1);
  Image d65 = white;
  for (size_t i = 0; const i32 code : {3883, 3960, 4092}) std::ranges::fill(d65[i++].samples, code);
  const Bytes stream = encode(white, rgb, dci);
  g_assert_cmpuint(CodestreamMarkers(stream).get_field(kSiz, 0, 2), ==, 3);
  g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), d65), <=, 1);
  g_assert_cmpuint(read_image_info(stream)->format->color, ==, CUDAJ2K_COLOR_XYZ);
  g_assert_cmpint(compute_peak_error(decode(stream), d65), <=, 1);
  const CFormat rgb8 = make_planar_c_format(64, 64, 3, 8, CUDAJ2K_COLOR_RGB);
  g_assert_cmpint(compute_peak_error(decode(stream, rgb8), make_flat_image(rgb8.to_picture_format(), 1)), ==, 0);
  g_assert_cmpint(compute_peak_error(
                      openjpeg_decode(encode(d65, make_planar_c_format(64, 64, 3, 12, CUDAJ2K_COLOR_XYZ), dci)), d65),
                  <=, 1);

  // At half signal, Y' is 3960 * L^(1 / 2.6). The luminance L is 0.1895 for gamma 2.4 and 0.2141 for the sRGB curve.
  for (const auto& [rgb_space, luma] : {std::pair(CUDAJ2K_RGB_BT709, 2089), std::pair(CUDAJ2K_RGB_SRGB, 2189)}) {
    rgb.c.rgb_space = rgb_space;
    const Image reference = openjpeg_decode(encode(make_flat_image(rgb.to_picture_format(), 0.5), rgb, dci));
    g_assert_cmpint(std::abs(reference[1].samples[0] - luma), <=, 2);
  }
});

const TestCase kLibraryConcurrentSubmission("/library/concurrent-submission", [] {
  const CFormat format = make_planar_c_format(96, 64, 3, 10);
  const auto encoder = make_encoder(format);
  g_assert_cmpuint(cudaj2k_encoder_depth(encoder.get()), >, 1);
  const auto encode_frames = [&](u32 first_seed) {
    std::deque<CPicture> inputs;
    std::deque<FrameHandle> frames;
    for (u32 index = 0; index < 12; ++index) {
      frames.push_back(
          submit_frame(encoder.get(), inputs.emplace_back(format, make_scene_image(format, first_seed + index)).c));
    }
    for (u32 index = frames.size(); index-- > 0;) {
      g_assert_cmpint(compute_peak_error(openjpeg_decode(collect_frame(frames[index])),
                                         make_scene_image(format, first_seed + index)),
                      ==, 0);
      g_assert_true(cudaj2k_frame_is_finished(frames[index].get()) &&
                    collect_frame(frames[index]) == collect_frame(frames[index]));
    }
  };
  const std::jthread second_thread(encode_frames, 100);
  encode_frames(200);
});

const TestCase kLibraryPerFrameStatus("/library/per-frame-status", [] {
  const CFormat format = make_planar_c_format(96, 64, 1, 8), other_format = make_planar_c_format(8, 8, 1, 8);
  const Image source = make_scene_image(format);
  const Bytes valid_stream = encode(source, format);
  const std::tuple<Bytes, cudaj2k_status, const char*> cases[] = {
      {valid_stream, CUDAJ2K_OK, ""},
      {Bytes(valid_stream.begin(), valid_stream.end() - 100), CUDAJ2K_DAMAGED, "byte"},
      {Bytes(valid_stream.begin(), valid_stream.begin() + 20), CUDAJ2K_TRUNCATED, "SIZ"},
      {Bytes(100, 7), CUDAJ2K_MALFORMED, ""},
      {encode(make_scene_image(other_format), other_format), CUDAJ2K_INVALID_ARGUMENT,
       "that the decoder was created for"},
      {valid_stream, CUDAJ2K_OK, ""}};
  const auto decoder = make_decoder(read_image_info(valid_stream).get(), &format.c);
  g_assert_cmpuint(cudaj2k_decoder_depth(decoder.get()), >, 1);
  std::deque<CPicture> outputs;
  std::vector<FrameHandle> frames;
  for (const auto& [stream, status, substring] : cases) {
    frames.push_back(submit_frame(decoder.get(), stream, outputs.emplace_back(format).c));
  }
  for (size_t index = 0; const auto& [stream, status, substring] : cases) {
    expect_status(status, substring, cudaj2k_frame_collect(frames[index].get(), nullptr, nullptr));
    if (status == CUDAJ2K_OK) g_assert_cmpint(compute_peak_error(outputs[index].storage.read_image(), source), ==, 0);
    ++index;
  }
});

const TestCase kLibraryQualityLayers("/library/quality-layers", [] {
  const CFormat format = make_planar_c_format(128, 96, 3, 8, CUDAJ2K_COLOR_RGB);
  const Image source = make_scene_image(format);
  const Bytes stream = encode(source, format, {.layers = 4});
  g_assert_cmpuint(CodestreamMarkers(stream).get_field(kCod, 2, 2), ==, 4);
  g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), source), ==, 0);

  // A file that is cut at a layer's size limit still has that whole layer.
  const u64 sizes[] = {1000, 3000};
  const Bytes file =
      encode(source, format, {.container = CUDAJ2K_CONTAINER_JP2, .layers = 3, .layer_max_bytes = sizes});
  double previous_psnr = 0;
  for (u32 layer_count = 1; const u64 size : sizes) {
    const cudaj2k_decoder_options options{.max_layers = layer_count++};
    const Image expected = decode(file, options);
    const Bytes prefix(file.data(), file.data() + size);
    CPicture output(format);
    const FrameHandle frame =
        submit_frame(make_decoder(read_image_info(prefix, options).get(), &format.c).get(), prefix, output.c);
    expect_status(CUDAJ2K_DAMAGED, "", cudaj2k_frame_collect(frame.get(), nullptr, nullptr));
    g_assert_cmpint(compute_peak_error(output.storage.read_image(), expected), ==, 0);
    const double psnr = compute_psnr(expected, source);
    g_assert_cmpfloat(psnr, >, previous_psnr);
    previous_psnr = psnr;
  }
});

const TestCase kLibraryTranscoding("/library/transcoding", [] {
  const CFormat format = make_planar_c_format(192, 128, 3, 12, CUDAJ2K_COLOR_XYZ);
  const Image source = make_scene_image(format);
  const Bytes cinema = encode(source, format, {.rate = {0, 16384}, .profile = CUDAJ2K_PROFILE_DCI, .frames = 24});
  const Bytes ht = collect_frame(transcode_frame(cinema));
  const Bytes part1 = collect_frame(transcode_frame(ht, {.coder = CUDAJ2K_CODER_CLASSIC, .frames = 24}));
  g_assert_cmpuint(read_image_info(ht)->has_part1_blocks, ==, 0);
  g_assert_cmphex(CodestreamMarkers(part1).get_field(kSiz, 0, 2), ==, 3);
  for (const Bytes& stream : {ht, part1})
    g_assert_cmpint(compute_peak_error(openjpeg_decode(stream), openjpeg_decode(cinema)), ==, 0);

  const Bytes file = collect_frame(transcode_frame(encode(source, format, {.container = CUDAJ2K_CONTAINER_JP2})));
  g_assert_cmpmem(&file[16], 8, "ftypjph ", 8);
  g_assert_cmpint(compute_peak_error(decode(file), source), ==, 0);

  const auto get_status = [](const FrameHandle& frame) { return cudaj2k_frame_collect(frame.get(), nullptr, nullptr); };
  expect_status(CUDAJ2K_TRUNCATED, "", get_status(transcode_frame({cinema.begin(), cinema.end() - 100})));
  expect_status(CUDAJ2K_OVER_LIMIT, "max-pixels", get_status(transcode_frame(cinema, {.max_pixels = 100})));
  expect_status(CUDAJ2K_DEVICE_FAILED, "memory", get_status(transcode_frame(cinema, {.max_device_memory = 1000})));
});

const TestCase kLibraryFrameFreeWaitsForCompletion("/library/frame-free-waits-for-completion", [] {
  const CFormat format = make_planar_c_format(640, 360, 1, 8);
  const Image source = make_scene_image(format);
  const Bytes stream = encode(source, format, {.coder = CUDAJ2K_CODER_CLASSIC});
  const auto decoder = make_decoder(read_image_info(stream).get(), &format.c);
  CPicture output(format, PlaneLayout{.on_device = false});
  submit_frame(decoder.get(), stream, output.c).reset();
  g_assert_cmpint(compute_peak_error(output.storage.read_image(), source), ==, 0);
});

}  // namespace
}  // namespace j2k::test::c
