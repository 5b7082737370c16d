// The ICC profiles (ICC.1) of JP2 files.
#pragma once

#include <span>

#include "codec/api/icc_identification.h"
#include "codec/runtime/int_math.h"

namespace j2k {

// Returns a profile for ROMM-RGB (ISO 22028-2), which has no H.273 codes. The bytes are static.
std::span<const u8> get_romm_profile();

}  // namespace j2k
