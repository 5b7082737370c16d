#include "image/color_labels.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "codec/api/icc_identification.h"

namespace j2k {

void apply_chromaticities(ColorLabels& labels, const Chromaticities& chromaticities) {
  constexpr double kTolerance = 0.003;  // The closest pair of known primaries differs by 0.01.
  for (const u16 code : {kPrimariesBt709, kPrimariesBt2020, kPrimariesDciP3, kPrimariesDisplayP3, kPrimariesAdobeRgb,
                         kPrimariesBt601, kPrimariesBt470, kPrimariesXyz}) {
    const Colorimetry known = to_colorimetry({.primaries = code});
    const auto& [red, green, blue] = known.primaries;
    const Chromaticities expected{red.x, red.y, green.x, green.y, blue.x, blue.y, known.white.x, known.white.y};
    if (std::ranges::equal(chromaticities, expected, [](double a, double b) { return std::abs(a - b) < kTolerance; })) {
      labels.metadata.primaries = code;
      return;
    }
  }
  labels.unidentified_color_space = "the chromaticities";
  for (size_t index = 0; index < chromaticities.size(); index += 2)
    labels.unidentified_color_space += concatenate(" (", chromaticities[index], ", ", chromaticities[index + 1], ")");
}

void apply_display_gamma(ColorLabels& labels, double gamma) {
  // Writers give BT.709 as the gamma of its display, 2.4, or as the inverse of its camera curve, 1.961.
  constexpr std::pair<double, u16> kKnownGammas[] = {
      {1, kTransferLinear},    {1.8, kTransferGamma18}, {1.961, kTransferBt709}, {2, kTransferGamma20},
      {2.2, kTransferGamma22}, {2.4, kTransferBt709},   {2.6, kTransferGamma26}, {2.8, kTransferGamma28}};
  constexpr double kRelativeTolerance = 0.012;  // Includes 1/0.45 for 2.2.
  const auto get_relative_error = [&](const std::pair<double, u16>& known) {
    return std::abs(gamma / known.first - 1);
  };
  const auto& closest = *std::ranges::min_element(kKnownGammas, {}, get_relative_error);
  if (get_relative_error(closest) < kRelativeTolerance) {
    labels.metadata.transfer = closest.second;
  } else {
    labels.unidentified_color_space = concatenate("a gamma of ", gamma);
  }
}

void apply_icc_profile(ColorLabels& labels, std::span<const u8> profile) {
  const PictureMetadata identified = identify_icc_profile(profile);
  labels.metadata.primaries = identified.primaries;
  labels.metadata.transfer = identified.transfer;
  if (identified.transfer == kUnspecifiedCode) labels.unidentified_color_space = "an ICC profile";
}

}  // namespace j2k
