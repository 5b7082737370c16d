#include "codec/tier2/packet_writer.h"

#include "codec/tier2/plt_kernel.h"

namespace j2k {

PacketWriter::PacketWriter(const Layout& layout, const PacketPlan& plan, DeviceBlockTable blocks,
                           TableUploader& plan_tables)
    : layout_(layout),
      plan_(plan),
      arguments_{blocks.bind_frames<PacketFrame>(nullptr), plan_tables.add(layout.precinct_bands),
                 plan_tables.add(plan.packet_indices),     plan_tables.add(plan.packets),
                 plan_tables.add(plan.tile_parts),         static_cast<u32>(plan.packets.size()),
                 static_cast<u32>(plan.tile_parts.size()), plan.layer_count,
                 get_tlm_layout(plan.tile_part_tiles),     plan.has_plt} {}

void PacketWriter::begin_frame(size_t slot, u32 min_bytes, u64 max_coded_bytes, ScratchPlan::Region dead_region,
                               ScratchPlan& scratch, ScratchPlan& readback) {
  if (slot == slots_.size()) slots_.emplace_back();
  PacketFrame& frame = slots_[slot];
  frame.min_bytes = min_bytes;
  scratch.add_alias(dead_region, frame.codestream, plan_.get_max_overhead_bytes() + max_coded_bytes);
  const size_t entry_count = layout_.blocks.size() * plan_.layer_count;
  scratch.add(frame.encoded_blocks, entry_count);
  scratch.add(frame.nodes, layout_.tag_tree_node_count);
  scratch.add(frame.block_headers, entry_count);
  scratch.add(frame.block_offsets, entry_count);
  scratch.add(frame.packet_headers, plan_.packet_header_capacity);
  scratch.add(frame.packet_sizes, plan_.packets.size());
  scratch.add(frame.tile_part_layouts, plan_.tile_parts.size());
  readback.add(frame.size, 1);
}

EncodedBlockSink PacketWriter::get_sink(size_t slot) const {
  return {slots_[slot].encoded_blocks, slots_[slot].nodes, arguments_.precinct_bands};
}

void PacketWriter::begin_round() {
  all_frames_.clear();
  measured_frames_.clear();
}

void PacketWriter::add_frame(size_t slot, const MainHeader& header, const u8* coded_bytes, TableUploader& tables,
                             const TilePartSegments& segments) {
  PacketFrame& frame = slots_[slot];
  frame.coded_bytes = coded_bytes;
  frame.main_header = tables.add(header.bytes);
  frame.main_header_bytes = header.bytes.size();
  frame.tile_part_segments = segments.bytes.empty() ? nullptr : tables.add(segments.bytes);
  frame.tile_part_segment_offsets = segments.bytes.empty() ? nullptr : tables.add(segments.offsets);
  frame.tlm_offset = header.tlm_offset;
  all_frames_.push_back(frame);
}

void PacketWriter::request_measurement(ClearList& clear_list) {
  const PacketFrame& frame = all_frames_.get_host_frames().back();
  clear_list.add(frame.nodes, layout_.tag_tree_node_count);
  measured_frames_.push_back(frame);
}

void PacketWriter::add_tables(TableUploader& tables) {
  all_frames_.add_to(tables);
  measured_frames_.add_to(tables);
}

PacketKernel PacketWriter::bind_frames(const FrameTable<PacketFrame>& frames) const {
  PacketKernel arguments = arguments_;
  arguments.frames = frames.get_device_frames();
  return arguments;
}

void PacketWriter::enqueue_measurement(Stream& stream) const {
  const PacketKernel arguments = bind_frames(measured_frames_);
  const size_t frame_count = measured_frames_.size();
  launch(stream, EncodeBlockHeadersKernel{arguments}, ceil_div(arguments.block_count, kWarpSize), frame_count);
  launch(stream, WritePacketHeadersKernel{arguments}, arguments.packet_count, frame_count);
  launch(stream, ComputePacketOffsetsKernel{arguments}, 1, frame_count);
}

void PacketWriter::enqueue_assembly(Stream& stream) const {
  const PacketKernel arguments = bind_frames(all_frames_);
  launch(stream, AssembleCodestreamKernel{arguments}, arguments.block_count + arguments.packet_count + 1,
         all_frames_.size());
  if (plan_.has_plt) {
    launch(stream, WritePltKernel{arguments}, ceil_div(arguments.packet_count, kWarpSize), all_frames_.size());
  }
}

}  // namespace j2k
