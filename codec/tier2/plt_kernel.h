// Writes the PLT segments into the space that ComputePacketOffsetsKernel has left for them.
//
// Parallel:  a thread per packet. The first packet of each segment also writes the segment's header.
#pragma once

#include "codec/tier2/assembly_kernels.h"

namespace j2k {

struct WritePltKernel : PacketKernel {
  J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage& /*storage*/, const Tables& /*tables*/) const {
    for_first_lanes(packet_count - work_item * kWarpSize,
                    [&](u32 lane) { write_entry(frames[frame_index], work_item * kWarpSize + lane); });
  }

  J2K_FN void write_entry(const PacketFrame& frame, u32 packet) const {
    const TilePartInfo tile_part = tile_parts[packets[packet].tile_part];
    const TilePartLayout layout = frame.tile_part_layouts[packets[packet].tile_part];
    if (layout.plt_bytes == 0) return;
    const PacketSize* size = frame.packet_sizes + packet;
    const u32 index = packet - tile_part.first_packet;
    const u32 preceding_bytes =
        size->preceding_plt_bytes - frame.packet_sizes[tile_part.first_packet].preceding_plt_bytes;
    u8* address =
        frame.codestream + (layout.get_plt_offset() + PltLayout::get_segment_bytes(index + 1, preceding_bytes));
    if (index % PltLayout::kEntriesPerSegment == 0) {
      const u32 entry_bytes =
          sum_plt_entry_sizes(size, min(tile_part.packet_count - index, u32{PltLayout::kEntriesPerSegment}));
      u8* header = store_marker(address - PltLayout::kHeaderBytes, Marker::plt);
      header = store_big_endian(header, PltLayout::kHeaderBytes - 2 + entry_bytes, 2);
      store_big_endian(header, index / PltLayout::kEntriesPerSegment, 1);
    }
    for (u32 group = get_plt_entry_size(size->get_bytes()); group-- > 0;) {
      store<u8>(address++, get_low_bits(size->get_bytes() >> 7 * group, 7) | (group != 0 ? 0x80 : 0));
    }
  }
};

}  // namespace j2k
