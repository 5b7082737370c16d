#include "codec/pixel/convert/color_transform.h"

#include <cmath>
#include <map>

namespace j2k {
namespace {

PictureMetadata fill_color_defaults(PictureMetadata metadata, const PictureMetadata& defaults) {
  if (metadata.model == ColorModel::unknown || metadata.model > ColorModel::xyz) {
    throw Error(ErrorCode::unsupported,
                "a conversion requires the colour model gray, RGB, YCbCr or X'Y'Z', but it is unknown or another");
  }
  const bool is_ycbcr = metadata.model == ColorModel::yuv;
  const bool has_default_model = metadata.model == defaults.model;
  if (metadata.primaries == kUnspecifiedCode) metadata.primaries = defaults.primaries;
  if (metadata.transfer == kUnspecifiedCode) metadata.transfer = defaults.transfer;
  if (metadata.matrix == kUnspecifiedCode)
    metadata.matrix = is_ycbcr && has_default_model ? defaults.matrix : kMatrixBt709;
  if (metadata.range == ColorRange::unspecified)
    metadata.range = has_default_model ? defaults.range : is_ycbcr ? ColorRange::limited : ColorRange::full;
  if (metadata.chroma_site == ChromaSite::unspecified)
    metadata.chroma_site = has_default_model ? defaults.chroma_site : ChromaSite::left;
  return metadata;
}

// Returns the matrix from R'G'B' to YCbCr.
ColorMatrix make_ycbcr_matrix(u16 code) {
  // H.273 table 4: the weights of red and blue in luma.
  static const std::map<u16, std::array<double, 2>> kLumaWeights = {
      {kMatrixBt709, {0.2126, 0.0722}}, {4, {0.30, 0.11}},   {5, {0.299, 0.114}},
      {kMatrixBt601, {0.299, 0.114}},   {7, {0.212, 0.087}}, {kMatrixBt2020, {0.2627, 0.0593}}};
  const auto entry = kLumaWeights.find(code);
  if (entry == kLumaWeights.end())
    throw Error(ErrorCode::invalid_argument, "colour conversion does not support the H.273 matrix code ", code);
  const auto [red, blue] = entry->second;
  const double green = 1 - red - blue;
  return {{{red, green, blue},
           {-red / (2 - 2 * blue), -green / (2 - 2 * blue), 0.5},
           {0.5, -green / (2 - 2 * red), -blue / (2 - 2 * red)}}};
}

// Returns the matrix from R'G'B' to the components. Gray has the luma of `other` if that is YCbCr.
ColorMatrix make_component_matrix(const PictureMetadata& metadata, const PictureMetadata& other) {
  if (metadata.model == ColorModel::yuv) return make_ycbcr_matrix(metadata.matrix);
  if (metadata.model != ColorModel::gray) return kIdentityMatrix;
  return make_ycbcr_matrix(other.model == ColorModel::yuv ? other.matrix : kMatrixBt709);
}

std::optional<ColorTransform::LinearStage> make_linear_stage(const ColorEndpoints& endpoints) {
  const auto& [source, target, source_colorimetry] = endpoints;
  // YCbCr can carry X'Y'Z' in place of R'G'B'.
  const bool is_from_xyz = source.model == ColorModel::xyz || source.transfer == kTransferSt428;
  const bool is_to_xyz = target.model == ColorModel::xyz || (is_from_xyz && target.transfer == kTransferSt428);
  if (is_from_xyz == is_to_xyz &&
      (is_to_xyz || (source.primaries == target.primaries && source.transfer == target.transfer)))
    return std::nullopt;
  constexpr Colorimetry kCinema{.gamma = kCinemaGamma};
  const Colorimetry from = is_from_xyz ? kCinema : source_colorimetry ? *source_colorimetry : to_colorimetry(source);
  const Colorimetry to = is_to_xyz ? kCinema : to_colorimetry(target);
  const bool has_same_primaries =
      !is_from_xyz && !is_to_xyz && from.primaries == to.primaries && from.white == to.white;
  if (has_same_primaries && from.gamma == to.gamma) return std::nullopt;
  const ColorMatrix to_xyz = is_from_xyz ? kIdentityMatrix : compute_rgb_to_cinema_matrix(from);
  const ColorMatrix from_xyz = is_to_xyz ? kIdentityMatrix : invert_color_matrix(compute_rgb_to_cinema_matrix(to));
  return ColorTransform::LinearStage{from.gamma, to.gamma,
                                     has_same_primaries ? kIdentityMatrix : multiply_matrices(from_xyz, to_xyz)};
}

}  // namespace

ColorEndpoints::ColorEndpoints(const PictureMetadata& source_metadata, const PictureMetadata& target_metadata) {
  constexpr PictureMetadata kBt709{.primaries = kPrimariesBt709, .transfer = kTransferBt709};
  source = fill_color_defaults(source_metadata, kBt709);
  target = fill_color_defaults(target_metadata, source.model == ColorModel::xyz ? kBt709 : source);
}

PictureMetadata get_metadata_with_model(const PictureDescription& description) {
  PictureMetadata metadata = description.metadata;
  if (metadata.model == ColorModel::unknown) metadata.model = description.format.color;
  return metadata;
}

ColorTransform::ColorTransform(const ColorEndpoints& endpoints) : linear_stage(make_linear_stage(endpoints)) {
  const PictureMetadata &source = endpoints.source, &target = endpoints.target;
  const auto has_luma = [](ColorModel model) { return model == ColorModel::yuv || model == ColorModel::gray; };
  // Luma and chroma stay as they are without a matrix, which may be one that is not supported.
  if (!linear_stage && has_luma(source.model) && has_luma(target.model) &&
      (source.model != target.model || source.matrix == target.matrix)) {
    input_matrix = kIdentityMatrix;
  } else {
    input_matrix = invert_color_matrix(make_component_matrix(source, target));
    const ColorMatrix output_matrix = make_component_matrix(target, source);
    if (linear_stage) {
      linear_stage->output_matrix = output_matrix;
    } else {
      input_matrix = multiply_matrices(output_matrix, input_matrix);
    }
  }
  if (source.model != ColorModel::gray) return;
  for (ColorVector& row : input_matrix) row[1] = row[2] = 0;
}

std::optional<std::array<u32, 3>> ColorTransform::find_component_sources() const {
  constexpr double kTolerance = 1e-9;
  if (linear_stage) return std::nullopt;
  std::array<u32, 3> sources = {3, 3, 3};
  for (u32 row = 0; row < 3; ++row) {
    for (u32 column = 0; column < 3; ++column) {
      const double weight = input_matrix[row][column];
      if (std::abs(weight) < kTolerance) continue;
      if (std::abs(weight - 1) >= kTolerance || sources[row] != 3) return std::nullopt;
      sources[row] = column;
    }
  }
  return sources;
}

std::optional<Error> check_color_conversion(const PictureMetadata& source, const PictureMetadata& target) try {
  const ColorTransform transform({source, target});
  return std::nullopt;
} catch (const Error& error) {
  return error;
}

}  // namespace j2k
