// Writes the restricted ICC profile of a JP2 file (T.800 I.3.2): a three-component matrix profile of ICC version 2.
#pragma once

#include <cstdint>
#include <vector>

#include "codec/api/colorimetry.h"

namespace j2k {

// `rgb` must have the full range.
std::vector<uint8_t> write_icc_profile(const Colorimetry& rgb);

}  // namespace j2k
