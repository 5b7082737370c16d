// Assembles packets into a codestream. The first kernel computes the offset of each packet, and so the frame's size.
// The second writes the markers and copies all data.
#pragma once

#include "codec/syntax/eoc_emulation.h"
#include "codec/tier2/header_kernels.h"

namespace j2k {

// Sizes of PLT entries have this flag added if the entry holds FF D9.
inline constexpr u32 kEocEmulationFlag = 1U << 24;
static_assert(PltLayout::kMaxPackets * PltLayout::kMaxEntryBytes < kEocEmulationFlag);

J2K_FN u32 get_plt_entry_size(u32 packet_bytes) {
  return find_msb(packet_bytes) / 7 + 1 + (plt_entry_emulates_eoc(packet_bytes) ? kEocEmulationFlag : 0);
}

J2K_FN u32 sum_plt_entry_sizes(const PacketSize* first, u32 packet_count) {
  const PacketSize& last = first[packet_count - 1];
  return last.preceding_plt_bytes + get_plt_entry_size(last.get_bytes()) - first->preceding_plt_bytes;
}

// Both return the address after the field.
J2K_FN u8* store_big_endian(u8* address, u32 value, u32 bytes) {
  for (u32 i = bytes; i-- > 0;) store<u8>(address++, value >> 8 * i);
  return address;
}
J2K_FN u8* store_marker(u8* address, Marker marker) { return store_big_endian(address, static_cast<u32>(marker), 2); }

// Parallel:  a warp per frame.
struct ComputePacketOffsetsKernel : PacketKernel {
  using SharedStorage = Words<kMaxLayerCount>;
  static constexpr u32 kWarpsPerBlock = 1;

  // Returns the padding that keeps FF D9 out of a tile-part's length.
  J2K_FN static u32 get_padding_bytes(u32 length) {
    if (!length_emulates_eoc(length)) return 0;
    u32 padding = kMinPaddingBytes;
    while (length_emulates_eoc(length + padding)) ++padding;
    return padding;
  }

  // Padding cannot change a packet's length, so a tile-part whose PLT would hold FF D9 has no PLT.
  J2K_FN static u32 get_plt_bytes(const PacketSize* first, u32 packet_count) {
    const u32 entry_bytes = sum_plt_entry_sizes(first, packet_count);
    return entry_bytes < kEocEmulationFlag ? PltLayout::get_segment_bytes(packet_count, entry_bytes) : 0;
  }

  // Calls `store_prefix(index, sum)` with the sum of `get_size` over all smaller indices. Returns the total.
  template <class GetSize, class StorePrefix>
  J2K_FN static u32 compute_exclusive_scan(u32 count, GetSize get_size, StorePrefix store_prefix) {
    u32 total = 0;
    for (u32 first = 0; first < count; first += kWarpSize) {
      const Lanes<u32> sizes = map_lanes([&](u32 lane) { return first + lane < count ? get_size(first + lane) : 0; });
      const Lanes<u32> ends = warp_inclusive_sum(sizes);
      for_each_lane([&](u32 lane) {
        if (first + lane < count) store_prefix(first + lane, total + ends[lane] - sizes[lane]);
      });
      total += broadcast(ends, kWarpSize - 1);
    }
    return total;
  }

  J2K_FN void measure_layers(const PacketFrame& frame, SharedStorage& layer_bytes) const {
    for_each_strided(layer_count, [&](u32 layer) { layer_bytes.at[layer] = 0; });
    for_each_strided(packet_count, [&](u32 packet) {
      atomic_add(layer_bytes.at[packets[packet].layer], frame.packet_sizes[packet].get_bytes());
    });
    for_each_strided(layer_count, [&](u32 layer) { frame.size->layer_bytes[layer] = layer_bytes.at[layer]; });
  }

