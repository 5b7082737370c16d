// The order of an encoder's packets, and their division into tile-parts.
#pragma once

#include <vector>

#include "codec/layout/encode_plan.h"
#include "codec/layout/packet_order.h"
#include "codec/tier2/packet_frame.h"

namespace j2k {

// The property of a precinct whose change starts a new tile-part.
enum class TilePartDivision : u8 { none, component, resolution };

struct PacketPlan {
  // Throws Error if a tile is empty, or PLT cannot describe this many packets.
  explicit PacketPlan(const EncodePlan& plan);
  // Only the packets of the first `layers` layers of `orders` are written. A tile without packets has no tile-part.
  PacketPlan(const Layout& layout, const std::vector<PacketOrder>& orders, TilePartDivision division, bool writes_plt,
             u32 layers = 1);

  // The size of a frame whose blocks are all empty, without its main header.
  u64 get_min_bytes() const;
  // An upper bound on the bytes of a codestream that are not block data.
  u64 get_max_overhead_bytes() const;

  u32 layer_count;
  std::vector<PacketInfo> packets;
  std::vector<u32> packet_indices;  // By precinct band, then by layer.
  std::vector<TilePartInfo> tile_parts;
  std::vector<u16> tile_part_tiles;  // The tile index of each tile-part.
  u64 packet_header_capacity = 0;    // An upper bound on the size of all packet headers.
  bool has_plt;

 private:
  void add_tile(const Layout& layout, u32 tile, const PacketOrder& order, TilePartDivision division);
  u64 get_plt_bytes(u32 bytes_per_entry) const;

  size_t component_count_;
  u32 block_count_ = 0;  // The blocks of the packets that have been added.
};

}  // namespace j2k
