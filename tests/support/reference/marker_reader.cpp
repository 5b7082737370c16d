#include "tests/support/reference/marker_reader.h"

#include <glib.h>

#include <numeric>
#include <ranges>
#include <utility>

namespace j2k::test {
namespace {

constexpr u32 kSoc = 0xFF4F, kSot = 0xFF90, kSod = 0xFF93, kEoc = 0xFFD9;

// Returns the packet lengths of the PLT segments at `offset`, and advances `offset` past those segments.
std::vector<u32> read_plt(const Bytes& stream, size_t& offset) {
  std::vector<u32> lengths;
  for (u32 segment_index = 0; read_big_endian(stream, offset, 2) == kPlt; ++segment_index) {
    const size_t end = offset + 2 + read_big_endian(stream, offset + 2, 2);
    g_assert_cmpuint(stream.at(offset + 4), ==, segment_index);
    u32 length = 0;
    for (offset += 5; offset < end; ++offset) {
      length = length << 7 | (stream.at(offset) & 0x7F);
      if (stream[offset] < 0x80) lengths.push_back(std::exchange(length, 0));
    }
    g_assert_cmpuint(stream.at(end - 1), <, 0x80);
  }
  return lengths;
}

std::vector<CodestreamMarkers::TilePart> read_tile_parts(const Bytes& stream, size_t offset) {
  std::vector<CodestreamMarkers::TilePart> tile_parts;
  std::map<u32, std::vector<u32>> tnsot_values;  // The TNsot value of each tile-part, by tile index.
  for (; offset != stream.size() - 2; offset += tile_parts.back().length) {
    g_assert_cmphex(read_big_endian(stream, offset, 4), ==, kSot << 16 | 10);
    CodestreamMarkers::TilePart tile_part{
        read_big_endian(stream, offset + 4, 2), read_big_endian(stream, offset + 6, 4), 0, offset, 0, {}};
    g_assert_cmpuint(read_big_endian(stream, offset + 10, 1), ==, tnsot_values[tile_part.tile_index].size());
    tnsot_values[tile_part.tile_index].push_back(read_big_endian(stream, offset + 11, 1));
    size_t cursor = offset + 12;
    if (read_big_endian(stream, cursor, 2) == kCom)
      cursor += tile_part.comment_bytes = 2 + read_big_endian(stream, cursor + 2, 2);
    tile_part.packet_lengths = read_plt(stream, cursor);
    g_assert_cmphex(read_big_endian(stream, cursor, 2), ==, kSod);
    tile_part.data_offset = cursor + 2;
    if (!tile_part.packet_lengths.empty())
      g_assert_cmpuint(std::reduce(tile_part.packet_lengths.begin(), tile_part.packet_lengths.end()), ==,
                       offset + tile_part.length - tile_part.data_offset);
    g_assert_cmpuint(cursor + 2, <, offset + tile_part.length);
    while (++cursor < offset + tile_part.length) g_assert_cmphex(read_big_endian(stream, cursor, 2), <, kSot);
    tile_parts.push_back(tile_part);
  }
  for (const auto& [tile_index, values] : tnsot_values)
    g_assert_true(values == std::vector<u32>(values.size(), values.size()));
  return tile_parts;
}

void check_tlm(const CodestreamMarkers& markers) {
  u32 tile_part_index = 0;
  u32 segment_index = 0;
  const auto [first, last] = markers.segments.equal_range(kTlm);
  for (const auto& [code, body] : std::ranges::subrange(first, last)) {
    g_assert_cmpuint(body.at(0), ==, segment_index++);
    const u32 tile_bytes = body.at(1) >> 4 & 3;
    const u32 length_bytes = (body[1] & 0x40) != 0 ? 4 : 2;
    for (size_t offset = 2; offset < body.size(); offset += tile_bytes + length_bytes, ++tile_part_index) {
      g_assert_cmpuint(tile_bytes == 0 ? tile_part_index : read_big_endian(body, offset, tile_bytes), ==,
                       markers.tile_parts.at(tile_part_index).tile_index);
      g_assert_cmpuint(read_big_endian(body, offset + tile_bytes, length_bytes), ==,
                       markers.tile_parts[tile_part_index].length);
    }
  }
  if (segment_index != 0) g_assert_cmpuint(tile_part_index, ==, markers.tile_parts.size());
}

}  // namespace

u32 read_big_endian(const Bytes& bytes, size_t offset, u32 byte_count) {
  u32 value = 0;
  while (byte_count-- > 0) value = value << 8 | bytes.at(offset++);
  return value;
}

CodestreamMarkers::CodestreamMarkers(const Bytes& stream) {
  g_assert_cmphex(read_big_endian(stream, 0, 4), ==, kSoc << 16 | kSiz);
  size_t eoc_offset = 4 + read_big_endian(stream, 4, 2);
  while (read_big_endian(stream, eoc_offset, 2) != kEoc) ++eoc_offset;
  g_assert_cmpuint(eoc_offset, ==, stream.size() - 2);
  size_t offset = 2;
  while (read_big_endian(stream, offset, 2) != kSot) {
    const size_t segment_end = offset + 2 + read_big_endian(stream, offset + 2, 2);
    g_assert_cmpuint(segment_end, <, eoc_offset);
    segments.emplace(read_big_endian(stream, offset, 2), Bytes(&stream[offset + 4], &stream[segment_end]));
    offset = segment_end;
  }
  tile_parts = read_tile_parts(stream, offset);
  check_tlm(*this);
}

const Bytes& CodestreamMarkers::get_segment_body(MarkerCode code) const {
  g_assert_cmpuint(segments.count(code), ==, 1);
  return segments.find(code)->second;
}

}  // namespace j2k::test
