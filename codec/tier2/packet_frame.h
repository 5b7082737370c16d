// The tables and buffers of the kernels that write packets.
#pragma once

#include "codec/syntax/markers.h"
#include "codec/tier2/encoded_block.h"

namespace j2k {

// A block's part of a packet header, without bit stuffing: at most 104 bits, the first in the lowest position.
struct alignas(16) BlockHeader {
  u32 words[4];  // The top byte of the last word is the bit count.
};

// Packets are numbered in codestream order.
struct PacketInfo {
  u32 first_precinct_band, precinct_band_count;
  u32 preceding_block_count;  // The blocks of all earlier packets.
  u32 tile_part;
  u32 layer;

  // The offset of a packet's header in PacketFrame::packet_headers.
  static constexpr u64 get_header_offset(u64 preceding_block_count, u64 packet_index) {
    return sizeof(BlockHeader) * (preceding_block_count + packet_index);
  }
};

struct TilePartInfo {
  u32 first_packet, packet_count;
  u16 tile;
  u8 index, count;  // TPsot and TNsot.
};

inline constexpr u32 kTilePartHeaderBytes = kSotBytes + 2;  // SOT and SOD.
// Padding is a COM segment, so it has at least a marker, a length, a type and one byte.
inline constexpr u32 kMinPaddingBytes = 7, kMaxTilePartPaddingBytes = 256 + 2 * kMinPaddingBytes;

struct PacketSize {
  u32 header_bytes, body_bytes;
  u32 preceding_bytes;      // The size of all earlier packets.
  u32 preceding_plt_bytes;  // The size of their PLT entries.

  constexpr u32 get_bytes() const { return header_bytes + body_bytes; }
};

struct TilePartLayout {
  u32 offset, length;
  u32 segment_bytes, padding_bytes, plt_bytes;  // They lie between SOT and SOD, in this order.
  u32 packet_bias;  // Added to PacketSize::preceding_bytes, it gives the packet's offset in the codestream.

  constexpr u32 get_plt_offset() const { return offset + kSotBytes + segment_bytes + padding_bytes; }
};

// The measured size of a frame.
struct CodestreamSize {
  static constexpr u32 kMaxTileParts = 3;
  u32 bytes;
  u32 tile_part_bytes[kMaxTileParts];  // The lengths of the first tile-parts, or 0.
  u32 layer_bytes[kMaxLayerCount];     // The size of each layer's packets, if there is more than one layer.
};

struct PacketFrame {
  // The block encoder's output.
  const u8* coded_bytes;
  EncodedBlock* encoded_blocks;
  TagTreeNode* nodes;

  // These two are indexed like `encoded_blocks`.
  BlockHeader* block_headers;
  u32* block_offsets;  // The offset in the body of the packet.
  u8* packet_headers;
  PacketSize* packet_sizes;
  TilePartLayout* tile_part_layouts;

  const u8* main_header;
  u32 main_header_bytes;
  const u8* tile_part_segments;  // See TilePartSegments. Both are null if there are none.
  const u32* tile_part_segment_offsets;
  u32 tlm_offset;  // 0 without TLM.
  u32 min_bytes;   // A smaller codestream is padded to this size.

  u8* codestream;
  CodestreamSize* size;  // In pinned host memory.
};

}  // namespace j2k
