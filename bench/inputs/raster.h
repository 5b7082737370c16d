// One channel of a picture in floating point, and its resampling.
#pragma once

#include <vector>

namespace j2k::bench {

struct Raster {
  int width = 0, height = 0;
  std::vector<float> values;
};

// Returns a centred crop of `source`, resampled to `width` x `height` with a Lanczos filter. The crop has the output's
// aspect ratio, and `crop_fraction` times the dimensions of the largest such crop.
Raster resample_raster(const Raster& source, int width, int height, double crop_fraction);

}  // namespace j2k::bench
