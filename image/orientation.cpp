#include "image/orientation.h"

#include <cstring>

#include "image/image_header.h"

namespace j2k {

void copy_upright(const Picture& stored, Orientation orientation, const PictureFormat& format, const Picture& upright) {
  const std::vector<PlaneSize> sizes = format.get_plane_sizes();
  for (size_t plane_index = 0; plane_index < sizes.size(); ++plane_index) {
    const Plane& source = stored.planes[plane_index];
    const size_t pixel_bytes = sizes[plane_index].row_bytes / format.width;
    const size_t stride_x = orientation.is_transposed ? source.pitch : pixel_bytes;
    const size_t stride_y = orientation.is_transposed ? pixel_bytes : source.pitch;
    for (size_t y = 0; y < format.height; ++y) {
      const u8* source_row = source.data + (orientation.is_mirrored_y ? format.height - 1 - y : y) * stride_y;
      u8* target_row = get_row(upright.planes[plane_index], y);
      if (!orientation.is_transposed && !orientation.is_mirrored_x) {
        std::memcpy(target_row, source_row, sizes[plane_index].row_bytes);
        continue;
      }
      for (size_t x = 0; x < format.width; ++x) {
        const size_t source_x = orientation.is_mirrored_x ? format.width - 1 - x : x;
        std::memcpy(target_row + x * pixel_bytes, source_row + source_x * stride_x, pixel_bytes);
      }
    }
  }
}

}  // namespace j2k
