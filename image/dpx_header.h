// Parses the header of a DPX file (SMPTE ST 268).
#pragma once

#include <span>

#include "image/image_header.h"
#include "image/orientation.h"

namespace j2k {

// The generic header and the industry header.
inline constexpr size_t kDpxHeaderBytes = 2048;

// The values are those of the header's field.
enum class DpxPacking : u8 { packed, filled_method_a, filled_method_b };

struct DpxHeader {
  ImageHeader image;
  Orientation orientation;
  // False if `image.format` describes the file's own bytes. Otherwise no PictureFormat can, and it describes the
  // result of unpack_dpx_samples.
  bool needs_unpacking = false;
  bool is_big_endian = false;
  DpxPacking packing = DpxPacking::packed;
  u64 data_offset = 0, data_bytes = 0;  // This range lies within the file.
  // Bytes from one line to the next, or 0 if a line of filled 10-bit samples continues the last word of the previous.
  u64 line_pitch = 0;
};

// `bytes` is the start of a file of `file_size` bytes, up to kDpxHeaderBytes. Accepts any bytes, and throws Error.
DpxHeader parse_dpx_header(std::span<const u8> bytes, u64 file_size);

}  // namespace j2k
