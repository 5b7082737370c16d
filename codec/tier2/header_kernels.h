// The packet headers of a codestream (T.800 B.10).
#pragma once

#include "codec/layout/block_kernel.h"
#include "codec/runtime/simt/bit_ring.h"
#include "codec/tier2/packet_frame.h"

namespace j2k {

// The arguments of all the kernels that write packets.
struct PacketKernel : BlockKernel<PacketFrame> {
  static constexpr const char* kName = "packets";

  const PrecinctBand* precinct_bands;
  const u32* packet_indices;  // By precinct band, then by layer.
  const PacketInfo* packets;
  const TilePartInfo* tile_parts;
  u32 packet_count, tile_part_count, layer_count;
  TlmLayout tlm;
  bool has_plt;
};

// Computes each block's header bits. The first block with data below each tag-tree node determines which block sends
// that node's bits, and in which layer, so blocks are independent. That requires that no packet of a precinct with
// blocks is signalled as empty.
//
// Parallel:  a thread per block.
// Serial:    layers.
struct EncodeBlockHeadersKernel : PacketKernel {
  class BitWriter {
   public:
    // Appends the low `bit_count` bits, the lowest first.
    J2K_FN void put_bits(u32 value, u32 bit_count) {
      if (bit_count_ < 64) low_ |= u64{value} << bit_count_;
      if (bit_count_ > 32) high_ |= bit_count_ < 64 ? u64{value} >> (64 - bit_count_) : u64{value} << (bit_count_ - 64);
      bit_count_ += bit_count;
    }
    // Appends the low `bit_count` bits, the highest first.
    J2K_FN void put_number(u32 value, u32 bit_count) { put_bits(reverse_bits(value) >> (32 - bit_count), bit_count); }
    J2K_FN BlockHeader get_header() const {
      return {{static_cast<u32>(low_), static_cast<u32>(low_ >> 32), static_cast<u32>(high_),
               static_cast<u32>(high_ >> 32) | bit_count_ << 24}};
    }

   private:
    u64 low_ = 0, high_ = 0;
    u32 bit_count_ = 0;
  };

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const PacketFrame& frame = frames[frame_index];
    for_each_lane_nosync([&](u32 lane) {
      const u32 block_index = work_item * kWarpSize + lane;
      if (block_index >= block_count) return;
      const PrecinctBand band = precinct_bands[blocks[block_index].precinct_band];
      bool is_included = false;
      u32 lblock = 3;
      J2K_ROLLED
      for (u32 layer = 0; layer < layer_count; ++layer) {
        const EncodedBlock block = frame.encoded_blocks[layer * block_count + block_index];
        // Only the first passes of a block always have bytes.
        const bool has_passes = (is_included ? block.pass_count : block.get_bytes()) != 0;
        BitWriter writer;
        if (is_included) {
          writer.put_bits(has_passes ? 1 : 0, 1);
        } else {
          put_tag_tree_bits(writer, band, frame.nodes + band.first_node, block_index - band.first_block, layer, block);
        }
        if (has_passes) lblock = put_passes_and_length(writer, block, lblock);
        is_included = is_included || has_passes;
        frame.block_headers[layer * block_count + block_index] = writer.get_header();
      }
    });
  }

  // `index` is the block's raster index in its precinct band. No layer before `layer` includes the block.
  J2K_FN static void put_tag_tree_bits(BitWriter& writer, const PrecinctBand& band, const TagTreeNode* nodes, u32 index,
                                       u32 layer, const EncodedBlock& block) {
    const u32 block_key = ~TagTreeNode::make_block_key(layer, index);
    const u32 x = index % band.column_count;
    const u32 y = index / band.column_count;
    u32 inclusion_bits = 0;  // A bit for each level, from the root down.
    u32 known_depth = 0;     // The levels whose inclusion an earlier layer has sent.
    // For each node in which this block is the first: a 0 for each zero bit-plane more than its parent has, then a 1.
    u64 plane_bits = 0;
    u32 plane_bit_count = 0;
    for (u32 depth = 0, parent_zero_planes = 0; depth <= band.root_level; ++depth) {
      const u32 level = band.root_level - depth;
      const TagTreeNode leaf{block.get_bytes() != 0 ? block_key : 0, ~u32{block.zero_bit_planes}};
      const TagTreeNode node = level == 0 ? leaf : nodes[band.get_node_index(x, y, level)];
      nodes += level == 0 ? 0 : band.get_node_count(level);
      inclusion_bits |= (node.get_first_layer() <= layer ? 1U : 0U) << depth;
      known_depth += node.get_first_layer() < layer ? 1 : 0;
      if (node.block_key == block_key) {
        plane_bit_count += ~node.zero_bit_planes - parent_zero_planes + 1;
        plane_bits |= u64{1} << (plane_bit_count - 1);
      }
      parent_zero_planes = ~node.zero_bit_planes;
    }
    // A block sends the inclusion of the nodes whose top-left corner it is, down to the first that has no data.
    const u32 first_depth = max(band.root_level - min<u32>(count_trailing_zeros(x | y), band.root_level), known_depth);
    const u32 end_depth = max(min<u32>(popcount(inclusion_bits), band.root_level) + 1, first_depth);
    writer.put_bits(inclusion_bits >> first_depth, end_depth - first_depth);
    writer.put_bits(static_cast<u32>(plane_bits), min(plane_bit_count, 32U));
    writer.put_bits(plane_bits >> 32, max(plane_bit_count, 32U) - 32);
  }

