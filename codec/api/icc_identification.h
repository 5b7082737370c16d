// Identifies the colour space that an ICC profile describes (ICC.1).
#pragma once

#include <cstdint>
#include <span>

#include "codec/api/picture_metadata.h"

namespace j2k {

// Returns the profile's colour model, or unknown. The primaries and the transfer function are set only if the whole
// profile is equivalent to a pair of codes; a gray profile has only the latter. Accepts any bytes.
PictureMetadata identify_icc_profile(std::span<const uint8_t> profile);

}  // namespace j2k
