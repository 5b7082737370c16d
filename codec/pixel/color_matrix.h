// The arithmetic between RGB and CIE XYZ: 3x3 matrices and transfer functions.
#pragma once

#include <array>

#include "codec/api/colorimetry.h"

namespace j2k {

using ColorVector = std::array<double, 3>;
using ColorMatrix = std::array<ColorVector, 3>;  // Indexed by row.

inline constexpr ColorMatrix kIdentityMatrix = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
inline constexpr double kCinemaGamma = 2.6;

ColorMatrix multiply_matrices(const ColorMatrix& left, const ColorMatrix& right);
ColorVector apply_matrix(const ColorMatrix& matrix, const ColorVector& vector);

// Throws Error if `matrix` is singular.
ColorMatrix invert_color_matrix(const ColorMatrix& matrix);

// SMPTE RP 177, where white has Y = 1. Throws Error if the primaries and the white point span no colour space.
ColorMatrix compute_rgb_to_xyz_matrix(const Colorimetry& rgb);

// The same with the normalisation of SMPTE ST 428-1, where white has 48 cd/m2 and 1 is 52.37 cd/m2.
ColorMatrix compute_rgb_to_cinema_matrix(const Colorimetry& rgb);

// `gamma` is that of Colorimetry. The arguments and the results are from 0 to 1.
double apply_eotf(double gamma, double signal);
double apply_inverse_eotf(double gamma, double linear);

}  // namespace j2k
