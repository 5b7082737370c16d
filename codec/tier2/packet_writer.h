// The encoder's Tier-2 step: writes packet headers, measures each frame, and assembles its codestream.
#pragma once

#include <deque>
#include <span>

#include "codec/runtime/clear_list.h"
#include "codec/runtime/scratch_plan.h"
#include "codec/syntax/header_writer.h"
#include "codec/tier2/header_kernels.h"
#include "codec/tier2/packet_plan.h"

namespace j2k {

class PacketWriter {
 public:
  PacketWriter(const Layout& layout, const PacketPlan& plan, DeviceBlockTable blocks, TableUploader& plan_tables);

  // The codestream is written last, so it shares the memory of `dead_region`, which must be dead after the last round.
  void begin_frame(size_t slot, u32 min_bytes, u64 max_coded_bytes, ScratchPlan::Region dead_region,
                   ScratchPlan& scratch, ScratchPlan& readback);
  EncodedBlockSink get_sink(size_t slot) const;

  void begin_round();
  // Every frame that is to be assembled is added in every round, since `enqueue_assembly` uses the last round's tables.
  void add_frame(size_t slot, const MainHeader& header, const u8* coded_bytes, TableUploader& tables,
                 const TilePartSegments& segments = {});
  // Measures the frame that was added last.
  void request_measurement(ClearList& clear_list);
  void add_tables(TableUploader& tables);
  void enqueue_measurement(Stream& stream) const;
  // The result of the frame's last measurement.
  const CodestreamSize& get_size(size_t slot) const { return *slots_[slot].size; }

  void enqueue_assembly(Stream& stream) const;
  const u8* get_device_codestream(size_t slot) const { return slots_[slot].codestream; }

 private:
  PacketKernel bind_frames(const FrameTable<PacketFrame>& frames) const;

  const Layout& layout_;
  const PacketPlan& plan_;
  PacketKernel arguments_;
  std::deque<PacketFrame> slots_;
  FrameTable<PacketFrame> all_frames_, measured_frames_;
};

}  // namespace j2k
