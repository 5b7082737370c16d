// Reads the packets of a frame, and finds the bytes of each code-block (T.800 B.9 and B.10, T.814 annex B).
#pragma once

#include <optional>
#include <vector>

#include "codec/layout/packet_order.h"
#include "codec/syntax/codestream.h"
#include "codec/tier2/block_list.h"
#include "codec/tier2/packet_header.h"

namespace j2k {

// A reader parses frames of one layout, and reuses its buffers between them.
class PacketReader {
 public:
  // Layers after the first `max_layers` are discarded.
  PacketReader(const Layout& layout, const std::vector<PacketOrder>& orders, u32 max_layers)
      : layout_(layout),
        orders_(orders),
        max_layers_(max_layers),
        header_parser_(layout),
        sort_positions_(layout.blocks.size()) {}

  // Adds the code-blocks to `list`, and returns the first error. The packets of a tile that precede its first error are
  // kept.
  std::optional<Error> read_packets(const Codestream& codestream, std::span<const SubbandParams> subband_params,
                                    BlockList& list);

 private:
  class TileSource;
  struct PacketInfo {
    u32 body_offset;
    bool is_last;  // The packet is the last one kept for its precinct.
  };

  void read_tile(const Codestream& codestream, u32 tile_index);
  void read_packet(TileSource& source, u32 precinct_index, u32 kept_layer_count);
  void build_block_list(BlockList& list);
  void sort_deferred_contributions();
  std::span<const BlockDescriptor> get_deferred_blocks() const {
    return {deferred_blocks_.data(), deferred_block_count_};
  }

  const Layout& layout_;
  const std::vector<PacketOrder>& orders_;
  u32 max_layers_;
  std::span<const SubbandParams> subband_params_;

  PacketPrefetcher prefetcher_;
  PacketHeaderParser header_parser_;
  // The contributions of all packets are processed in one loop, because the exit of a short loop per packet would be
  // mispredicted.
  std::vector<PacketInfo> packets_;  // Only packets that have contributions are listed.
  // A code-block that is complete in one contribution is added to the list directly. The others are deferred until all
  // their contributions are sorted by code-block.
  std::vector<BlockDescriptor> deferred_blocks_;
  size_t deferred_block_count_ = 0;
  // For each deferred code-block: first its contribution count, then the index in `sorted_contributions_` for its next
  // contribution. For the other code-blocks it is 0, so `sorted_contributions_[0]` is unused.
  std::vector<u32> sort_positions_;
  std::vector<SegmentContribution> sorted_contributions_;
};

}  // namespace j2k
