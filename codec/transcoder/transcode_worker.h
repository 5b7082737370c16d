// Orders the transcoder's steps for a batch of frames.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "codec/api/transcoding/transcoder.h"
#include "codec/runtime/codestream_pool.h"
#include "codec/runtime/scheduling/frame_queue.h"
#include "codec/runtime/scheduling/worker.h"
#include "codec/tier1/block_decoder.h"
#include "codec/tier1/block_recoder.h"
#include "codec/tier2/packet_parser.h"
#include "codec/tier2/packet_writer.h"
#include "codec/transcoder/file_boxes.h"
#include "codec/transcoder/header_rewriter.h"
#include "codec/transcoder/profile_limits.h"

namespace j2k {

// The source and the output have the same geometry, and the same order of precincts.
struct TranscodePlan {
  TranscodePlan(CodingParameters source_parameters, const PacketOptions& packet_options, u64 max_pixels);

  CodingParameters parameters;
  PacketOptions options;
  Layout layout;
  std::vector<PacketOrder> packet_orders;
  PacketPlan packets;
};

// What the workers of one transcoder share.
struct TranscodeContext {
  Device& device;
  Stats& stats;
  TranscoderSettings settings;
  CodestreamPool& pool;
  u64 sub_batch_bytes = 64'000'000;  // The approximate size of a sub-batch's coefficients.
  PeakCapacities source_peaks = {}, output_peaks = {};
  PeakCapacity recoder_peak = 0;
};

// PacketParser > BlockDecoder > BlockRecoder > PacketWriter. As in the decoder, the kernels that access coefficients
// take the batch in sub-batches, which share those buffers.
class TranscodeWorker : public Worker {
 public:
  using Task = FrameTask<std::span<const u8>, EncodedFrame>;

  explicit TranscodeWorker(TranscodeContext& context);

  void run(std::span<Task> batch, bool low_latency);

 private:
  struct Slot {
    Arena scratch, readback;
    Task* task = nullptr;
    std::vector<SubbandParams> subbands = {};
    u8* coefficients = nullptr;  // Only the slots of the first sub-batch have any.
    u64 max_output_bytes = 0;    // Without the overhead that PacketPlan bounds.
    TranscodedHeaders headers = {};
    FileBoxes boxes = {};
    ProfileLimits limits = {};
  };

  void parse_frame(Task& task, bool low_latency);
  void rebuild_plan(const CodingParameters& parameters, const PacketOptions& options);
  void transcode_parsed_frames(bool low_latency);
  void upload_source_tables(bool low_latency);
  void enqueue_decoding(bool low_latency);
  void enqueue_encoding(bool low_latency);
  void enqueue_result(size_t slot, bool low_latency);

  TranscodeContext& context_;
  std::unique_ptr<const TranscodePlan> plan_;
  size_t sub_batch_frames_ = 1;
  TableUploader plan_tables_, source_tables_, output_tables_;
  ClearList clear_list_;
  std::deque<Slot> slots_;
  size_t parsed_count_ = 0;  // The slots that are in use.
  std::vector<SourceBlock> source_blocks_;

  PacketParser packet_parser_;
  std::array<std::unique_ptr<BlockDecoder>, 2> block_decoders_;
  std::unique_ptr<BlockRecoder> block_recoder_;
  std::optional<PacketWriter> packet_writer_;
};

}  // namespace j2k
