// The benchmark's source pictures, and their conversion to raw frames.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "bench/inputs/raster.h"
#include "bench/inputs/samples.h"
#include "bench/inputs/workloads.h"

namespace j2k::bench {

using RgbPicture = std::array<Raster, 3>;  // Values are in [0, 1].

class SourcePictures {
 public:
  // Loads every JPEG file in `directory`, sorted by name. If `directory` is an empty string, generates fractal noise
  // pictures, from smooth to detailed, whose spectra decay like those of photographs.
  explicit SourcePictures(const std::string& directory);

  size_t size() const { return originals_.size(); }

  // Returns one frame for each of up to `picture_count` pictures, evenly spaced from the first to the last. The scale
  // is never 1:1, so that resampling fills the low-order bits.
  std::vector<Samples> make_frames(Content content, const PictureFormat& format, size_t picture_count);

 private:
  std::vector<RgbPicture> originals_;
  std::map<std::array<size_t, 3>, RgbPicture> resampled_;  // The key is {picture index, width, height}.
};

}  // namespace j2k::bench
