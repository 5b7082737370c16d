// Orders the encoder's steps for a batch of frames.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>

#include "codec/api/encoder.h"
#include "codec/dwt/forward_transform.h"
#include "codec/encoder/input_plan.h"
#include "codec/pixel/picture_reader.h"
#include "codec/runtime/codestream_pool.h"
#include "codec/runtime/scheduling/frame_queue.h"
#include "codec/runtime/scheduling/worker.h"
#include "codec/tier1/block_encoder.h"
#include "codec/tier2/packet_writer.h"

namespace j2k {

// The immutable tables that all workers of an encoder share.
struct EncoderPlans {
  // Throws Error if the settings are invalid for the format.
  EncoderPlans(const PictureFormat& format, const EncoderSettings& settings);

  InputPlan input;
  EncodePlan encode;
  DwtPlan dwt;
  PacketPlan packets;
};

struct EncodeRequest {
  Picture picture;
  std::shared_ptr<const RatePlan> rate;
};

// PictureReader > ForwardTransform > BlockEncoder > PacketWriter. A batch runs in rounds, each of which ends with one
// synchronisation. In a round, each frame gets the steps that its rate control requests.
class EncodeWorker : public Worker {
 public:
  using Task = FrameTask<EncodeRequest, EncodedFrame>;
  using BlockEncoderFactory =
      std::function<std::unique_ptr<BlockEncoder>(DeviceBlockTable, TableUploader& plan_tables)>;

  EncodeWorker(Device& device, Stats& stats, const EncoderPlans& plans, const BlockEncoderFactory& make_block_encoder,
               CodestreamPool& pool, PeakCapacity& table_peak, SharedScratchDemand& shared_demand);

  void run(std::span<Task> batch, bool low_latency);

 private:
  struct SlotMemory {
    Arena scratch, readback;
    bool has_coefficients = false;
  };

  void allocate_frame(size_t slot);
  void enqueue_round(std::span<const Task> batch, bool low_latency);
  bool is_last_round(std::span<const Task> batch) const;
  void add_frame_to_round(size_t slot, bool low_latency);
  // Returns whether the batch needs another round.
  bool finish_round(std::span<Task> batch);
  void download_codestreams(std::span<Task> batch, bool low_latency);

  Device& device_;
  Stats& stats_;
  CodestreamPool& pool_;
  SharedScratchDemand& shared_demand_;
  ScratchDemand demand_;
  TableUploader plan_tables_, round_tables_;
  ClearList clear_list_;
  std::deque<SlotMemory> slot_memory_;
  DeviceBlockTable blocks_;

  PictureReader picture_reader_;
  ForwardTransform transform_;
  std::unique_ptr<BlockEncoder> block_encoder_;
  PacketWriter packet_writer_;
};

}  // namespace j2k
