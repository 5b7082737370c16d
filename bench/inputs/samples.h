// The samples of a frame, independent of pixel format.
#pragma once

#include <cstdint>
#include <vector>

#include "codec/api/picture.h"

namespace j2k::bench {

using Samples = std::vector<uint16_t>;  // Components are consecutive, in codestream order, with no padding.

// `picture` must be in host memory. Packed words are little-endian, and must be zero before pack_samples().
void pack_samples(const Samples& samples, const PictureFormat& format, const Picture& picture);
Samples unpack_samples(const PictureFormat& format, const Picture& picture);

struct Difference {
  int peak_error = 0;
  double psnr = 0;  // Infinite if the frames are identical.
};

// Throws Error if `actual` and `expected` differ in size.
Difference compare_samples(const Samples& actual, const Samples& expected, int depth);

}  // namespace j2k::bench
