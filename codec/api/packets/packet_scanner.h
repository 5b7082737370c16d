// Lists the packets of a codestream with one tile, and measures them by their headers (T.800 B.9, B.10 and B.12).
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "codec/api/progression.h"

namespace j2k {

struct PacketIdentity {
  uint32_t precinct_index = 0;  // Unique in the tile, and less than the packet count.
  // Both are c + s * component count, for precinct s of component c. The first counts a component's precincts in
  // codestream order. The second counts them by resolution, then in raster order, as T.808 does.
  uint32_t sequential_id = 0, raster_id = 0;
  uint16_t layer = 0;
  uint8_t higher_resolution_count = 0;  // 0 for the component's full resolution.
};

// The scanner keeps its tables while the coding parameters are unchanged.
class PacketScanner {
 public:
  PacketScanner();
  ~PacketScanner();

  // `header` is the codestream through its first SOD marker. Returns false if it is invalid or unsupported, or has
  // several tiles, PPM or PPT, or more than 2^19 packets or code-blocks. The other methods require a result of true.
  bool begin_codestream(std::span<const uint8_t> header);

  // In codestream order.
  std::span<const PacketIdentity> get_packets() const;
  // Returns nullopt if POC changes the order.
  std::optional<Progression> get_progression() const;

  // Returns the size of the packet whose header starts `bytes`. Returns nullopt if it is invalid or exceeds `bytes`,
  // or unless each earlier layer of its precinct has been measured exactly once.
  std::optional<size_t> measure_packet(size_t packet_index, std::span<const uint8_t> bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace j2k
