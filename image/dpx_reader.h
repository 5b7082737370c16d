// Unpacks the DPX sample layouts that a PictureFormat cannot describe.
#pragma once

#include <span>

#include "image/dpx_header.h"

namespace j2k {

// Requires `header.needs_unpacking`. `data` has `header.data_bytes` bytes.
void unpack_dpx_samples(const DpxHeader& header, std::span<const u8> data, const Plane& target);

}  // namespace j2k
