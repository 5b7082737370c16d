#include "container/rtp/codestream_outline.h"

#include <algorithm>

#include "codec/syntax/codestream.h"

namespace j2k::rtp {
namespace {

size_t skip_filler_at(std::span<const u8> bytes, size_t offset) {
  ByteReader reader(bytes.subspan(offset), "codestream", offset);
  skip_filler(reader);
  return reader.get_offset();
}

}  // namespace

std::optional<size_t> measure_segment(std::span<const u8> bytes, size_t offset) {
  ByteReader reader(bytes.subspan(offset));
  if (reader.get_remaining_bytes() < kMarkerBytes) return std::nullopt;
  const u16 code = reader.read_u16();
  const auto marker = static_cast<Marker>(code);
  if (code < 0xFF30 || marker == Marker::eoc) return std::nullopt;
  if (code <= 0xFF3F || marker == Marker::soc || marker == Marker::sod) return kMarkerBytes;
  if (reader.get_remaining_bytes() < 2) return std::nullopt;
  const size_t size = kMarkerBytes + reader.read_u16();
  const bool is_valid = marker == Marker::sot ? size == kSotBytes : size >= kMarkerBytes + 2;
  return is_valid && size <= bytes.size() - offset ? std::optional(size) : std::nullopt;
}

std::optional<size_t> find_tile_part_data(std::span<const u8> bytes, size_t sot_offset) {
  if (!has_marker_at(bytes, sot_offset, Marker::sot)) return std::nullopt;
  std::optional<size_t> size;
  for (size_t offset = sot_offset; (size = measure_segment(bytes, offset)); offset += *size) {
    if (has_marker_at(bytes, offset, Marker::sod)) return offset + *size;
    if (offset != sot_offset && has_marker_at(bytes, offset, Marker::sot)) break;
  }
  return std::nullopt;
}

size_t find_bytes(std::span<const u8> bytes, size_t offset, std::initializer_list<u8> pattern) {
  return std::ranges::search(bytes.subspan(std::min(offset, bytes.size())), pattern).begin() - bytes.begin();
}

std::optional<ExtendedHeader> read_extended_header(std::span<const u8> bytes) {
  constexpr size_t kScodOffset = 4;
  constexpr u8 kEphFlag = 4;
  if (!has_marker_at(bytes, 0, Marker::soc) || !has_marker_at(bytes, kMarkerBytes, Marker::siz)) return std::nullopt;
  ExtendedHeader header;
  std::optional<size_t> size;
  for (size_t offset = 0; (size = measure_segment(bytes, offset)); offset += *size) {
    if (has_marker_at(bytes, offset, Marker::cod) && *size > kScodOffset)
      header.requires_eph = (bytes[offset + kScodOffset] & kEphFlag) != 0;
    if (has_marker_at(bytes, offset, Marker::sot)) header.sot_offset = offset;
    if (has_marker_at(bytes, offset, Marker::sod)) {
      header.size = offset + *size;
      break;
    }
  }
  return header.sot_offset != 0 && header.size != 0 ? std::optional(header) : std::nullopt;
}

std::optional<CodestreamEnd> find_codestream_end(std::span<const u8> bytes, const ExtendedHeader& header,
                                                 size_t min_eoc_offset) {
  size_t offset = header.sot_offset;
  while (has_marker_at(bytes, offset, Marker::sot) && measure_segment(bytes, offset)) {
    const size_t psot = ByteReader(bytes.subspan(offset + kPsotOffset)).read_u32();
    if (psot == 0) {
      const size_t data_offset = find_tile_part_data(bytes, offset).value_or(bytes.size());
      const size_t eoc_offset = find_bytes(bytes, std::max(data_offset, min_eoc_offset), {0xFF, 0xD9});
      if (eoc_offset == bytes.size()) return std::nullopt;
      return CodestreamEnd{eoc_offset + kMarkerBytes, false};
    }
    if (psot > bytes.size() - offset) return std::nullopt;
    offset = skip_filler_at(bytes, offset + psot);
  }
  if (!has_marker_at(bytes, offset, Marker::eoc)) return std::nullopt;
  return CodestreamEnd{offset + kMarkerBytes, true};
}

size_t skip_to_packet_header(std::span<const u8> bytes, size_t offset) {
  while (const std::optional<size_t> data_offset = find_tile_part_data(bytes, offset)) offset = *data_offset;
  return offset + (has_marker_at(bytes, offset, Marker::sop) ? measure_segment(bytes, offset).value_or(0) : 0);
}

bool is_at_codestream_end(std::span<const u8> bytes, size_t offset) {
  return has_marker_at(bytes, skip_filler_at(bytes, offset), Marker::eoc);
}

size_t locate_packets(PacketScanner& scanner, std::span<const u8> bytes, size_t offset, size_t end_index,
                      std::vector<PacketExtent>& extents) {
  while (true) {
    offset = skip_to_packet_header(bytes, offset);
    // Bit stuffing keeps a packet header from starting with a marker.
    const bool is_at_marker = offset + 1 < bytes.size() && bytes[offset] == 0xFF && bytes[offset + 1] > 0x8F;
    if (extents.size() >= end_index || is_at_marker) return offset;
    const std::optional<size_t> size = scanner.measure_packet(extents.size(), bytes.subspan(offset));
    if (!size) return offset;
    extents.push_back({offset, offset + *size});
    offset += *size;
  }
}

bool locate_all_packets(PacketScanner& scanner, std::span<const u8> bytes, const ExtendedHeader& header,
                        std::vector<PacketExtent>& extents) {
  extents.clear();
  return is_at_codestream_end(bytes,
                              locate_packets(scanner, bytes, header.size, scanner.get_packets().size(), extents));
}

}  // namespace j2k::rtp
