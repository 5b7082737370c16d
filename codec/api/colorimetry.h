// The colorimetry of an RGB picture, for conversion to other RGB and to digital cinema X'Y'Z'.
#pragma once

#include <array>

namespace j2k {

inline constexpr unsigned kCinemaDepth = 12;  // The bit depth of X'Y'Z' samples.

struct Colorimetry {
  struct Point {
    double x = 0, y = 0;

    bool operator==(const Point&) const = default;
  };
  static constexpr double kSrgbCurve = 0;

  // The defaults are BT.709 on a BT.1886 display.
  std::array<Point, 3> primaries = {{{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}}};
  Point white = {0.3127, 0.3290};
  double gamma = 2.4;  // The exponent of the EOTF, or kSrgbCurve.
  bool limited_range = false;

  bool operator==(const Colorimetry&) const = default;
};

}  // namespace j2k
