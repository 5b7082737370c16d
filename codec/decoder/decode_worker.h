// Orders the decoder's steps for a batch of frames.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "codec/api/decoder.h"
#include "codec/decoder/decode_plan.h"
#include "codec/dwt/inverse_transform.h"
#include "codec/pixel/picture_writer.h"
#include "codec/runtime/scheduling/frame_queue.h"
#include "codec/runtime/scheduling/shared_buffer_pool.h"
#include "codec/runtime/scheduling/worker.h"
#include "codec/tier1/block_decoder.h"
#include "codec/tier2/packet_parser.h"

namespace j2k {

struct DecodeRequest {
  std::span<const u8> bytes;
  Picture picture;
};

// PacketParser > BlockDecoder > InverseTransform > PictureWriter. Entropy decoding takes the whole batch at once, and
// needs no coefficient buffers. The later steps take it in sub-batches, which use one buffer of
// `coefficient_pool` in turn.
class DecodeWorker : public Worker {
 public:
  using Task = FrameTask<DecodeRequest, DecodeResult>;

  DecodeWorker(Device& device, Stats& stats, const DecoderConfig& config, PeakCapacities& peak_capacities,
               SharedBufferPool& coefficient_pool, size_t sub_batch_frames);
  // A worker ends when memory is short, or with its decoder.
  ~DecodeWorker() { coefficient_pool_.clear(); }

  void run(std::span<Task> batch, bool low_latency);

 private:
  struct Slot {
    Arena scratch;
    std::vector<SubbandParams> subbands = {};
    Task* task = nullptr;
  };

  void parse_frame(Task& task, bool low_latency);
  void rebuild_plan(const CodingParameters& parameters);
  void decode_parsed_frames(bool low_latency);
  void upload_batch_tables(bool low_latency);
  void enqueue_kernels();

  Device& device_;
  Stats& stats_;
  const DecoderConfig& config_;
  SharedBufferPool& coefficient_pool_;
  std::shared_ptr<SharedBuffer> coefficients_;  // Null between batches.
  size_t sub_batch_frames_;
  std::unique_ptr<const DecodePlan> plan_;
  u64 subband_bytes_ = 0;  // The maximum over the frames of this plan.
  TableUploader plan_tables_, batch_tables_;
  std::deque<Slot> slots_;
  size_t parsed_count_ = 0;  // The slots that are in use.

  PacketParser packet_parser_;
  std::array<std::unique_ptr<BlockDecoder>, 2> block_decoders_;
  InverseTransform transform_;
  PictureWriter picture_writer_;
};

}  // namespace j2k
