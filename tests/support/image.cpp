#include "tests/support/image.h"

#include <glib.h>

#include <algorithm>
#include <cmath>

namespace j2k::test {
namespace {

template <class Visitor>
void for_each_difference(const Image& first, const Image& second, Visitor visit) {
  g_assert_cmpuint(first.size(), ==, second.size());
  for (size_t c = 0; c < first.size(); ++c) {
    g_assert_cmpuint(first[c].width, ==, second[c].width);
    g_assert_cmpuint(first[c].height, ==, second[c].height);
    for (size_t i = 0; i < first[c].samples.size(); ++i)
      visit(first[c].samples[i] - second[c].samples[i], first[c].depth);
  }
}

}  // namespace

Component make_component(u32 width, u32 height, u32 depth, Content content, Random& random) {
  Component component{width, height, depth, {}};
  const u32 max_value = (1U << depth) - 1;
  const u32 level = random.pick({0U, max_value, max_value / 2 + 1, random.next_int(0, max_value)});
  const u32 scale_log2 = random.next_int(0, 4);
  const auto generate_sample = [&](u32 x, u32 y) -> u32 {
    switch (content) {
      case Content::flat:
        return level;
      case Content::extreme:
        return (scale_log2 == 4 ? random.one_in(2) : ((x ^ y) >> scale_log2 & 1) != 0) ? max_value : 0;
      case Content::noise:
        return random.next_int(0, max_value);
      case Content::sparse:
        return random.one_in(20U << 2 * scale_log2) ? random.next_int(0, max_value) : level;
      default: {
        const double waves = 0.45 + 0.25 * std::sin(x / (9.0 + scale_log2)) * std::cos(y / 23.0);
        const double edges = (x / 37 + y / 29) % 3 == 0 ? 0.2 : 0;
        return std::min(
            static_cast<u32>((waves + edges) * max_value) + random.next_int(0, max_value / 64 * (x / 50 % 2)),
            max_value);
      }
    }
  };
  for (u32 y = 0; y < component.height; ++y) {
    for (u32 x = 0; x < component.width; ++x) component.samples.push_back(static_cast<i32>(generate_sample(x, y)));
  }
  return component;
}

Image make_image(const PictureFormat& format, Content content, Random& random) {
  Image image;
  for (const ComponentFormat& c : format.components) {
    image.push_back(
        make_component(ceil_div(format.width, c.sub_x), ceil_div(format.height, c.sub_y), c.depth, content, random));
  }
  return image;
}

Image make_flat_image(const PictureFormat& format, double level) {
  Random random(0);
  Image image = make_image(format, Content::flat, random);
  for (Component& c : image) std::ranges::fill(c.samples, std::lround(level * ((1 << c.depth) - 1)));
  return image;
}

Component crop_component(const Component& component, const Rect& area) {
  Component cropped{static_cast<u32>(area.x.size()), static_cast<u32>(area.y.size()), component.depth, {}};
  for (i64 y = area.y.lo; y < area.y.hi; ++y) {
    for (i64 x = area.x.lo; x < area.x.hi; ++x)
      cropped.samples.push_back(component.samples.at(y * component.width + x));
  }
  return cropped;
}

i32 compute_peak_error(const Image& first, const Image& second) {
  i32 max_difference = 0;
  for_each_difference(first, second,
                      [&](i32 difference, u32) { max_difference = std::max(max_difference, std::abs(difference)); });
  return max_difference;
}

double compute_psnr(const Image& first, const Image& second) {
  double squared_error_sum = 0;
  double sample_count = 0;
  for_each_difference(first, second, [&](i32 difference, u32 depth) {
    squared_error_sum += std::pow(difference / (std::exp2(depth) - 1), 2);
    ++sample_count;
  });
  return -10 * std::log10(squared_error_sum / sample_count);
}

}  // namespace j2k::test
