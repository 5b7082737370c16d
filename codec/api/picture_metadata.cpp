#include "codec/api/picture_metadata.h"

#include <map>

#include "codec/runtime/error.h"

namespace j2k {
namespace {

template <class T>
void fill_if_unspecified(T& field, const T& value, const T& unspecified = {}) {
  if (field == unspecified) field = value;
}

// The coding rules out some models. The colour transform can be applied to any three components, so it yields to a
// label in the frame's own bytes, but not to that of a container, which is often written without a look at the frame.
ColorModel resolve_model(const ImageLabels& image, const ExternalLabels& external) {
  if (image.coded_model == ColorModel::gray) return ColorModel::gray;
  const auto is_possible = [&](ColorModel model) {
    if (model == ColorModel::unknown || model == ColorModel::gray) return false;
    return image.coded_model != ColorModel::yuv || (model != ColorModel::rgb && model != ColorModel::xyz);
  };
  const bool has_mct = image.coded_model == ColorModel::rgb;
  const ColorModel requested = external.overrides.model;
  if (is_possible(requested) && (!has_mct || requested != ColorModel::yuv)) return requested;
  if (is_possible(image.segment.model)) return image.segment.model;
  // Containers label cinema frames as sRGB or sYCC, since they have no name for X'Y'Z'.
  if (is_possible(image.profile.model) && image.profile.model == ColorModel::xyz) return ColorModel::xyz;
  for (const ColorModel model : {image.boxes.model, image.coded_model, external.container.model}) {
    if (is_possible(model)) return model;
  }
  return ColorModel::unknown;
}

bool is_matrix_valid(uint16_t matrix, ColorModel model) {
  if (matrix == kUnspecifiedCode || model == ColorModel::unknown) return true;
  return (matrix != kMatrixIdentity) == (model == ColorModel::yuv || model == ColorModel::gray);
}

void merge_color(PictureMetadata& result, const PictureMetadata& source) {
  fill_if_unspecified(result.primaries, source.primaries, kUnspecifiedCode);
  fill_if_unspecified(result.transfer, source.transfer, kUnspecifiedCode);
  if (is_matrix_valid(source.matrix, result.model)) fill_if_unspecified(result.matrix, source.matrix, kUnspecifiedCode);
  fill_if_unspecified(result.range, source.range);
}

template <class T>
const T& find_code(const std::map<uint16_t, T>& table, uint16_t code, const char* field_name, const char* hint = "") {
  const auto entry = table.find(code);
  if (entry == table.end()) {
    throw Error(ErrorCode::invalid_argument, "colour conversion does not support the H.273 ", field_name, " code ",
                code, hint);
  }
  return entry->second;
}

}  // namespace

PictureMetadata apply_xyz_colors(PictureMetadata metadata) {
  metadata.model = kXyzMetadata.model;
  metadata.primaries = kXyzMetadata.primaries;
  metadata.transfer = kXyzMetadata.transfer;
  metadata.matrix = kXyzMetadata.matrix;
  metadata.range = kXyzMetadata.range;
  return metadata;
}

Colorimetry to_colorimetry(const PictureMetadata& metadata, Colorimetry defaults) {
  using Point = Colorimetry::Point;
  constexpr Point kD65 = Colorimetry{}.white, kIlluminantC{0.310, 0.316};
  constexpr double kBt1886Gamma = Colorimetry{}.gamma;  // The display of every camera OETF.
  // H.273 tables 2 and 3. The points are red, green, blue and white.
  static const std::map<uint16_t, std::array<Point, 4>> kChromaticities = {
      {kPrimariesBt709, {{{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}, kD65}}},
      {4, {{{0.67, 0.33}, {0.21, 0.71}, {0.14, 0.08}, kIlluminantC}}},
      {kPrimariesBt470, {{{0.64, 0.33}, {0.29, 0.60}, {0.15, 0.06}, kD65}}},
      {kPrimariesBt601, {{{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, kD65}}},
      {7, {{{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, kD65}}},
      {8, {{{0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}, kIlluminantC}}},
      {kPrimariesBt2020, {{{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, kD65}}},
      {kPrimariesXyz, {{{1, 0}, {0, 1}, {0, 0}, {1.0 / 3, 1.0 / 3}}}},
      {kPrimariesDciP3, {{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.314, 0.351}}}},
      {kPrimariesDisplayP3, {{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, kD65}}},
      {22, {{{0.630, 0.340}, {0.295, 0.605}, {0.155, 0.077}, kD65}}},
      {kPrimariesAdobeRgb, {{{0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}, kD65}}}};
  static const std::map<uint16_t, double> kGammas = {{kTransferBt709, kBt1886Gamma},
                                                     {kTransferBt601, kBt1886Gamma},
                                                     {7, kBt1886Gamma},
                                                     {kTransferBt2020, kBt1886Gamma},
                                                     {kTransferBt2020At12Bits, kBt1886Gamma},
                                                     {kTransferSrgb, Colorimetry::kSrgbCurve},
                                                     {kTransferLinear, 1},
                                                     {kTransferGamma18, 1.8},
                                                     {kTransferGamma20, 2},
                                                     {kTransferGamma22, 2.2},
                                                     {kTransferAdobeRgb, 563.0 / 256},
                                                     {kTransferGamma26, 2.6},
                                                     {kTransferGamma28, 2.8}};
  Colorimetry result = defaults;
  if (metadata.primaries != kUnspecifiedCode) {
    const auto& [red, green, blue, white] = find_code(kChromaticities, metadata.primaries, "primaries");
    result.primaries = {red, green, blue};
    result.white = white;
  }
  if (metadata.transfer != kUnspecifiedCode) {
    result.gamma = find_code(kGammas, metadata.transfer, "transfer",
                             "; it supports standard dynamic range, not PQ, HLG or a logarithmic curve");
  }
  if (metadata.range != ColorRange::unspecified) result.limited_range = metadata.range == ColorRange::limited;
  return result;
}

PictureMetadata resolve_metadata(const ImageLabels& image, const ExternalLabels& external) {
  PictureMetadata result{resolve_model(image, external)};
  if (result.model == ColorModel::xyz) result = kXyzMetadata;
  merge_color(result, external.overrides);
  const PictureMetadata no_labels;
  for (const PictureMetadata* source : {&external.overrides, &image.segment, &external.container,
                                        external.is_still_file ? &image.boxes : &no_labels, &image.profile}) {
    const bool has_other_model = source->model != ColorModel::unknown && source->model != result.model;
    if (!has_other_model && is_matrix_valid(source->matrix, result.model)) merge_color(result, *source);
    fill_if_unspecified(result.chroma_site, source->chroma_site);
    fill_if_unspecified(result.scan, source->scan);
    fill_if_unspecified(result.unit, source->unit);
    fill_if_unspecified(result.mastering_display, source->mastering_display);
    fill_if_unspecified(result.content_light_level, source->content_light_level);
  }
  return result;
}

}  // namespace j2k
