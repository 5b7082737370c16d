// Parses and validates the bodies of the marker segments that carry parameters (T.800 A.5 and A.6).
#pragma once

#include "codec/syntax/byte_reader.h"
#include "codec/syntax/parameters.h"

namespace j2k {

SizParameters read_siz(ByteReader body, u64 max_pixels);

// Sets every field of `tile` except `components`, and returns the default component style.
ComponentStyle read_cod(ByteReader body, TileStyle& tile);

// What a COC segment can refer to in its header (T.801 A.2.3).
struct DecompositionStyles {
  std::span<const ByteReader> dfs_bodies;
  u8 level_count = 0;  // That of COD.
};

// Throws the Error for an ADS segment.
[[noreturn]] void refuse_ads(const ByteReader& body);

// Reads the component index at the start of COC, QCC and RGN.
u32 read_component_index(ByteReader& body, size_t component_count);
// For the next three functions, `body` starts after the component index.
ComponentStyle read_coc(ByteReader body, const DecompositionStyles& decompositions);
u8 read_rgn(ByteReader body);
// This function also parses QCD. It does not modify `quantisation.roi_shift`.
void read_qcc(ByteReader body, Quantisation& quantisation);

// Sets `is_float` of the components from all NLT segments of the main header.
void read_nlt_segments(std::span<const ByteReader> bodies, std::vector<ComponentParameters>& components);
// Throws the Error for an NLT segment in a tile-part header.
[[noreturn]] void refuse_tile_nlt(const ByteReader& body);

// Appends the segment's entries to `entries`.
void read_poc(ByteReader body, size_t component_count, std::vector<PocEntry>& entries);

}  // namespace j2k
