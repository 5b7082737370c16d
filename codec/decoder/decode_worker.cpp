#include "codec/decoder/decode_worker.h"

#include <algorithm>
#include <string>
#include <utility>

#include "codec/dwt/subband_params.h"
#include "codec/ht/block_coder.h"
#include "codec/part1/block_coder.h"

namespace j2k {
namespace {

std::string describe_image(const ImageInfo& image) {
  std::string text = concatenate(image.width, "x", image.height, " with ", image.components.size(), " components");
  if (!image.components.empty()) text += concatenate(" of ", +image.components[0].depth, " bits");
  return text;
}

}  // namespace

DecodeWorker::DecodeWorker(Device& device, Stats& stats, const DecoderConfig& config, PeakCapacities& peak_capacities,
                           SharedBufferPool& coefficient_pool, size_t sub_batch_frames)
    : Worker(device, stats),
      device_(device),
      stats_(stats),
      config_(config),
      coefficient_pool_(coefficient_pool),
      sub_batch_frames_(sub_batch_frames),
      plan_tables_(device),
      batch_tables_(device, &peak_capacities.tables),
      packet_parser_(device, stats, peak_capacities.codestream),
      block_decoders_{make_part1_block_decoder({device, stats, peak_capacities.part1_scratch}),
                      make_ht_block_decoder()},
      picture_writer_(device, stats, config, get_stream()) {}

void DecodeWorker::run(std::span<Task> batch, bool low_latency) {
  for (Task& task : batch) {
    try {
      parse_frame(task, low_latency);
    } catch (const Error& error) {
      if (error.get_scope() == ErrorScope::device) throw;
      task.error = std::current_exception();
    }
  }
  decode_parsed_frames(low_latency);
  // The totals change only here, since a batch that runs out of memory is repeated.
  for (const Task& task : batch) {
    if (task.error || task.result.codestream_error) ++stats_.damaged_frame_count;
    if (task.error) continue;
    ++stats_.frame_count;
    stats_.codestream_bytes += task.request.bytes.size();
  }
}

void DecodeWorker::parse_frame(Task& task, bool low_latency) {
  const std::span<const u8> bytes = task.request.bytes;
  Jp2Container container(bytes);
  const Codestream codestream = read_codestream(container.codestream, config_.settings.max_pixels);
  const OutputDescription description(container, codestream, config_.settings);
  const ImageInfo& image = description.image;
  if (image.width != config_.image.width || image.height != config_.image.height ||
      image.components != config_.image.components || (config_.xyz && !image.can_convert_xyz)) {
    throw Error(ErrorCode::format_mismatch, "the codestream (", describe_image(image),
                ") differs in size, components or colour transform from the image that the decoder was created for (",
                describe_image(config_.image), ")");
  }
  if (!plan_ || plan_->parameters != codestream.parameters) {  // One launch covers only frames of one plan.
    decode_parsed_frames(low_latency);
    rebuild_plan(codestream.parameters);
  }

  if (parsed_count_ == slots_.size()) slots_.push_back({Arena(device_)});
  Slot& slot = slots_[parsed_count_];
  compute_subband_params(plan_->parameters, plan_->layout, codestream.quantisation, CodecDirection::decode,
                         slot.subbands);
  subband_bytes_ = std::max(subband_bytes_, allocate_subbands(plan_->layout, slot.subbands));
  picture_writer_.get_channel_mapping(parsed_count_)
      .configure(config_, plan_->parameters.siz, plan_->window, description.channels, std::move(container.palette));
  const std::optional<Error> packet_error =
      packet_parser_.parse_frame(parsed_count_, bytes, codestream, slot.subbands, get_stream());
  task.result.codestream_error = codestream.error ? codestream.error : packet_error;
  slot.task = &task;
  ++parsed_count_;
}

void DecodeWorker::rebuild_plan(const CodingParameters& parameters) {
  plan_.reset();
  subband_bytes_ = 0;
  plan_ = std::make_unique<DecodePlan>(parameters, config_.settings, device_.is_host());
  const Layout& layout = plan_->layout;
  plan_tables_.reset();
  const DeviceBlockTable blocks{plan_tables_.add(layout.blocks), static_cast<u32>(layout.blocks.size())};
  packet_parser_.set_plan(layout, plan_->packet_orders, config_.settings.max_layers);
  for (const auto& decoder : block_decoders_)
    decoder->set_plan(layout, plan_->dwt.coefficient_bytes, blocks, plan_tables_);
  transform_.set_plan(plan_->dwt, blocks, plan_tables_);
  picture_writer_.add_plan_tables(plan_tables_);
  plan_tables_.upload(get_stream());
}

void DecodeWorker::decode_parsed_frames(bool low_latency) {
  if (parsed_count_ != 0) {
    upload_batch_tables(low_latency);
    enqueue_kernels();
  }
  get_stream().synchronize(low_latency);
  coefficients_.reset();
  for (size_t slot = 0; slot < parsed_count_; ++slot) {
    std::optional<Error>& error = slots_[slot].task->result.codestream_error;
    if (!error) error = packet_parser_.get_block_error(slot);
  }
  parsed_count_ = 0;
}

void DecodeWorker::upload_batch_tables(bool low_latency) {
  batch_tables_.reset();
  packet_parser_.begin_batch(parsed_count_);
  for (const auto& decoder : block_decoders_) decoder->begin_batch();
  transform_.begin_batch();

  for (size_t slot = 0; slot < parsed_count_; ++slot) {
    const BlockList& blocks = packet_parser_.get_block_list(slot);
    ScratchPlan scratch;
    for (const auto& decoder : block_decoders_) decoder->begin_frame(slot, blocks, low_latency, scratch);
    picture_writer_.begin_frame(slot, slots_[slot].task->request.picture, scratch, get_stream());
    scratch.allocate(slots_[slot].scratch);
  }

  const size_t frame_bytes = subband_bytes_ + plan_->dwt.plane_bytes;
  coefficients_ = coefficient_pool_.acquire_buffer(frame_bytes * std::min(sub_batch_frames_, parsed_count_));
  for (size_t slot = 0; slot < parsed_count_; ++slot) {
    const BlockList& blocks = packet_parser_.get_block_list(slot);
    const CoefficientBuffer coefficients{coefficients_->get_data() + slot % sub_batch_frames_ * frame_bytes,
                                         batch_tables_.add(slots_[slot].subbands)};
    transform_.add_frame(coefficients, subband_bytes_, picture_writer_.add_frame(slot, batch_tables_), blocks.occupancy,
                         blocks.empty_blocks, batch_tables_);
    const BlockDecodeFrame frame{packet_parser_.add_frame(slot, batch_tables_), coefficients};
    for (const auto& decoder : block_decoders_) decoder->add_frame(slot, frame, batch_tables_);
  }

  for (const auto& decoder : block_decoders_) decoder->add_tables(batch_tables_);
  transform_.add_tables(batch_tables_);
  batch_tables_.upload(get_stream());
}

void DecodeWorker::enqueue_kernels() {
  Stream& stream = get_stream();
  for (const auto& decoder : block_decoders_) decoder->enqueue_entropy_decoding(stream);
  coefficients_->enqueue_exclusive(stream, [&] {
    for (size_t first_slot = 0; first_slot < parsed_count_; first_slot += sub_batch_frames_) {
      const size_t frame_count = std::min(sub_batch_frames_, parsed_count_ - first_slot);
      for (const auto& decoder : block_decoders_) decoder->enqueue_reconstruction(stream, first_slot, frame_count);
      transform_.enqueue_sub_batch(stream, first_slot, frame_count);
    }
  });
  for (size_t slot = 0; slot < parsed_count_; ++slot) picture_writer_.enqueue_output(slot, stream);
}

}  // namespace j2k
