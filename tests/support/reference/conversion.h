// A picture conversion in double precision, sample by sample, from the formulas of H.273 and SMPTE ST 428-1.
#pragma once

#include <array>

#include "codec/api/conversion.h"
#include "tests/support/image.h"

namespace j2k::test {

using Vector3 = std::array<double, 3>;

// Converts between signals from 0 to 1 and CIE XYZ, where 1 is 52.37 cd/m2 and RGB white has 48.
class ReferenceColorSpace {
 public:
  ReferenceColorSpace() = default;  // X'Y'Z'
  explicit ReferenceColorSpace(const Colorimetry& rgb);

  Vector3 to_light(const Vector3& signal) const;
  Vector3 to_signal(const Vector3& light) const;

 private:
  double gamma_ = 2.6;
  std::array<Vector3, 3> primaries_ = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
};

// Both descriptions must specify all their colour metadata. The result is rounded once, to the nearest sample.
Image convert_by_reference(const Image& image, const PictureDescription& source, const PictureDescription& target,
                           const Region& area);

}  // namespace j2k::test
