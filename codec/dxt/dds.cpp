#include "codec/dxt/dds.h"

#include <bit>
#include <cstring>

namespace j2k {
namespace {

// The magic number, and Direct3D's DDS_HEADER.
struct DdsHeader {
  char magic[4] = {'D', 'D', 'S', ' '};
  u32 size = 124;
  u32 flags = 0x81007;  // DDSD_CAPS | DDSD_HEIGHT | DDSD_WIDTH | DDSD_PIXELFORMAT | DDSD_LINEARSIZE.
  u32 height = 0, width = 0, linear_size = 0;
  u32 depth = 0, mipmap_count = 0, reserved[11] = {};
  u32 format_size = 32;
  u32 format_flags = 4;  // DDPF_FOURCC.
  char fourcc[4] = {'D', 'X', 'T', '0'};
  u32 bits_and_masks[5] = {};
  u32 caps[5] = {0x1000};  // DDSCAPS_TEXTURE.
};
static_assert(sizeof(DdsHeader) == kDdsHeaderBytes && std::endian::native == std::endian::little);

}  // namespace

void write_dds_header(u8* destination, DxtFormat format, u32 width, u32 height, u32 texture_bytes) {
  DdsHeader header{.height = height, .width = width, .linear_size = texture_bytes};
  header.fourcc[3] = static_cast<char>('0' + static_cast<int>(format));
  std::memcpy(destination, &header, sizeof header);
}

}  // namespace j2k
