#include "codec/tier2/packet_plan.h"

#include <algorithm>
#include <span>
#include <utility>

#include "codec/runtime/error.h"

namespace j2k {
namespace {

// A profile starts a tile-part at each new component, or with HT at each new resolution.
TilePartDivision choose_tile_part_division(const EncoderSettings& settings) {
  if (settings.profile == Profile::none) return TilePartDivision::none;
  return settings.coder == BlockCoder::ht ? TilePartDivision::resolution : TilePartDivision::component;
}

struct PacketId {
  u32 precinct, layer;
};

// Progression volumes may overlap, or have no layers.
std::vector<PacketId> list_packets(const PacketOrder& order, const Tile& tile, u32 layer_count) {
  std::vector<PacketId> packets;
  std::vector<u32> next_layers(tile.precinct_count);
  for (const PacketRun& run : order.runs) {
    for (u32 layer = 0; layer < std::min(run.layer_count, layer_count); ++layer) {
      for (const u32 index : std::span(order.precinct_indices).subspan(run.first_index, run.precinct_count)) {
        u32& next_layer = next_layers[index - tile.first_precinct];
        if (next_layer == layer) packets.push_back({index, next_layer++});
      }
    }
  }
  return packets;
}

}  // namespace

PacketPlan::PacketPlan(const EncodePlan& plan)
    : PacketPlan(plan.layout, order_packets(plan.parameters, plan.layout, kDefaultMaxPixels),
                 choose_tile_part_division(plan.settings), plan.settings.plt, plan.settings.layer_count) {
  for (u32 tile = 0; tile < plan.layout.tiles.size(); ++tile) {
    if (plan.layout.tiles[tile].precinct_count == 0)
      throw Error(ErrorCode::invalid_argument, "tile ", tile, " contains no samples");
  }
}

PacketPlan::PacketPlan(const Layout& layout, const std::vector<PacketOrder>& orders, TilePartDivision division,
                       bool writes_plt, u32 layers)
    : layer_count(layers),
      packet_indices(layout.precinct_bands.size() * layers),
      has_plt(writes_plt),
      component_count_(layout.tiles[0].components.size()) {
  for (u32 tile = 0; tile < orders.size(); ++tile) add_tile(layout, tile, orders[tile], division);
  if (packets.empty()) throw Error(ErrorCode::unsupported, "the image has no packets, since no component has a sample");
  packet_header_capacity = PacketInfo::get_header_offset(block_count_, packets.size());
  if (has_plt && packets.size() > PltLayout::kMaxPackets) {
    throw Error({ErrorCode::over_limit, ErrorScope::stream}, "PLT takes at most ", PltLayout::kMaxPackets,
                " packets, but the frame has ", packets.size());
  }
}

void PacketPlan::add_tile(const Layout& layout, u32 tile, const PacketOrder& order, TilePartDivision division) {
  constexpr size_t kMaxTilePartCount = 255;
  const auto get_tile_part_key = [&](const Precinct& precinct) -> u32 {
    if (division == TilePartDivision::none) return 0;
    return division == TilePartDivision::resolution ? precinct.resolution : precinct.component;
  };
  const size_t first_tile_part = tile_parts.size();
  u32 key = ~0U;
  for (const auto [precinct_index, layer] : list_packets(order, layout.tiles[tile], layer_count)) {
    const Precinct& precinct = layout.precincts[precinct_index];
    if (std::exchange(key, get_tile_part_key(precinct)) != get_tile_part_key(precinct) &&
        tile_parts.size() - first_tile_part < kMaxTilePartCount) {
      tile_parts.push_back({static_cast<u32>(packets.size()), 0, static_cast<u16>(tile),
                            static_cast<u8>(tile_parts.size() - first_tile_part), 0});
      tile_part_tiles.push_back(tile);
    }
    ++tile_parts.back().packet_count;
    packets.push_back({precinct.first_precinct_band, precinct.precinct_band_count, block_count_,
                       static_cast<u32>(tile_parts.size() - 1), layer});
    for (u32 index = 0; index < precinct.precinct_band_count; ++index) {
      packet_indices[(precinct.first_precinct_band + index) * layer_count + layer] = packets.size() - 1;
      block_count_ += layout.precinct_bands[precinct.first_precinct_band + index].get_block_count();
    }
  }
  for (size_t index = first_tile_part; index < tile_parts.size(); ++index) {
    tile_parts[index].count = tile_parts.size() - first_tile_part;
  }
}

u64 PacketPlan::get_plt_bytes(u32 bytes_per_entry) const {
  if (!has_plt) return 0;
  u64 bytes = 0;
  for (const TilePartInfo& tile_part : tile_parts) {
    bytes += PltLayout::get_segment_bytes(tile_part.packet_count, tile_part.packet_count * bytes_per_entry);
  }
  return bytes;
}

u64 PacketPlan::get_min_bytes() const {
  constexpr u64 kEocBytes = 2;
  return tile_parts.size() * kTilePartHeaderBytes + packets.size() + get_plt_bytes(1) + kEocBytes;
}

u64 PacketPlan::get_max_overhead_bytes() const {
  constexpr u64 kTlmEntryBytes = 6;
  const u64 main_header_bytes = 32768 + 256 * component_count_;  // Includes the padding up to a minimum size.
  return main_header_bytes + tile_parts.size() * (kTilePartHeaderBytes + kMaxTilePartPaddingBytes + kTlmEntryBytes) +
         packet_header_capacity + get_plt_bytes(PltLayout::kMaxEntryBytes);
}

}  // namespace j2k
