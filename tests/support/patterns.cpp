#include "tests/support/patterns.h"

#include <algorithm>
#include <cmath>

namespace j2k::test {
namespace {

using Color = Pattern::Color;
using Position = Pattern::Position;

u32 hash_pair(u32 first, u32 second) {
  u32 hash = first * 0x9E3779B1 ^ (second + 1) * 0x85EBCA77;
  hash = (hash ^ hash >> 15) * 0x2C1B3C6D;
  hash = (hash ^ hash >> 12) * 0x297A2D39;
  return hash ^ hash >> 15;
}

double get_uniform_value(u32 first, u32 second) { return hash_pair(first, second) * 0x1p-32; }

// Each glyph is a random subset of three horizontal and three vertical strokes, in a cell of 9x16 pixels.
std::optional<Color> get_text_color(Position p) {
  const u32 strokes = hash_pair(hash_pair(p.x / 9, p.y / 16) % 40, 0);
  const u32 x = p.x % 9;
  const u32 y = p.y % 16;
  const bool is_horizontal = y % 5 == 0 && (strokes >> y / 5 & 1) != 0;
  const bool is_vertical = x % 3 == 0 && (strokes >> (3 + x / 3 * 2 + y / 6) & 1) != 0;
  return Color{x < 7 && y < 11 && strokes >> 29 != 0 && (is_horizontal || is_vertical) ? 0.0 : 1.0};
}

// Returns the distance to the outline of circle `index`, which is negative inside it.
double get_circle_distance(Position p, u32 index) {
  const double x = p.x - p.width * get_uniform_value(index, 1);
  const double y = p.y - p.height * get_uniform_value(index, 2);
  return std::sqrt(x * x + y * y) - p.height * (0.05 + 0.35 * get_uniform_value(index, 3));
}

std::optional<Color> get_line_art_color(Position p) {
  double luma = 1;
  for (u32 index = 0; index < 40; ++index) luma = std::min(luma, std::abs(get_circle_distance(p, index)));
  return Color{luma};
}

// Flat colours with dark, antialiased outlines.
std::optional<Color> get_animation_color(Position p) {
  Color color{0.7, 0.1, -0.1};
  for (u32 index = 0; index < 24; ++index) {
    const double distance = get_circle_distance(p, index);
    if (distance < 0) {
      color = {0.3 + 0.45 * get_uniform_value(index, 4), 0.24 * get_uniform_value(index, 5) - 0.12,
               0.24 * get_uniform_value(index, 6) - 0.12};
    }
    const double opacity = std::clamp(1.5 - std::abs(distance), 0.0, 1.0);
    color = {std::lerp(color.luma, 0.1, opacity), color.cb * (1 - opacity), color.cr * (1 - opacity)};
  }
  return color;
}

std::optional<Color> get_gradient_color(Position p) {
  const double x = 1.0 * p.x / p.width;
  const double y = 1.0 * p.y / p.height;
  return Color{0.2 + 0.4 * x + 0.2 * y * y, 0.2 * y - 0.1, 0.1 - 0.2 * x * y};
}

std::optional<Color> get_letterbox_color(Position p) {
  return p.y < p.height / 8 || p.y >= p.height - p.height / 8 ? std::optional(Color{0}) : std::nullopt;
}

constexpr Pattern kPatterns[] = {
    {"text", get_text_color},
    {"line-art", get_line_art_color},
    {"grid", [](Position p) { return std::optional(Color{p.x % 16 == 0 || p.y % 16 == 0 ? 1.0 : 0.0}); }},
    {"stripes", [](Position p) { return std::optional(Color{(p.x + p.y / 3) % 14 < 7 ? 0.9 : 0.1}); }},
    {"checkerboard", [](Position p) { return std::optional(Color{(p.x / 10 + p.y / 10) % 2 == 0 ? 1.0 : 0.0}); }},
    {"gradient", get_gradient_color},
    {"letterbox", get_letterbox_color},
    {"animation", get_animation_color},
    {"noise", [](Position) { return std::optional(Color{0.5}); }, 0.1},
    {"film-grain", [](Position) { return std::optional<Color>(); }, 0.015},
};

// Returns the sample of `channel` as a fraction of the maximum sample value. The matrix is that of BT.709.
double convert_pattern_color(Color color, ColorModel model, size_t channel) {
  const double rgb[] = {color.luma + 1.5748 * color.cr, color.luma - 0.1873 * color.cb - 0.4681 * color.cr,
                        color.luma + 1.8556 * color.cb};
  const double ycbcr[] = {16 + 219 * color.luma, 128 + 224 * color.cb, 128 + 224 * color.cr};
  return model == ColorModel::rgb ? rgb[channel] : ycbcr[channel] / 255.75;
}

}  // namespace

std::span<const Pattern> get_patterns() { return kPatterns; }

Image draw_pattern(const Pattern& pattern, const PictureFormat& format, Image photograph) {
  for (u32 c = 0; c < photograph.size(); ++c) {
    Component& component = photograph[c];
    const double max_value = (1U << component.depth) - 1;
    for (u32 index = 0; index < component.samples.size(); ++index) {
      const std::optional<Color> color =
          pattern.get_color({index % component.width * format.components[c].sub_x,
                             index / component.width * format.components[c].sub_y, format.width, format.height});
      double value = color ? max_value * convert_pattern_color(*color, format.color, c) : component.samples[index];
      // The sum of 12 uniform values has a variance of 1.
      for (u32 term = 0; pattern.grain_amplitude != 0 && term < 12; ++term)
        value += max_value * pattern.grain_amplitude * (get_uniform_value(index, 12 * c + term) - 0.5);
      component.samples[index] = static_cast<i32>(std::lround(std::clamp(value, 0.0, max_value)));
    }
  }
  return photograph;
}

}  // namespace j2k::test
