#include "image/image_header.h"

#include "codec/api/size_limits.h"

namespace j2k {
namespace {

size_t get_contiguous_pitch(const PlaneSize& size) { return round_up(size.row_bytes, 4); }

}  // namespace

void check_image_size(i64 width, i64 height) {
  constexpr i64 kMaxImagePixels = i64{1} << 28;  // 2 GiB of 16-bit RGBA.
  if (width < 1 || height < 1) throw Error(ErrorCode::malformed, "an image of ", width, "x", height, " is empty");
  if (width > kMaxDimension || height > kMaxDimension || width * height > kMaxImagePixels) {
    throw Error(ErrorCode::over_limit, "an image of ", width, "x", height, " is too large: the limits are ",
                kMaxDimension, " per dimension and ", kMaxImagePixels, " pixels");
  }
}

PictureFormat make_interleaved_format(FrameSize size, u32 component_count, u32 samples_per_pixel, u32 depth) {
  PictureFormat format;
  format.width = size.width;
  format.height = size.height;
  format.color = component_count < 3 ? ColorModel::gray : ColorModel::rgb;
  const u8 word_bytes = depth > 8 ? 2 : 1;
  for (u32 index = 0; index < component_count; ++index) {
    format.components.push_back({.offset = static_cast<u8>(index * word_bytes),
                                 .sample_stride = static_cast<u8>(samples_per_pixel * word_bytes),
                                 .word_bytes = word_bytes,
                                 .depth = static_cast<u8>(depth)});
  }
  return format;
}

PictureFormat make_planar_format(FrameSize size, u32 component_count, u32 depth) {
  PictureFormat format = make_interleaved_format(size, component_count, 1, depth);
  for (u32 index = 0; index < component_count; ++index) {
    format.components[index].offset = 0;
    format.components[index].plane_index = format.color == ColorModel::rgb && index < 3 ? (index + 2) % 3 : index;
  }
  return format;
}

std::string describe_image_format(const PictureFormat& format) {
  return concatenate(format.width, "x", format.height, " ", +format.components[0].depth, "-bit ",
                     format.color == ColorModel::gray ? "gray" : "RGB", has_alpha(format) ? " with alpha" : "",
                     format.get_plane_sizes().size() > 1 ? ", planar" : "",
                     format.packing.big_endian ? ", big-endian" : "");
}

size_t get_contiguous_picture_bytes(const PictureFormat& format) {
  size_t total_bytes = 0;
  for (const PlaneSize& size : format.get_plane_sizes()) total_bytes += get_contiguous_pitch(size) * size.row_count;
  return total_bytes;
}

Picture make_contiguous_picture(const PictureFormat& format, u8* memory) {
  Picture picture;
  for (const PlaneSize& size : format.get_plane_sizes()) {
    const size_t pitch = get_contiguous_pitch(size);
    picture.planes.push_back({memory, static_cast<ptrdiff_t>(pitch), pitch * size.row_count});
    memory += pitch * size.row_count;
  }
  return picture;
}

}  // namespace j2k
