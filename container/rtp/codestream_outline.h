// Finds the headers, the packets and the end of a codestream. All but the packets are found in any part of JPEG 2000.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codec/api/packets/packet_scanner.h"
#include "codec/syntax/byte_reader.h"
#include "codec/syntax/markers.h"

namespace j2k::rtp {

inline constexpr size_t kMarkerBytes = 2;
inline constexpr size_t kPsotOffset = 6;  // From the SOT marker.

inline bool has_marker_at(std::span<const u8> bytes, size_t offset, Marker marker) {
  return offset <= bytes.size() && ByteReader(bytes.subspan(offset)).starts_with(static_cast<u16>(marker));
}

// Returns the size of the marker at `offset` with its segment, or nullopt if `bytes` does not have a whole one there.
std::optional<size_t> measure_segment(std::span<const u8> bytes, size_t offset);

// Returns the offset after the SOD marker of the tile-part at `sot_offset`, or nullopt if its header is not whole.
std::optional<size_t> find_tile_part_data(std::span<const u8> bytes, size_t sot_offset);

// Returns the offset of the first occurrence of `pattern` from `offset` on, or else the size of `bytes`.
size_t find_bytes(std::span<const u8> bytes, size_t offset, std::initializer_list<u8> pattern);

// The bytes from SOC through the first SOD marker.
struct ExtendedHeader {
  size_t sot_offset = 0, size = 0;
  bool requires_eph = false;
};

std::optional<ExtendedHeader> read_extended_header(std::span<const u8> bytes);

struct CodestreamEnd {
  size_t offset = 0;         // After EOC.
  bool is_declared = false;  // The tile-part lengths lead to it. Otherwise the last of them is 0.
};

// Returns nullopt if the tile-part lengths do not lead to EOC. A search for EOC starts at `min_eoc_offset` or later.
std::optional<CodestreamEnd> find_codestream_end(std::span<const u8> bytes, const ExtendedHeader& header,
                                                 size_t min_eoc_offset = 0);

// A packet without its SOP marker segment.
struct PacketExtent {
  size_t begin = 0, end = 0;

  bool empty() const { return begin == end; }
};

// Returns the offset after any tile-part header and SOP marker segment at `offset`.
size_t skip_to_packet_header(std::span<const u8> bytes, size_t offset);

// Returns whether only filler lies between `offset` and EOC.
bool is_at_codestream_end(std::span<const u8> bytes, size_t offset);

// Appends the extents of the consecutive packets that start at `offset`, until `extents` has `end_index` entries or a
// packet is not whole. The size of `extents` is the index of the first packet. Returns the offset at which it stopped.
size_t locate_packets(PacketScanner& scanner, std::span<const u8> bytes, size_t offset, size_t end_index,
                      std::vector<PacketExtent>& extents);

// Replaces `extents` by those of all packets, and returns whether they end at EOC. `scanner` must have begun the
// codestream.
bool locate_all_packets(PacketScanner& scanner, std::span<const u8> bytes, const ExtendedHeader& header,
                        std::vector<PacketExtent>& extents);

}  // namespace j2k::rtp
