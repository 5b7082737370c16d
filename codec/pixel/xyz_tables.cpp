#include "codec/pixel/xyz_tables.h"

#include <algorithm>
#include <cmath>

#include "codec/pixel/color_matrix.h"
#include "codec/runtime/error.h"

namespace j2k {
namespace {

struct TransferFunction {
  TransferFunction(double gamma, u32 depth, bool is_limited_range)
      : gamma(gamma),
        black(is_limited_range ? std::ldexp(16, depth - 8) : 0),
        code_range(is_limited_range ? std::ldexp(219, depth - 8) : std::exp2(depth) - 1) {}

  double to_linear(double code) const { return apply_eotf(gamma, std::clamp((code - black) / code_range, 0.0, 1.0)); }
  double to_code(double linear) const { return black + code_range * apply_inverse_eotf(gamma, linear); }

  double gamma, black, code_range;
};

}  // namespace

XyzTables::XyzTables(const Colorimetry& rgb, u32 depth, ConversionDirection direction) {
  if (rgb.gamma != Colorimetry::kSrgbCurve && (std::isnan(rgb.gamma) || rgb.gamma < 1 || rgb.gamma > 3)) {
    throw Error(ErrorCode::invalid_argument, "the gamma must be from 1 to 3, not ", rgb.gamma);
  }
  const bool is_to_xyz = direction == ConversionDirection::to_xyz;
  const ColorMatrix matrix =
      is_to_xyz ? compute_rgb_to_cinema_matrix(rgb) : invert_color_matrix(compute_rgb_to_cinema_matrix(rgb));
  for (size_t i = 0; i < 9; ++i) map_.matrix[i / 3][i % 3] = matrix[i / 3][i % 3];
  const TransferFunction cinema_function(kCinemaGamma, kCinemaDepth, false);
  const TransferFunction video_function(rgb.gamma, depth, rgb.limited_range);
  for (u32 code = 0; code < 1U << (is_to_xyz ? depth : kCinemaDepth); ++code) {
    eotf_table_.push_back((is_to_xyz ? video_function : cinema_function).to_linear(code));
  }
  const TransferFunction& output_function = is_to_xyz ? cinema_function : video_function;
  for (u32 segment = 0; segment < ColorMap::kSegmentCount; ++segment) {
    const auto get_segment_start = [](u32 index) -> double {
      return bits_to_float(ColorMap::kMinLinearBits + (index << ColorMap::kSegmentShift));
    };
    const double slope = (output_function.to_code(get_segment_start(segment + 1)) -
                          output_function.to_code(get_segment_start(segment))) /
                         (get_segment_start(segment + 1) - get_segment_start(segment));
    inverse_eotf_table_.push_back(segment == 0 ? 0 : static_cast<float>(slope));
    inverse_eotf_table_.push_back(static_cast<float>(
        (segment == 0 ? output_function.black
                      : output_function.to_code(get_segment_start(segment)) - slope * get_segment_start(segment)) +
        0.5));
  }
}

const ColorMap* XyzTables::add_to(TableUploader& tables) const {
  ColorMap map = map_;
  map.eotf_table = tables.add(eotf_table_);
  map.inverse_eotf_table = tables.add(inverse_eotf_table_);
  return tables.add_object(map);
}

}  // namespace j2k
