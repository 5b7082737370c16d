// The header of a DDS file that holds one DXT texture without mipmaps.
#pragma once

#include "codec/api/dxt_settings.h"
#include "codec/runtime/int_math.h"

namespace j2k {

inline constexpr size_t kDdsHeaderBytes = 128;

// Writes kDdsHeaderBytes bytes to `destination`. `texture_bytes` is the size of the block data that follows the header.
void write_dds_header(u8* destination, DxtFormat format, u32 width, u32 height, u32 texture_bytes);

}  // namespace j2k