  // T.800 table B.4 and B.10.7. Returns the block's new Lblock.
  J2K_FN static u32 put_passes_and_length(BitWriter& writer, const EncodedBlock& block, u32 previous_lblock) {
    const u32 pass_count = block.pass_count;
    if (pass_count <= 2) {
      writer.put_bits(pass_count - 1, pass_count);
    } else {
      const u32 codeword = pass_count <= 5    ? 0xC + pass_count - 3
                           : pass_count <= 36 ? 0x1E0 + pass_count - 6
                                              : 0xFF80 + pass_count - 37;
      writer.put_number(codeword, pass_count <= 5 ? 4 : pass_count <= 36 ? 9 : 16);
    }
    // With a refinement segment, the cleanup pass and the other passes each have a length (T.814 B.2).
    const bool has_refinement = block.refinement_bytes != 0;
    const u32 first_bytes = block.get_bytes() - block.refinement_bytes;
    const i32 first_extra_bits = has_refinement ? 0 : find_msb(pass_count);
    const i32 second_extra_bits = has_refinement ? find_msb(pass_count - 1) : 0;
    const u32 lblock = 1 + max(max(find_msb(first_bytes) - first_extra_bits, static_cast<i32>(previous_lblock) - 1),
                               find_msb(u32{block.refinement_bytes}) - second_extra_bits);
    writer.put_bits(get_low_bits(~0U, lblock - previous_lblock), lblock - previous_lblock + 1);
    writer.put_number(first_bytes, lblock + first_extra_bits);
    if (has_refinement) writer.put_number(block.refinement_bytes, lblock + second_extra_bits);
    return lblock;
  }
};

// Concatenates the header bits of a packet's blocks, and computes each block's offset in the packet's body.
//
// Parallel:  a warp per packet, a lane per block.
struct WritePacketHeadersKernel : PacketKernel {
  using SharedStorage = BitRing<256>;
  static constexpr u32 kWarpsPerBlock = 1;

  struct BlockInput {
    BlockHeader header;
    u16 forward_bytes, reverse_bytes, refinement_bytes;
  };

  J2K_FN void run(u32 packet_index, u32 frame_index, SharedStorage& ring, const Tables& /*tables*/) const {
    const PacketFrame& frame = frames[frame_index];
    const PacketInfo packet = packets[packet_index];
    BitStuffer<HeaderStuffing, 256> header(
        ring, frame.packet_headers + PacketInfo::get_header_offset(packet.preceding_block_count, packet_index));
    run_on_lane0([&] { ring.words[0] = packet.precinct_band_count != 0 ? 1 : 0; });
    header.advance(1);

    // A precinct's blocks are consecutive.
    const bool is_empty = packet.precinct_band_count == 0;
    const u32 last_band = packet.first_precinct_band + packet.precinct_band_count - 1;
    const u32 start = is_empty ? 0 : precinct_bands[packet.first_precinct_band].first_block;
    const u32 end = is_empty ? 0 : precinct_bands[last_band].first_block + precinct_bands[last_band].get_block_count();
    const u32 first_entry = packet.layer * block_count;
    const BlockHeader* headers = assume_global(frame.block_headers + first_entry);
    const EncodedBlock* encoded = assume_global(frame.encoded_blocks + first_entry);
    u32* offsets = assume_global(frame.block_offsets + first_entry);
    const auto fetch_inputs = [&](u32 first) {
      return map_lanes([&](u32 lane) {
        const u32 block = first + lane;
        return block < end ? BlockInput{headers[block], encoded[block].forward_bytes, encoded[block].reverse_bytes,
                                        encoded[block].refinement_bytes}
                           : BlockInput{};
      });
    };

    u32 body_bytes = 0;
    Lanes<BlockInput> next = fetch_inputs(start);
    for (u32 first = start; first < end; first += kWarpSize) {
      const Lanes<BlockInput> inputs = next;
      next = fetch_inputs(first + kWarpSize);
      // The low 20 bits count body bytes, and the high 12 header bits, so that one prefix sum serves both.
      const Lanes<u32> counts = map_lanes([&](u32 lane) {
        return (inputs[lane].header.words[3] >> 24 << 20) + inputs[lane].forward_bytes + inputs[lane].reverse_bytes +
               inputs[lane].refinement_bytes;
      });
      const Lanes<u32> ends = warp_inclusive_sum(counts);
      for_each_lane([&](u32 lane) {
        const u32 prefix = ends[lane] - counts[lane];
        SharedStorage::Writer writer(ring, header.get_bit_count() + (prefix >> 20));
        J2K_UNROLL
        for (u32 i = 0; i < 4; ++i) {
          if (32 * i < counts[lane] >> 20) writer.put(inputs[lane].header.words[i] & (i == 3 ? 0xFFFFFF : ~0U), 32);
        }
        if (first + lane < end) offsets[first + lane] = body_bytes + get_low_bits(prefix, 20);
      });
      const u32 total = broadcast(ends, kWarpSize - 1);
      header.advance(total >> 20);
      body_bytes += get_low_bits(total, 20);
    }
    const u32 header_bytes = ceil_div(header.finish(), 8);
    run_on_lane0([&] { frame.packet_sizes[packet_index] = {header_bytes, body_bytes, 0, 0}; });
  }
};

}  // namespace j2k
