// Pictures on which rate control behaves differently than on photographs.
#pragma once

#include <optional>
#include <string_view>

#include "tests/support/image.h"

namespace j2k::test {

struct Pattern {
  // Luma is in [0, 1], and the colour differences are in [-0.5, 0.5].
  struct Color {
    double luma, cb = 0, cr = 0;
  };
  struct Position {
    u32 x, y, width, height;
  };

  std::string_view name;
  // Returns nullopt where the photograph is visible.
  std::optional<Color> (*get_color)(Position position);
  double grain_amplitude = 0;  // The standard deviation of added Gaussian noise, as a fraction of the sample range.
};

std::span<const Pattern> get_patterns();

// `photograph` has the dimensions of `format`, which is full-range RGB or limited-range YCbCr.
Image draw_pattern(const Pattern& pattern, const PictureFormat& format, Image photograph);

}  // namespace j2k::test
