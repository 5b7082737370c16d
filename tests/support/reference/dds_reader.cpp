#include "tests/support/reference/dds_reader.h"

#include <array>

#include "codec/runtime/error.h"

namespace j2k::test {
namespace {

using Pixel = std::array<i32, 4>;

u64 read_little_endian(std::span<const u8> bytes, size_t offset, size_t byte_count) {
  u64 value = 0;
  while (byte_count-- > 0) value = value << 8 | bytes[offset + byte_count];
  return value;
}

void require_valid(bool is_valid, const char* field_name) {
  if (!is_valid) throw Error(ErrorCode::malformed, "the DDS file has an invalid ", field_name);
}

Pixel expand_rgb565(i32 code) {
  const i32 red = code >> 11, green = code >> 5 & 63, blue = code & 31;
  return {red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2, 255};
}

Pixel decode_color(std::span<const u8> block, u32 pixel_index, bool is_dxt1) {
  const auto endpoint0 = static_cast<i32>(read_little_endian(block, 0, 2)),
             endpoint1 = static_cast<i32>(read_little_endian(block, 2, 2));
  const i32 index = block[4 + pixel_index / 4] >> 2 * (pixel_index % 4) & 3;
  require_valid(is_dxt1 || endpoint0 > endpoint1 || index == 0, "colour endpoint order");
  if (endpoint0 <= endpoint1 && index == 3) return {};
  const i32 divisor = endpoint0 > endpoint1 ? 3 : 2;
  const i32 endpoint1_weight = index == 1 ? divisor : std::max(index - 1, 0);
  Pixel pixel = expand_rgb565(endpoint0);
  for (u32 c = 0; c < 3; ++c)
    pixel[c] = (pixel[c] * (divisor - endpoint1_weight) + expand_rgb565(endpoint1)[c] * endpoint1_weight) / divisor;
  return pixel;
}

i32 decode_interpolated_alpha(std::span<const u8> block, u32 pixel_index) {
  const auto index = static_cast<i32>(read_little_endian(block, 2, 6) >> 3 * pixel_index & 7);
  if (index < 2) return block[index];
  const i32 divisor = block[0] > block[1] ? 7 : 5;
  if (index > divisor) return index == 6 ? 0 : 255;
  return (block[0] * (divisor + 1 - index) + block[1] * (index - 1)) / divisor;
}

}  // namespace

Texture read_dds(std::span<const u8> file) {
  constexpr size_t kHeaderBytes = 128;
  require_valid(
      file.size() > kHeaderBytes && std::string(&file[0], &file[4]) == "DDS " && read_little_endian(file, 4, 4) == 124,
      "header");
  const std::string fourcc(&file[84], &file[88]);
  require_valid(fourcc == "DXT1" || fourcc == "DXT3" || fourcc == "DXT5", "FourCC");
  const u32 height = read_little_endian(file, 12, 4), width = read_little_endian(file, 16, 4);
  const bool is_dxt1 = fourcc == "DXT1", is_dxt3 = fourcc == "DXT3";
  const size_t block_bytes = is_dxt1 ? 8 : 16, block_count_x = ceil_div(width, 4);
  const size_t payload_bytes = block_count_x * ceil_div(height, 4) * block_bytes;
  require_valid(file.size() == kHeaderBytes + payload_bytes && read_little_endian(file, 20, 4) == payload_bytes,
                "size");

  Texture texture{fourcc, Image(4, {width, height, 8, std::vector<i32>(size_t{width} * height)})};
  for (size_t y = 0; y < height; ++y) {
    for (size_t x = 0; x < width; ++x) {
      const auto block = file.subspan(kHeaderBytes + (y / 4 * block_count_x + x / 4) * block_bytes, block_bytes);
      const u32 pixel_index = y % 4 * 4 + x % 4;
      Pixel pixel = decode_color(block.last(8), pixel_index, is_dxt1);
      if (!is_dxt1)
        pixel[3] = is_dxt3 ? (block[pixel_index / 2] >> 4 * (pixel_index % 2) & 15) * 17
                           : decode_interpolated_alpha(block, pixel_index);
      for (u32 c = 0; c < 4; ++c) texture.rgba[c].samples[y * width + x] = pixel[c];
    }
  }
  return texture;
}

}  // namespace j2k::test
