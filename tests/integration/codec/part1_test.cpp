// Decodes codestreams from OpenJPEG and compares with its decoder, also with `reduce`, `max_layers` and `region`.
#include <glib.h>

#include <algorithm>
#include <tuple>

#include "codec/layout/layout.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/backend.h"
#include "tests/support/reference/part1_streams.h"

namespace j2k::test {
namespace {

void expect_matches_openjpeg(const Part1Stream& stream, const DecoderSettings& settings) {
  const Image actual = decode(stream.bytes, settings);
  const Image expected = openjpeg_decode(stream.bytes, settings);
  g_assert_cmpuint(actual.size(), ==, expected.size());
  for (size_t c = 0; c < actual.size(); ++c) {
    g_assert_cmpint(compute_peak_error({actual[c]}, {expected[c]}), <=,
                    stream.parameters.irreversible == 0 ? 0 : get_lossy_tolerance(actual[c].depth));
  }
}

// Decoding a random region must give exactly the same samples as cropping the full image.
void expect_regions_match(const Bytes& stream, const SizParameters& siz, u32 reduce, Random& random) {
  DecoderSettings settings;
  settings.reduce = reduce;
  const Image full_image = decode(stream, settings);
  const auto draw_range = [&](Interval image) {
    const u32 min_length = 1U << reduce;
    const u32 start = random.next_int(0, image.size() - min_length);
    return std::pair{start, random.next_int(min_length, random.one_in(2) ? min_length + 8 : image.size() + 5)};
  };
  const auto [x, width] = draw_range(siz.area.x);
  const auto [y, height] = draw_range(siz.area.y);
  settings.region = {x, y, width, height};
  const Rect area{{siz.area.x.lo + x, siz.area.x.lo + x + width}, {siz.area.y.lo + y, siz.area.y.lo + y + height}};
  Image expected;
  for (size_t c = 0; c < full_image.size(); ++c) {
    const Rect full_area = DecodeWindow{siz.area, reduce}.get_component_area(siz.components[c]);
    const Rect region_area = DecodeWindow{area.intersect(siz.area), reduce}.get_component_area(siz.components[c]);
    expected.push_back(
        crop_component(full_image[c], {{region_area.x.lo - full_area.x.lo, region_area.x.hi - full_area.x.lo},
                                       {region_area.y.lo - full_area.y.lo, region_area.y.hi - full_area.y.lo}}));
  }
  g_assert_cmpint(compute_peak_error(decode(stream, settings), expected), ==, 0);
}

const TestCase kPart1OpenjpegOptions("/part1/openjpeg-options", [] {
  for (const u32 seed : get_seeds(0, 64 * 8)) {
    const Part1Stream stream(seed);
    expect_matches_openjpeg(stream, {});
    if (stream.is_lossless()) g_assert_cmpint(compute_peak_error(decode(stream.bytes), stream.source), ==, 0);
  }
});

const TestCase kPart1ReduceAndLayers("/part1/reduce-and-layers", [] {
  for (const u32 seed : get_seeds(1000, 1200)) {
    const Part1Stream stream(seed);
    Random random(seed);
    DecoderSettings settings;
    settings.reduce = random.next_int(0, std::min(stream.parameters.numresolution - 1, 2));
    settings.max_layers = random.next_int(1, stream.parameters.tcp_numlayers);
    // OpenJPEG ignores the origin when it computes the size of a reduced component.
    const auto is_size_origin_dependent = [&](const ComponentParameters& c) {
      const Rect full = DecodeWindow{stream.siz.area}.get_component_area(c);
      const Rect area_at_origin{{0, full.x.size()}, {0, full.y.size()}};
      return DecodeWindow{stream.siz.area, settings.reduce}.get_component_area(c).get_area() !=
             DecodeWindow{area_at_origin, settings.reduce}.get_component_area({}).get_area();
    };
    if (std::ranges::any_of(stream.siz.components, is_size_origin_dependent)) settings.reduce = 0;
    expect_matches_openjpeg(stream, settings);
  }
});

const TestCase kPart1Region("/part1/region", [] {
  for (const u32 seed : get_seeds(2000, 2200)) {
    const Part1Stream stream(seed);
    Random random(seed);
    expect_regions_match(stream.bytes, stream.siz, random.next_int(0, std::min(stream.parameters.numresolution - 1, 2)),
                         random);
  }
});

const TestCase kPart1RegionWithHtBlocks("/part1/region-with-ht-blocks", [] {
  Random random(1);
  const PictureFormat format = to_picture_format(GST_VIDEO_FORMAT_RGB, 700, 300);
  const Image image = make_image(format, Content::scene, random);
  for (const Wavelet wavelet : {Wavelet::reversible_5_3, Wavelet::irreversible_9_7}) {
    EncoderSettings settings;
    settings.wavelet = wavelet;
    const Bytes stream = encode(image, format, settings, 0.01);
    const SizParameters siz{0, {{0, 700}, {0, 300}}, {}, {{}, {}, {}}};
    for (u32 iteration = 0; iteration < 12; ++iteration) expect_regions_match(stream, siz, iteration % 6, random);
  }
});

// A few impulses on a flat background leave most code-blocks empty. The inverse DWT must distinguish empty from coded
// blocks at any alignment to its strips. The image of seed 0 is large enough for the maximum strip height.
const TestCase kPart1EmptyBlocks("/part1/empty-blocks", [] {
  for (const u32 seed : get_seeds(0, 40)) {
    g_test_message("seed %u", seed);
    Random random(seed);
    const auto draw_interval = [&] {
      const i64 origin = random.pick({0U, random.next_int(0, 300), random.next_int(0, 1U << 30)});
      return Interval{origin, origin + (seed == 0 ? 1200 : random.next_int(40, 500))};
    };
    const Rect area{draw_interval(), draw_interval()};
    const SizParameters siz{0, area, area, std::vector<ComponentParameters>(seed % 3 == 1 ? 1 : 3, {8})};
    Image image(siz.components.size(), make_component(area.x.size(), area.y.size(), 8, Content::flat, random));
    for (Component& c : image) {
      for (u32 impulse_count = area.get_area() / 20'000 + 1; impulse_count > 0; --impulse_count)
        c.samples[random.next_int(0, area.get_area() - 1)] ^= 128;
    }
    opj_cparameters_t parameters;
    opj_set_default_encoder_parameters(&parameters);
    parameters.cp_tx0 = static_cast<int>(area.x.lo);  // Otherwise OpenJPEG allocates a tile from 0.
    parameters.cp_ty0 = static_cast<int>(area.y.lo);
    parameters.numresolution = 4;
    parameters.irreversible = random.one_in(2) ? 1 : 0;
    parameters.tcp_mct = seed % 3 == 0 ? 1 : 0;
    std::tie(parameters.cblockw_init, parameters.cblockh_init) =
        random.pick<std::pair<int, int>>({{32, 32}, {32, 32}, {64, 64}, {128, 32}, {32, 128}, {64, 16}});
    parameters.tcp_numlayers = parameters.cp_disto_alloc = 1;
    const Bytes stream = openjpeg_encode(image, siz, parameters, {"GUARD_BITS=3"}).value();
    g_assert_cmpint(compute_peak_error(decode(stream), openjpeg_decode(stream)), <=,
                    parameters.irreversible == 0 ? 0 : get_lossy_tolerance(8));
    expect_regions_match(stream, siz, seed % 2, random);
  }
});

// The state bitmaps of these blocks are much larger than their samples, so the blocks are decoded in several batches.
const TestCase kPart1ManyNarrowBlocks("/part1/many-narrow-blocks", [] {
  Random random(2);
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.numresolution = 1;
  parameters.cblockw_init = 4;
  parameters.cblockh_init = 1024;
  parameters.tcp_numlayers = parameters.cp_disto_alloc = 1;
  std::vector<Image> images;
  std::vector<Bytes> streams;
  for (const Content content : {Content::flat, Content::noise}) {
    images.push_back({make_component(1024, 1024, 16, content, random)});
    streams.push_back(openjpeg_encode(images.back(), {0, {{0, 1024}, {0, 1024}}, {}, {{16}}}, parameters).value());
  }
  expect_batch_decodes(images, streams, 1);
});

}  // namespace
}  // namespace j2k::test
