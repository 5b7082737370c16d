// Reads the markers of a codestream (T.800 annex A), sharing no code with the codec.
#pragma once

#include <map>

#include "tests/support/image.h"

namespace j2k::test {

enum MarkerCode : u16 {
  kCap = 0xFF50,
  kSiz = 0xFF51,
  kCod = 0xFF52,
  kTlm = 0xFF55,
  kPlt = 0xFF58,
  kQcd = 0xFF5C,
  kQcc = 0xFF5D,
  kPoc = 0xFF5F,
  kCom = 0xFF64,
};

u32 read_big_endian(const Bytes& bytes, size_t offset, u32 byte_count);

// The parsed markers of a codestream. The constructor fails the test unless:
// - the tile-parts are numbered in order and end exactly at EOC;
// - TLM, if present, lists all tile-parts;
// - tile-part headers contain only COM and PLT, and PLT's lengths sum to the size of the tile-part data;
// - tile-part data contains no marker;
// - no bytes between SIZ and EOC emulate EOC.
struct CodestreamMarkers {
  struct TilePart {
    u32 tile_index, length;
    u32 comment_bytes;
    size_t start_offset, data_offset;  // Codestream offsets of SOT and of the first byte after SOD.
    std::vector<u32> packet_lengths;
  };

  explicit CodestreamMarkers(const Bytes& stream);

  // Returns the bytes after the length field of the main header's `code` segment, which must be unique.
  const Bytes& get_segment_body(MarkerCode code) const;
  u32 get_field(MarkerCode code, size_t offset, u32 byte_count = 1) const {
    return read_big_endian(get_segment_body(code), offset, byte_count);
  }

  std::multimap<u32, Bytes> segments;  // The main header's segment bodies, by marker code.
  std::vector<TilePart> tile_parts;
};

}  // namespace j2k::test
