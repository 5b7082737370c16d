// Translates the colour descriptions that several file formats share.
#pragma once

#include <array>
#include <span>

#include "image/image_header.h"

namespace j2k {

// An H.273 code that only image files need by name.
inline constexpr u16 kTransferLogarithmic = 9;

// x and y of red, green, blue and white.
using Chromaticities = std::array<double, 8>;

// Each sets fields of `labels.metadata`, or else `labels.unidentified_color_space`.
void apply_chromaticities(ColorLabels& labels, const Chromaticities& chromaticities);
void apply_display_gamma(ColorLabels& labels, double gamma);
void apply_icc_profile(ColorLabels& labels, std::span<const u8> profile);

}  // namespace j2k
