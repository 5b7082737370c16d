// Marker codes (T.800 table A.2, T.801 table A.19, T.814 annex A).
#pragma once

#include "codec/runtime/int_math.h"

namespace j2k {

enum class Marker : u16 {
  soc = 0xFF4F,
  cap = 0xFF50,
  siz = 0xFF51,
  cod = 0xFF52,
  coc = 0xFF53,
  tlm = 0xFF55,
  plm = 0xFF57,
  plt = 0xFF58,
  cpf = 0xFF59,
  qcd = 0xFF5C,
  qcc = 0xFF5D,
  rgn = 0xFF5E,
  poc = 0xFF5F,
  ppm = 0xFF60,
  ppt = 0xFF61,
  com = 0xFF64,
  dfs = 0xFF72,
  ads = 0xFF73,
  nlt = 0xFF76,
  sot = 0xFF90,
  sop = 0xFF91,
  eph = 0xFF92,
  sod = 0xFF93,
  eoc = 0xFFD9,
};

// Returns Ssiz, which is also the form of a depth in NLT and in the boxes.
constexpr u8 encode_precision(u32 depth, bool is_signed) { return static_cast<u8>((is_signed ? 0x80 : 0) + depth - 1); }

// The values of Tnlt (T.801 A.3.10) that are supported.
inline constexpr u32 kNltNone = 0, kNltSignMagnitude = 3;

inline constexpr u32 kSotBytes = 12;  // The size includes the marker.

// Consecutive TLM segments (T.800 A.7.1), with a 32-bit length for each tile-part.
struct TlmLayout {
  static constexpr u32 kEntriesPerSegment = 13000;
  static constexpr u32 kHeaderBytes = 6;

  u32 tile_index_bytes;  // The size of Ttlm: 1, or 0 if each tile has one tile-part.

  // Returns the offset of a tile-part's Ptlm field from the first TLM marker.
  constexpr u32 get_length_offset(u32 tile_part_index) const {
    return (tile_part_index / kEntriesPerSegment + 1) * kHeaderBytes + tile_part_index * (tile_index_bytes + 4) +
           tile_index_bytes;
  }
};

// A tile-part's PLT segments (T.800 A.7.3), with each packet's length in groups of 7 bits.
struct PltLayout {
  static constexpr u32 kEntriesPerSegment = 13000;
  static constexpr u32 kHeaderBytes = 5, kMaxEntryBytes = 5;
  // This limit keeps Zplt below D9, which after a length ending in FF would emulate EOC (FF D9).
  static constexpr u32 kMaxPackets = 0xD9 * kEntriesPerSegment;

  static constexpr u32 get_segment_bytes(u32 packet_count, u32 entry_bytes) {
    return ceil_div(packet_count, kEntriesPerSegment) * kHeaderBytes + entry_bytes;
  }
};

}  // namespace j2k
