// The settings of the DXT encoder.
#pragma once

#include <array>
#include <cstdint>

namespace j2k {

enum class DxtFormat : uint8_t { dxt1 = 1, dxt3 = 3, dxt5 = 5 };
enum class DxtEffort : uint8_t { best, fast };

struct DxtSettings {
  DxtFormat format = DxtFormat::dxt1;  // DXT1 is opaque, and ignores the picture's alpha.
  DxtEffort effort = DxtEffort::best;
  // The weights of the squared errors of R, G and B. Only their ratios matter.
  std::array<float, 3> color_weights = {1, 1, 1};
  bool alpha_weighted = false;  // In DXT3 and DXT5, weights each pixel's colour error by its alpha.

  bool stores_alpha() const { return format != DxtFormat::dxt1; }
};

}  // namespace j2k
