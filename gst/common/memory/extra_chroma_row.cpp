#include "gst/common/memory/extra_chroma_row.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <format>
#include <iterator>
#include <optional>
#include <string_view>

#include "codec/api/comment_segment.h"
#include "codec/api/conversion.h"
#include "codec/api/image_info.h"
#include "codec/api/runtime.h"
#include "gst/common/memory/fields.h"

namespace j2k {
namespace {

constexpr std::array<size_t, 2> kChromaComponents = {1, 2};
constexpr size_t kDepthTextBytes = 3;  // Two decimal digits and a space.

uint32_t get_chroma_width(const PictureFormat& format) { return ceil_div(format.width, format.components[1].sub_x); }
uint32_t get_chroma_height(const PictureFormat& format) { return ceil_div(format.height, format.components[1].sub_y); }
size_t get_hex_digit_count(unsigned depth) { return ceil_div(depth, 4U); }

std::string make_chroma_prefix(const PictureFormat& format) {
  return std::format("cudaj2k-chroma:1 {}x{} ", format.width, format.height);
}

size_t get_chroma_text_size(const PictureFormat& format, unsigned depth) {
  return kDepthTextBytes + kChromaComponents.size() * get_chroma_width(format) * get_hex_digit_count(depth);
}

bool is_extra_row_allocated(const Picture& picture, const PictureFormat& format) {
  if (picture.memory != Memory::host) return false;
  const Picture limited = limit_plane_sizes(picture);
  return std::ranges::all_of(kChromaComponents, [&](size_t component_index) {
    const size_t plane_index = format.components[component_index].plane_index;
    const Plane& plane = limited.planes[plane_index];
    const auto [row_bytes, row_count] = format.get_plane_sizes()[plane_index];
    return plane.pitch > 0 && row_count * plane.pitch + row_bytes <= plane.size;
  });
}

// Calls `visit(address, pitch)` for each sample of the extra row, in the order of the segment.
template <class Visit>
void for_each_extra_sample(const Picture& picture, const PictureFormat& format, Visit visit) {
  for (const size_t component_index : kChromaComponents) {
    const ComponentFormat& component = format.components[component_index];
    const Plane& plane = picture.planes[component.plane_index];
    uint8_t* row = plane.data + get_chroma_height(format) * plane.pitch + component.offset;
    for (size_t x = 0; x < get_chroma_width(format); ++x) visit(row + x * component.sample_stride, plane.pitch);
  }
}

// Converts in either direction between the byte order of `format` and little-endian.
uint16_t convert_byte_order(uint16_t word, const PictureFormat& format) {
  return format.packing.big_endian ? std::byteswap(word) : word;
}

// Returns 0 if `digits` is damaged.
unsigned parse_digits(std::string_view digits, int base) {
  unsigned value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return value;
}

}  // namespace

// The row is that of the bottom field's last line, which is the frame's last odd line.
bool has_extra_chroma_row(const PictureFormat& format) {
  if (format.color != ColorModel::yuv || format.components[1].sub_y == 1) return false;
  return 2 * ceil_div(format.height / 2, format.components[1].sub_y) > get_chroma_height(format);
}

size_t get_chroma_segment_size(const PictureFormat& format) {
  const size_t size = make_chroma_prefix(format).size() + get_chroma_text_size(format, format.components[1].depth);
  if (size > kMaxCommentTextBytes) {
    throw Error(ErrorCode::unsupported, "the last chroma row of an interlaced frame of ", format.width, "x",
                format.height, " does not fit in a COM segment; use field-coding=separate");
  }
  return kCommentHeaderBytes + size;
}

std::string format_extra_chroma_row(const Picture& picture, const PictureFormat& format) {
  if (!is_extra_row_allocated(picture, format)) return {};
  const ComponentFormat& chroma = format.components[1];
  std::string text = make_chroma_prefix(format) + std::format("{:02} ", unsigned{chroma.depth});
  for_each_extra_sample(picture, format, [&](const uint8_t* address, ptrdiff_t) {
    uint16_t word = 0;
    std::memcpy(&word, address, chroma.word_bytes);
    const unsigned sample =
        std::min<unsigned>(convert_byte_order(word, format) >> chroma.shift, (1U << chroma.depth) - 1);
    std::format_to(std::back_inserter(text), "{:0{}x}", sample, get_hex_digit_count(chroma.depth));
  });
  return text;
}

void restore_extra_chroma_row(const Picture& picture, const PictureFormat& format,
                              std::span<const uint8_t> codestream) {
  constexpr unsigned kWordDepth = 16;
  if (!has_extra_chroma_row(format) || !is_extra_row_allocated(picture, format)) return;
  const ComponentFormat& chroma = format.components[1];
  std::string_view text = find_comment(codestream, make_chroma_prefix(format)).value_or("");
  const unsigned depth = parse_digits(text.substr(0, kDepthTextBytes), 10);
  if (depth == 0 || depth > kWordDepth || text.size() != get_chroma_text_size(format, depth)) {
    const ptrdiff_t row_distance = std::min(get_chroma_height(format), 2U);
    for_each_extra_sample(picture, format, [&](uint8_t* address, ptrdiff_t pitch) {
      std::memcpy(address, address - row_distance * pitch, chroma.word_bytes);
    });
    return;
  }
  text.remove_prefix(kDepthTextBytes);
  const ColorRange range =
      depth < chroma.depth ? read_image_info(codestream).labels.segment.range : ColorRange::unspecified;
  for_each_extra_sample(picture, format, [&](uint8_t* address, ptrdiff_t) {
    const auto sample = static_cast<uint16_t>(parse_digits(text.substr(0, get_hex_digit_count(depth)), 16));
    text.remove_prefix(get_hex_digit_count(depth));
    const uint16_t word = convert_byte_order(
        static_cast<uint16_t>(scale_chroma_sample(sample, depth, chroma.depth, range) << chroma.shift), format);
    std::memcpy(address, &word, chroma.word_bytes);
  });
}

}  // namespace j2k
