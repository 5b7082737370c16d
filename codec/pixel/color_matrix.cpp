#include "codec/pixel/color_matrix.h"

#include <cmath>

#include "codec/runtime/error.h"

namespace j2k {

ColorMatrix multiply_matrices(const ColorMatrix& left, const ColorMatrix& right) {
  ColorMatrix result{};
  for (size_t i = 0; i < 27; ++i) result[i / 9][i / 3 % 3] += left[i / 9][i % 3] * right[i % 3][i / 3 % 3];
  return result;
}

ColorVector apply_matrix(const ColorMatrix& matrix, const ColorVector& vector) {
  ColorVector result{};
  for (size_t i = 0; i < 9; ++i) result[i / 3] += matrix[i / 3][i % 3] * vector[i % 3];
  return result;
}

ColorMatrix invert_color_matrix(const ColorMatrix& matrix) {
  const auto get_cofactor = [&](size_t row, size_t column) {
    const auto get_entry = [&](size_t y, size_t x) { return matrix[(row + y) % 3][(column + x) % 3]; };
    return get_entry(1, 1) * get_entry(2, 2) - get_entry(1, 2) * get_entry(2, 1);
  };
  const double determinant =
      matrix[0][0] * get_cofactor(0, 0) + matrix[0][1] * get_cofactor(0, 1) + matrix[0][2] * get_cofactor(0, 2);
  if (!std::isnormal(determinant))
    throw Error(ErrorCode::invalid_argument,
                "the primaries and the white point define no colour space: the determinant of their matrix is ",
                determinant, ", expected a finite non-zero value");
  ColorMatrix result;
  for (size_t i = 0; i < 9; ++i) result[i / 3][i % 3] = get_cofactor(i % 3, i / 3) / determinant;
  return result;
}

ColorMatrix compute_rgb_to_xyz_matrix(const Colorimetry& rgb) {
  const auto to_xyz = [](Colorimetry::Point point) { return ColorVector{point.x, point.y, 1 - point.x - point.y}; };
  ColorMatrix matrix;
  for (size_t i = 0; i < 9; ++i) matrix[i / 3][i % 3] = to_xyz(rgb.primaries[i % 3])[i / 3];
  const ColorVector weights = apply_matrix(invert_color_matrix(matrix), to_xyz(rgb.white));
  for (size_t i = 0; i < 9; ++i) matrix[i / 3][i % 3] *= weights[i % 3] / rgb.white.y;
  invert_color_matrix(matrix);  // Throws if the white point makes the matrix singular.
  return matrix;
}

ColorMatrix compute_rgb_to_cinema_matrix(const Colorimetry& rgb) {
  ColorMatrix matrix = compute_rgb_to_xyz_matrix(rgb);
  for (size_t i = 0; i < 9; ++i) matrix[i / 3][i % 3] *= 48 / 52.37;
  return matrix;
}

double apply_inverse_eotf(double gamma, double linear) {
  if (gamma != Colorimetry::kSrgbCurve) return std::pow(linear, 1 / gamma);
  return linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

double apply_eotf(double gamma, double signal) {
  if (gamma != Colorimetry::kSrgbCurve) return std::pow(signal, gamma);
  return signal <= 0.04045 ? signal / 12.92 : std::pow((signal + 0.055) / 1.055, 2.4);
}

}  // namespace j2k
