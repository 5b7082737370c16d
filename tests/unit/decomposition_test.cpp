// Decodes codestreams with Part 2's horizontal-only levels (DFS), which the scalar reference implementations encode.
#include <glib.h>

#include <algorithm>
#include <string>

#include "tests/support/backend.h"
#include "tests/support/reference/openjph.h"
#include "tests/unit/reference/dfs_encoder.h"

namespace j2k::test {
namespace {

Image make_dfs_image(const Rect& area, u32 component_count, Content content, Random& random) {
  Image image;
  while (image.size() < component_count)
    image.push_back(make_component(area.x.size(), area.y.size(), 8, content, random));
  return image;
}

const TestCase kDfsRandomGeometry("/dfs/random-geometry", [] {
  for (const u32 seed : get_seeds(0, 40)) {
    Random random(seed);
    const auto make_interval = [&](u32 max_size) {
      const i64 start = random.one_in(2) ? 0 : random.next_int(1, 40);
      return Interval{start, start + random.next_int(1, random.one_in(4) ? 6 : max_size)};
    };
    const DfsEncoder encoder{{make_interval(600), make_interval(30)},
                             random.pick({"BBHHH", "BH", "H", "HHHHH", "HBH", "BHB"}),
                             seed % 2 == 0,
                             random.next_int(2, 8),
                             random.next_int(1, 5),
                             random.pick({13U, 16U})};  // The subbands have 16 or 32 bits.
    g_test_message("seed %u: %s", seed, encoder.levels.c_str());
    const Image image =
        make_dfs_image(encoder.area, random.pick({1U, 3U}), kContents[seed % std::size(kContents)], random);
    const Bytes stream = encoder.encode_image(image);
    const Image decoded = decode(stream);
    g_assert_cmpint(compute_peak_error(decoded, image), <=, encoder.is_reversible ? 0 : 1);

    const u32 x = random.next_int(0, image[0].width - 1), y = random.next_int(0, image[0].height - 1);
    DecoderSettings settings;
    settings.region = {x, y, random.next_int(1, image[0].width - x), random.next_int(1, image[0].height - y)};
    const Rect region{{x, x + settings.region->width}, {y, y + settings.region->height}};
    g_assert_true(decode(stream, settings)[0].samples == crop_component(decoded[0], region).samples);
  }
});

const TestCase kDfsMatchesOpenJph("/dfs/matches-openjph", [] {
  Random random(0);
  for (const bool is_reversible : {true, false}) {
    const DfsEncoder encoder{{{0, 300}, {0, 50}}, "BBHHH", is_reversible, 5, 3, is_reversible ? 11U : 7U};
    const Bytes stream = encoder.encode_image(make_dfs_image(encoder.area, 3, Content::scene, random));
    g_assert_cmpint(compute_peak_error(decode(stream), openjph_decode(stream)), <=, is_reversible ? 0 : 1);
  }
});

const TestCase kDfsLimits("/dfs/reduce-and-refusals", [] {
  Random random(0);
  DfsEncoder encoder{{{0, 64}, {0, 32}}, "BHH"};
  const Image image = make_dfs_image(encoder.area, 1, Content::scene, random);
  Bytes stream = encoder.encode_image(image);
  DecoderSettings settings;
  settings.reduce = 1;
  const DfsEncoder ordinary_encoder{encoder.area, "BBB"};
  g_assert_cmpint(compute_peak_error(decode(stream, settings), decode(ordinary_encoder.encode_image(image), settings)),
                  ==, 0);
  g_assert_cmpuint(count_discardable_levels(stream), ==, 1);
  settings.reduce = 2;
  expect_error(ErrorCode::invalid_argument, "above its horizontal-only ones",
               [&] { read_image_info(stream, settings); });

  std::ranges::search(stream, Bytes{0xFF, 0x72})[1] = 0x73;
  expect_error(ErrorCode::unsupported, "decomposition styles is not supported with an ADS",
               [&] { read_image_info(stream); });
  encoder.levels = "BV";
  expect_error(ErrorCode::unsupported, "vertical-only", [&] { read_image_info(encoder.encode_image(image)); });
});

}  // namespace
}  // namespace j2k::test
