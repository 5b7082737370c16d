// Decodes a DDS file with a DXT texture, sharing no code with the encoder. This reader is itself checked against FFmpeg
// and Pillow in tests/integration/transport/dxt_reference_test.cpp.
#pragma once

#include <string>

#include "tests/support/image.h"

namespace j2k::test {

struct Texture {
  std::string fourcc;  // Such as DXT1.
  Image rgba;
};

// Throws Error if `file` is not such a DDS file, or has a colour block that old hardware would decode differently.
Texture read_dds(std::span<const u8> file);

}  // namespace j2k::test
