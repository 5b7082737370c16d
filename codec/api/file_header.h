// Writes the boxes that make a codestream a JP2 or JPH file (T.800 annex I, T.814 annex D).
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "codec/api/conversion.h"

namespace j2k {

// The size of LBox and TBox. LBox includes these bytes (T.800 I.4).
inline constexpr size_t kBoxHeaderBytes = 8;

// Returns the boxes that precede jp2c: those of a JPH file if `is_ht`, otherwise of a JP2 file. The format's colour
// model must be known. A single component after the colour components is opacity. The first colr box of a colour
// picture gives the colour fields of the metadata; for RGB, unspecified ones are those of sRGB.
std::vector<uint8_t> write_file_header(const PictureDescription& picture, bool is_ht);

// Returns the LBox and TBox of jp2c.
std::vector<uint8_t> write_codestream_box_header(size_t codestream_bytes);

}  // namespace j2k