  J2K_FN void run(u32 /*work_item*/, u32 frame_index, SharedStorage& storage, const Tables& /*tables*/) const {
    const PacketFrame& frame = frames[frame_index];
    if (layer_count > 1) measure_layers(frame, storage);
    PacketSize* sizes = assume_global(frame.packet_sizes);
    TilePartLayout* layouts = assume_global(frame.tile_part_layouts);
    compute_exclusive_scan(
        packet_count, [&](u32 packet) { return sizes[packet].get_bytes(); },
        [&](u32 packet, u32 sum) { sizes[packet].preceding_bytes = sum; });
    compute_exclusive_scan(
        has_plt ? packet_count : 0, [&](u32 packet) { return get_plt_entry_size(sizes[packet].get_bytes()); },
        [&](u32 packet, u32 sum) { sizes[packet].preceding_plt_bytes = sum; });
    const u32 tile_part_bytes = compute_exclusive_scan(
        tile_part_count,
        [&](u32 index) {
          const PacketSize* first = sizes + tile_parts[index].first_packet;
          const u32 count = tile_parts[index].packet_count;
          const u32* segment_offsets = frame.tile_part_segment_offsets;
          layouts[index].segment_bytes =
              segment_offsets != nullptr ? segment_offsets[index + 1] - segment_offsets[index] : 0;
          layouts[index].plt_bytes = has_plt ? get_plt_bytes(first, count) : 0;
          const u32 packet_bytes =
              first[count - 1].preceding_bytes + first[count - 1].get_bytes() - first->preceding_bytes;
          const u32 length =
              kTilePartHeaderBytes + layouts[index].segment_bytes + layouts[index].plt_bytes + packet_bytes;
          layouts[index].padding_bytes = get_padding_bytes(length);
          return layouts[index].length = length + get_padding_bytes(length);
        },
        [&](u32 index, u32 sum) { layouts[index].offset = sum; });

    const u32 unpadded_bytes = frame.main_header_bytes + tile_part_bytes + 2;
    const u32 padding = unpadded_bytes >= frame.min_bytes ? 0 : max(frame.min_bytes - unpadded_bytes, kMinPaddingBytes);
    for_each_strided(tile_part_count, [&](u32 index) {
      TilePartLayout& layout = layouts[index];
      layout.offset += frame.main_header_bytes + padding;
      layout.packet_bias = layout.get_plt_offset() + layout.plt_bytes + (kTilePartHeaderBytes - kSotBytes) -
                           sizes[tile_parts[index].first_packet].preceding_bytes;
      if (index < CodestreamSize::kMaxTileParts) frame.size->tile_part_bytes[index] = layout.length;
    });
    run_on_lane0([&] {
      frame.size->bytes = unpadded_bytes + padding;
      for (u32 index = tile_part_count; index < CodestreamSize::kMaxTileParts; ++index)
        frame.size->tile_part_bytes[index] = 0;
    });
  }
};

// Parallel:  a warp per block, then a warp per packet header, then one warp for all markers.
struct AssembleCodestreamKernel : PacketKernel {
  static constexpr u32 kWarpsPerBlock = 8;

  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    const PacketFrame& frame = frames[frame_index];
    const auto get_packet_address = [&](u32 packet) {
      return frame.codestream + (frame.packet_sizes[packet].preceding_bytes +
                                 frame.tile_part_layouts[packets[packet].tile_part].packet_bias);
    };
    if (work_item == block_count + packet_count) return write_markers(frame);
    if (work_item >= block_count) {
      const u32 packet = work_item - block_count;
      const u8* header =
          frame.packet_headers + PacketInfo::get_header_offset(packets[packet].preceding_block_count, packet);
      return copy_bytes(get_packet_address(packet), header, frame.packet_sizes[packet].header_bytes, 1);
    }
    J2K_ROLLED
    for (u32 layer = 0; layer < layer_count; ++layer) {
      const u32 entry = layer * block_count + work_item;
      const EncodedBlock block = frame.encoded_blocks[entry];
      if (block.get_bytes() == 0) continue;
      const u32 packet = packet_indices[blocks[work_item].precinct_band * layer_count + layer];
      copy_block(get_packet_address(packet) + frame.packet_sizes[packet].header_bytes + frame.block_offsets[entry],
                 frame, block);
    }
  }

  J2K_FN static void copy_block(u8* destination, const PacketFrame& frame, const EncodedBlock& block) {
    copy_bytes(destination, frame.coded_bytes + block.forward_offset, block.forward_bytes, 1);
    destination += block.forward_bytes + block.reverse_bytes;
    copy_bytes(destination - 1, frame.coded_bytes + block.reverse_offset, block.reverse_bytes, -1);
    if (block.refinement_bytes == 0) return;
    copy_bytes(destination, frame.coded_bytes + (block.forward_offset - block.refinement_bytes), block.refinement_bytes,
               1);
  }

  // `destination_stride` is 1 or -1.
  J2K_FN static void copy_bytes(u8* destination, const u8* source, u32 bytes, i32 destination_stride) {
    for_each_prefetched(
        bytes, [&](u32 index) { return load<u8>(source + index); },
        [&](u32 index, u8 byte) { store<u8>(destination + i64{destination_stride} * index, byte); });
  }

  // Returns byte `index` of a COM segment of spaces that has `bytes` bytes with its marker.
  J2K_FN static u8 get_padding_byte(u32 index, u32 bytes) {
    constexpr u32 kLatinText = 1;
    const u64 header = u64{static_cast<u32>(Marker::com)} << 32 | (bytes - 2) << 16 | kLatinText;
    return index < 6 ? header >> 8 * (5 - index) : ' ';
  }

  J2K_FN void write_markers(const PacketFrame& frame) const {
    copy_bytes(frame.codestream, frame.main_header, frame.main_header_bytes, 1);
    const u32 padding = frame.tile_part_layouts[0].offset - frame.main_header_bytes;
    for_each_strided(padding, [&](u32 i) {
      store<u8>(frame.codestream + frame.main_header_bytes + i, get_padding_byte(i, padding));
    });
    for_each_strided(tile_part_count, [&](u32 index) {
      const TilePartInfo tile_part = tile_parts[index];
      const TilePartLayout layout = frame.tile_part_layouts[index];
      u8* address = store_marker(frame.codestream + layout.offset, Marker::sot);
      address = store_big_endian(address, kSotBytes - 2, 2);
      address = store_big_endian(address, tile_part.tile, 2);
      address = store_big_endian(address, layout.length, 4);
      address = store_big_endian(address, tile_part.index << 8 | tile_part.count, 2);
      for (u32 i = 0; i < layout.segment_bytes; ++i)
        store<u8>(address++, frame.tile_part_segments[frame.tile_part_segment_offsets[index] + i]);
      for (u32 i = 0; i < layout.padding_bytes; ++i) store<u8>(address++, get_padding_byte(i, layout.padding_bytes));
      store_marker(address + layout.plt_bytes, Marker::sod);
      if (frame.tlm_offset != 0) {
        store_big_endian(frame.codestream + frame.tlm_offset + tlm.get_length_offset(index), layout.length, 4);
      }
      if (index == tile_part_count - 1) store_marker(frame.codestream + layout.offset + layout.length, Marker::eoc);
    });
  }
};

}  // namespace j2k
