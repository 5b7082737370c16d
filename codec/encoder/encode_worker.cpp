#include "codec/encoder/encode_worker.h"

#include <algorithm>
#include <utility>

#include "codec/runtime/stopwatch.h"

namespace j2k {

EncoderPlans::EncoderPlans(const PictureFormat& format, const EncoderSettings& settings)
    : input(format, settings),
      encode(input.transform_format, input.settings),
      dwt(encode.layout, encode.parameters.siz, {encode.parameters.siz.area}, CodecDirection::encode),
      packets(encode) {}

EncodeWorker::EncodeWorker(Device& device, Stats& stats, const EncoderPlans& plans,
                           const BlockEncoderFactory& make_block_encoder, CodestreamPool& pool,
                           PeakCapacity& table_peak, SharedScratchDemand& shared_demand)
    : Worker(device, stats),
      device_(device),
      stats_(stats),
      pool_(pool),
      shared_demand_(shared_demand),
      plan_tables_(device),
      round_tables_(device, &table_peak),
      blocks_{plan_tables_.add(plans.encode.layout.blocks), static_cast<u32>(plans.encode.layout.blocks.size())},
      picture_reader_(device, stats, plans.input.format, plans.input.conversion, plans.input.xyz, plan_tables_,
                      get_stream()),
      transform_(plans.encode.layout, plans.dwt, plan_tables_),
      block_encoder_(make_block_encoder(blocks_, plan_tables_)),
      packet_writer_(plans.encode.layout, plans.packets, blocks_, plan_tables_) {
  plan_tables_.upload(get_stream());
}

void EncodeWorker::run(std::span<Task> batch, bool low_latency) {
  demand_ = shared_demand_.get_maximum(demand_);
  for (size_t slot = 0; slot < batch.size(); ++slot) {
    picture_reader_.begin_frame(slot, batch[slot].request.picture, get_stream());
    block_encoder_->begin_frame(slot, *batch[slot].request.rate);
    allocate_frame(slot);
  }
  bool is_assembled = false;
  do {
    enqueue_round(batch, low_latency);
    is_assembled = is_last_round(batch);
    if (is_assembled) packet_writer_.enqueue_assembly(get_stream());
    get_stream().synchronize(low_latency);
  } while (finish_round(batch));
  if (!is_assembled) packet_writer_.enqueue_assembly(get_stream());
  download_codestreams(batch, low_latency);
}

bool EncodeWorker::is_last_round(std::span<const Task> batch) const {
  for (size_t slot = 0; slot < batch.size(); ++slot) {
    const RoundRequest& request = block_encoder_->get_rate_control(slot).get_request();
    if (!batch[slot].error && !request.is_finished && !request.is_last) return false;
  }
  return true;
}

void EncodeWorker::allocate_frame(size_t slot) {
  const RatePlan& rate = block_encoder_->get_rate_control(slot).get_rate_plan();
  if (slot == slot_memory_.size()) slot_memory_.push_back({Arena(device_), Arena(device_, Arena::Kind::pinned)});
  ScratchPlan scratch;
  ScratchPlan readback;
  const auto [subbands, planes] = transform_.begin_frame(slot, rate.subband_bytes, rate.ll1_is_16bit, scratch);
  const u64 max_coded_bytes = block_encoder_->plan_memory(slot, {scratch, readback, planes, demand_});
  // The codestream overwrites the subbands.
  packet_writer_.begin_frame(slot, rate.limits.min_bytes, std::min(max_coded_bytes, rate.max_assembled_bytes), subbands,
                             scratch, readback);
  scratch.allocate(slot_memory_[slot].scratch);
  readback.allocate(slot_memory_[slot].readback);
  slot_memory_[slot].has_coefficients = false;
  shared_demand_.raise_to(demand_);
}

void EncodeWorker::enqueue_round(std::span<const Task> batch, bool low_latency) {
  round_tables_.reset();
  packet_writer_.begin_round();
  for (size_t slot = 0; slot < batch.size(); ++slot) {
    if (!batch[slot].error) add_frame_to_round(slot, low_latency);
  }
  clear_list_.add_tables(round_tables_);
  transform_.add_tables(round_tables_);
  block_encoder_->add_tables(round_tables_);
  packet_writer_.add_tables(round_tables_);

  Stream& stream = get_stream();
  round_tables_.upload(stream);
  clear_list_.enqueue(stream);
  transform_.enqueue_round(stream);
  block_encoder_->enqueue_round(stream, low_latency);
  packet_writer_.enqueue_measurement(stream);
}

void EncodeWorker::add_frame_to_round(size_t slot, bool low_latency) {
  const RateControl& rate_control = block_encoder_->get_rate_control(slot);
  const RoundRequest& request = rate_control.get_request();
  const QuantisationPlan& quantisation = rate_control.get_quantisation();
  if (!request.is_finished) {
    const SubbandParams* subbands = round_tables_.add(quantisation.subbands);
    if (!std::exchange(slot_memory_[slot].has_coefficients, true) || request.needs_transform) {
      transform_.add_frame(slot, picture_reader_.add_frame(slot, round_tables_), subbands, clear_list_);
    }
    block_encoder_->add_frame(slot, transform_.get_coefficients(slot, subbands), packet_writer_.get_sink(slot),
                              {round_tables_, clear_list_, low_latency});
  }
  packet_writer_.add_frame(slot, quantisation.header, block_encoder_->get_coded_bytes(slot), round_tables_);
  if (request.needs_measurement) packet_writer_.request_measurement(clear_list_);
}

bool EncodeWorker::finish_round(std::span<Task> batch) {
  using MemoryStatus = BlockEncoder::MemoryStatus;
  const Stopwatch stopwatch(stats_, "rate-control");
  bool needs_another_round = false;
  for (size_t slot = 0; slot < batch.size(); ++slot) {
    const RoundRequest& request = block_encoder_->get_rate_control(slot).get_request();
    if (batch[slot].error || request.is_finished) continue;
    MemoryStatus status = MemoryStatus::sufficient;
    try {
      status = block_encoder_->finish_round(slot, packet_writer_.get_size(slot), demand_);
      needs_another_round |= !request.is_finished;
    } catch (const Error&) {
      batch[slot].error = std::current_exception();
      needs_another_round = true;  // That round removes the frame from the packet writer's tables.
    }
    if (status == MemoryStatus::overflowed) block_encoder_->begin_frame(slot, *batch[slot].request.rate);
    if (status != MemoryStatus::sufficient) allocate_frame(slot);
  }
  return needs_another_round;
}

// The sizes are known, so each codestream takes a buffer of its size and one copy at bus speed.
void EncodeWorker::download_codestreams(std::span<Task> batch, bool low_latency) {
  for (size_t slot = 0; slot < batch.size(); ++slot) {
    if (batch[slot].error) continue;
    const size_t size = packet_writer_.get_size(slot).bytes;
    batch[slot].result = {pool_.acquire_buffer(size), size};
    enqueue_download(get_stream(), batch[slot].result.data.get(), packet_writer_.get_device_codestream(slot), size,
                     low_latency);
  }
  get_stream().synchronize(low_latency);
  for (const Task& task : batch) {
    if (task.error) continue;
    ++stats_.frame_count;
    stats_.codestream_bytes += task.result.size;
  }
}

}  // namespace j2k
