#include "codec/api/comment_segment.h"

#include <array>

#include "codec/syntax/markers.h"

namespace j2k {
namespace {

constexpr size_t kCommentMarkerBytes = 2;

size_t read_big_endian_word(std::span<const uint8_t> bytes, size_t offset) {
  return size_t{bytes[offset]} << 8 | bytes[offset + 1];
}

}  // namespace

std::vector<uint8_t> insert_comment(std::span<const uint8_t> codestream, std::string_view text) {
  constexpr size_t kLatinText = 1;
  size_t header_bytes = kCommentMarkerBytes;
  while (read_big_endian_word(codestream, header_bytes) != static_cast<size_t>(Marker::sot))
    header_bytes += kCommentMarkerBytes + read_big_endian_word(codestream, header_bytes + kCommentMarkerBytes);
  const auto header = codestream.first(header_bytes), tile_parts = codestream.subspan(header_bytes);

  std::vector<uint8_t> result;
  result.reserve(codestream.size() + kCommentHeaderBytes + text.size());
  result.assign(header.begin(), header.end());
  const size_t length = kCommentHeaderBytes - kCommentMarkerBytes + text.size();
  for (const size_t word : std::array{static_cast<size_t>(Marker::com), length, kLatinText}) {
    result.push_back(static_cast<uint8_t>(word >> 8));
    result.push_back(static_cast<uint8_t>(word));
  }
  result.insert(result.end(), text.begin(), text.end());
  result.insert(result.end(), tile_parts.begin(), tile_parts.end());
  return result;
}

std::optional<std::string_view> find_comment(std::span<const uint8_t> bytes, std::string_view prefix) {
  constexpr std::string_view kSotStart("\xFF\x90\x00\x0A", 4);
  std::string_view header(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  header = header.substr(0, header.find(kSotStart));
  const size_t text_offset = header.find(prefix, kCommentHeaderBytes);
  if (text_offset == std::string_view::npos) return std::nullopt;
  const size_t marker_offset = text_offset - kCommentHeaderBytes, length_offset = marker_offset + kCommentMarkerBytes;
  const size_t start = text_offset + prefix.size(), end = length_offset + read_big_endian_word(bytes, length_offset);
  if (read_big_endian_word(bytes, marker_offset) != static_cast<size_t>(Marker::com) || end < start ||
      end > header.size())
    return std::nullopt;
  return header.substr(start, end - start);
}

}  // namespace j2k
