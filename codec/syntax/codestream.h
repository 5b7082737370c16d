// Parses a codestream into coding parameters and tile-part bodies (T.800 annex A).
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codec/api/picture_metadata.h"
#include "codec/syntax/byte_reader.h"
#include "codec/syntax/parameters.h"

namespace j2k {

struct TileData {
  std::vector<ByteReader> tile_part_bodies;  // In the order of TPsot, up to the first that is missing or invalid.
  // The marker segments between SOT and SOD, of each tile-part that has any and that no data of the tile precedes.
  std::vector<std::span<const u8>> headers;
  std::optional<std::vector<u8>> packed_headers;  // The packet headers from PPM or PPT.
  // The codestream has EOC and no sign of a lost tile-part, so the encoder omitted any packets that the tile lacks.
  bool may_omit_packets = false;
};

struct Codestream {
  CodingParameters parameters;
  PerTile<TileQuantisation> quantisation;  // After `read_codestream`, every subband has a step.
  PictureMetadata metadata;                // From the COM segment.
  u16 profile_rsiz = 0;  // The Rsiz of the corresponding Part 1 codestream if CPF gives it, and otherwise that of SIZ.
  std::vector<TileData> tiles;

  // The first error after the main header. `tiles` still has every tile-part that is usable.
  std::optional<Error> error;
  size_t start_offset = 0, end_offset = 0;  // The offsets of SOC and of the end of the last tile-part.
  size_t max_packet_bytes = 0;              // An upper bound on the total size of the packets.
};

// Consumes the COM segments and the bytes 00 and FF with which encoders pad a codestream. Returns whether there were
// any.
bool skip_filler(ByteReader& reader);

// Both functions throw Error if the main header is invalid. `read_main_header` does not read the tile-parts.
Codestream read_main_header(ByteReader reader, u64 max_pixels);
Codestream read_codestream(ByteReader reader, u64 max_pixels);

}  // namespace j2k
