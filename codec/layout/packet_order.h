// The order of a tile's packets (T.800 B.12).
#pragma once

#include <vector>

#include "codec/layout/layout.h"

namespace j2k {

// A sequence of packets: for each layer below `layer_count`, one packet of each of the run's precincts, unless an
// earlier run included that packet.
struct PacketRun {
  u32 first_index = 0, precinct_count = 0;  // A range of PacketOrder::precinct_indices.
  u32 layer_count = 0;
};

struct PacketOrder {
  std::vector<u32> precinct_indices;
  std::vector<PacketRun> runs;
};

// Returns the packet order of each tile. Throws Error if the parsing cost exceeds `get_max_packet_cost(max_pixels)`.
std::vector<PacketOrder> order_packets(const CodingParameters& parameters, const Layout& layout, u64 max_pixels);

}  // namespace j2k
