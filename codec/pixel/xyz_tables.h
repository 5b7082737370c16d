// The tables for conversion between RGB and the X'Y'Z' of digital cinema (SMPTE ST 428-1).
#pragma once

#include <vector>

#include "codec/api/colorimetry.h"
#include "codec/pixel/color_map.h"
#include "codec/runtime/table_uploader.h"

namespace j2k {

// Full-scale RGB white maps to 48 cd/m2 and keeps its chromaticity: there is no chromatic adaptation.
class XyzTables {
 public:
  enum class ConversionDirection : u8 { to_xyz, to_rgb };

  // `depth` is the bit depth of the RGB samples. Throws Error if the colorimetry is invalid.
  XyzTables(const Colorimetry& rgb, u32 depth, ConversionDirection direction);

  const ColorMap* add_to(TableUploader& tables) const;

 private:
  std::vector<double> eotf_table_;
  std::vector<float> inverse_eotf_table_;
  ColorMap map_{};
};

}  // namespace j2k
