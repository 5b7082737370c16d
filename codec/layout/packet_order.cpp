#include "codec/layout/packet_order.h"

#include <algorithm>
#include <array>
#include <span>

#include "codec/runtime/error.h"

namespace j2k {
namespace {

// Precincts with equal keys keep their order in the layout: by component, resolution and position.
std::array<u32, 3> make_precinct_sort_key(const Precinct& precinct, Progression order) {
  switch (order) {
    case Progression::rpcl:
      return {precinct.resolution, precinct.y, precinct.x};
    case Progression::pcrl:
      return {precinct.y, precinct.x, 0};
    case Progression::cprl:
      return {precinct.component, precinct.y, precinct.x};
    default:
      return {precinct.resolution, 0, 0};
  }
}

// A packet header of one bit can still make the parser visit every code-block row of its precinct.
u64 count_block_rows(const Layout& layout, const Tile& tile) {
  u64 row_count = 0;
  for (const Precinct& precinct : std::span(layout.precincts).subspan(tile.first_precinct, tile.precinct_count)) {
    for (const PrecinctBand& precinct_band :
         std::span(layout.precinct_bands).subspan(precinct.first_precinct_band, precinct.precinct_band_count))
      row_count += precinct_band.row_count;
  }
  return row_count;
}

void append_progression_volume(const Layout& layout, const Tile& tile, const PocEntry& volume, PacketOrder& order) {
  const u32 first_position = order.precinct_indices.size();
  for (u32 index = tile.first_precinct; index < tile.first_precinct + tile.precinct_count; ++index) {
    const Precinct& precinct = layout.precincts[index];
    if (precinct.resolution >= volume.resolutions.lo && precinct.resolution < volume.resolutions.hi &&
        precinct.component >= volume.components.lo && precinct.component < volume.components.hi) {
      order.precinct_indices.push_back(index);
    }
  }
  std::ranges::stable_sort(
      order.precinct_indices.begin() + first_position, order.precinct_indices.end(), {},
      [&](u32 index) { return make_precinct_sort_key(layout.precincts[index], volume.progression); });
  const auto get_resolution = [&](u32 position) {
    return layout.precincts[order.precinct_indices[position]].resolution;
  };
  for (u32 position = first_position; position < order.precinct_indices.size(); ++position) {
    // A run is the set of precincts that the progression iterates inside its layer loop.
    const bool continues_run =
        position > first_position &&
        (volume.progression == Progression::lrcp ||
         (volume.progression == Progression::rlcp && get_resolution(position) == get_resolution(position - 1)));
    if (!continues_run) order.runs.push_back({position, 0, volume.layer_count});
    ++order.runs.back().precinct_count;
  }
}

}  // namespace

std::vector<PacketOrder> order_packets(const CodingParameters& parameters, const Layout& layout, u64 max_pixels) {
  std::vector<PacketOrder> orders(layout.tiles.size());
  u64 parsing_cost = 0;
  for (u32 index = 0; index < orders.size(); ++index) {
    const TileStyle& style = parameters.styles[index];
    const Tile& tile = layout.tiles[index];
    const std::vector<PocEntry> default_volumes{
        {{0, kMaxLevels + 1}, {0, kMaxComponents}, style.layer_count, style.progression}};
    const std::vector<PocEntry>& changes = parameters.progression_changes[index];
    parsing_cost += u64{style.layer_count - 1} * count_block_rows(layout, tile);
    for (PocEntry volume : changes.empty() ? default_volumes : changes) {
      volume.layer_count = std::min(volume.layer_count, style.layer_count);
      // A volume uses memory for each precinct regardless of its layers, so it counts as at least 8 layers.
      parsing_cost += (tile.precinct_count + u64{1}) * std::max(volume.layer_count, 8U);
      if (parsing_cost > get_max_packet_cost(max_pixels)) {
        throw Error(ErrorCode::over_limit, "the parsing cost of ", parsing_cost,
                    " (packets + code-block rows, up to tile ", index, ") exceeds the limit ",
                    get_max_packet_cost(max_pixels), " = ", clamp_max_pixels(max_pixels), " (max-pixels) / 4 + 2^20");
      }
      append_progression_volume(layout, tile, volume, orders[index]);
    }
  }
  return orders;
}

}  // namespace j2k
