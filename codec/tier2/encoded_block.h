// The output of a block encoder, which is the input of Tier-2.
#pragma once

#include "codec/api/size_limits.h"
#include "codec/layout/jobs.h"
#include "codec/runtime/simt/scalar.h"

namespace j2k {

// A block's data in one layer is `forward_bytes` bytes, followed by `reverse_bytes` bytes that are stored in reverse
// order. The offsets count from the start of the block encoder's output buffer. All fields are 0 for a block with no
// data.
struct alignas(16) EncodedBlock {
  u32 forward_offset, reverse_offset;
  u16 forward_bytes, reverse_bytes;
  u8 pass_count, zero_bit_planes;
  // The size of an HT refinement segment, which follows the data above. It is stored just before `forward_offset`.
  u16 refinement_bytes = 0;

  constexpr u32 get_bytes() const { return u32{forward_bytes} + reverse_bytes + refinement_bytes; }
};

// A node of both tag trees, over those blocks below it that have data. Each field is the complement of a minimum, so
// that a zeroed node has no such block.
struct TagTreeNode {
  static constexpr u32 kKeysPerLayer = get_max_block_count(kMaxPixels);
  static_assert(kMaxLayerCount <= ~0U / kKeysPerLayer);

  // Returns the key that orders blocks by their first layer, and then by their raster index in the precinct band.
  static constexpr u32 make_block_key(u32 first_layer, u32 index) { return first_layer * kKeysPerLayer + index; }
  constexpr u32 get_first_layer() const { return ~block_key / kKeysPerLayer; }

  u32 block_key, zero_bit_planes;
};

// Where a block encoder stores the blocks of one frame. The nodes are zero at the start of a round.
struct EncodedBlockSink {
  EncodedBlock* blocks;  // By layer, then by block of the layout. Entries persist from round to round.
  TagTreeNode* nodes;
  const PrecinctBand* precinct_bands;

  // Adds a block to its tag trees. Each round that measures the frame must do so for every block that has data.
  J2K_FN void include_block(u32 block_index, const CodeBlock& block, u32 zero_bit_planes, u32 first_layer = 0) const {
    const PrecinctBand band = precinct_bands[block.precinct_band];
    const u32 index = block_index - band.first_block;
    TagTreeNode* level_nodes = assume_global(nodes + band.first_node);
    for (u32 level = band.root_level; level > 0; level_nodes += band.get_node_count(level--)) {
      TagTreeNode& node = level_nodes[band.get_node_index(index % band.column_count, index / band.column_count, level)];
      atomic_max_global(node.block_key, ~TagTreeNode::make_block_key(first_layer, index));
      atomic_max_global(node.zero_bit_planes, ~zero_bit_planes);
    }
  }
};

}  // namespace j2k
