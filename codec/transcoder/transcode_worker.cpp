#include "codec/transcoder/transcode_worker.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "codec/api/stream_splitter.h"
#include "codec/dwt/subband_params.h"
#include "codec/ht/block_coder.h"
#include "codec/layout/output_description.h"
#include "codec/part1/block_coder.h"
#include "codec/transcoder/guard_bits.h"

namespace j2k {
namespace {

// Calls `step`, and records an error that concerns only this frame.
template <class Step>
void run_frame_step(TranscodeWorker::Task& task, Step step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.get_scope() == ErrorScope::device) throw;
    task.error = std::current_exception();
  }
}

// Any codestream after the first would be lost.
void require_single_codestream(std::span<const u8> bytes, const Codestream& codestream) {
  constexpr size_t kEocBytes = 2;
  if (bytes.size() <= codestream.end_offset + kEocBytes) return;
  StreamSplitter splitter;
  splitter.push(bytes, true);
  while (const auto frame = splitter.read_frame()) {
    if (frame->kind == RangeKind::frame && frame->offset >= codestream.end_offset) {
      throw Error(ErrorCode::unsupported,
                  "a frame with several codestreams cannot be transcoded: another starts at byte ", frame->offset);
    }
  }
}

// Makes the block decoders write the coefficients that a BlockRecoder takes.
void select_midpoint_coefficients(std::span<SubbandParams> subbands) {
  for (SubbandParams& subband : subbands) {
    subband.reversible = false;
    subband.roi_shift = 0;
    // An invalid HT block can have one more magnitude bit, which must be detected.
    subband.is_32bit = subband.bit_plane_count + ((subband.style & BlockStyle::kHt) != 0 ? 2 : 1) > 15;
  }
}

void list_source_blocks(const BlockList& list, const Layout& layout, std::span<const SubbandParams> subbands,
                        std::vector<SourceBlock>& blocks) {
  blocks.resize(list.part1_jobs.size() + list.ht_jobs.size());
  const auto next = std::ranges::transform(list.part1_jobs, blocks.begin(), [](const Part1DecodeJob& job) {
    return SourceBlock{job.block, job.bytes, static_cast<u8>(job.top_bit_plane + 1),
                       static_cast<u8>(job.top_bit_plane - (job.pass_count - 1) / 3),
                       static_cast<u8>((job.pass_count - 1) % 3)};
  });
  std::ranges::transform(list.ht_jobs, next.out, [&](const HtDecodeJob& job) {
    return SourceBlock{job.block, job.cleanup_bytes + job.refinement_bytes,
                       subbands[layout.blocks[job.block].band].bit_plane_count, job.cleanup_bit_plane,
                       static_cast<u8>(job.pass_count - 1)};
  });
}

}  // namespace

TranscodePlan::TranscodePlan(CodingParameters source_parameters, const PacketOptions& packet_options, u64 max_pixels)
    : parameters(std::move(source_parameters)),
      options(packet_options),
      layout(parameters, {parameters.siz.area}, max_pixels),
      packet_orders(order_packets(parameters, layout, max_pixels)),
      packets(layout, packet_orders, options.division,
              options.has_plt && layout.precincts.size() <= PltLayout::kMaxPackets) {}

TranscodeWorker::TranscodeWorker(TranscodeContext& context)
    : Worker(context.device, context.stats),
      context_(context),
      plan_tables_(context.device),
      source_tables_(context.device, &context.source_peaks.tables),
      output_tables_(context.device, &context.output_peaks.tables),
      packet_parser_(context.device, context.stats, context.source_peaks.codestream),
      block_decoders_{make_part1_block_decoder({context.device, context.stats, context.source_peaks.part1_scratch}),
                      make_ht_block_decoder()},
      block_recoder_(context.settings.coder == BlockCoder::ht
                         ? make_ht_block_recoder(context.device, context.recoder_peak)
                         : make_part1_block_recoder({context.device, context.stats, context.recoder_peak})) {}

void TranscodeWorker::run(std::span<Task> batch, bool low_latency) {
  for (Task& task : batch) run_frame_step(task, [&] { parse_frame(task, low_latency); });
  transcode_parsed_frames(low_latency);
  // The totals change only here, since a batch that runs out of memory is repeated.
  for (const Task& task : batch) {
    ++(task.error ? context_.stats.damaged_frame_count : context_.stats.frame_count);
    if (!task.error) context_.stats.codestream_bytes += task.result.size;
  }
}

void TranscodeWorker::parse_frame(Task& task, bool low_latency) {
  const TranscoderSettings& settings = context_.settings;
  const std::span<const u8> bytes = task.request;
  Jp2Container container(bytes);
  const Codestream codestream = read_codestream(container.codestream, settings.max_pixels);
  if (codestream.error) throw Error(*codestream.error);
  require_single_codestream(bytes, codestream);
  DecoderSettings decoder_settings;
  decoder_settings.max_pixels = settings.max_pixels;
  decoder_settings.accepts_floats = true;
  const OutputDescription description(container, codestream, decoder_settings);
  FileBoxes boxes(bytes, container, description, settings);
  HeaderRewriter rewriter(bytes, codestream, description.image.labels, boxes.drops_source_boxes(), settings);
  // One launch covers only frames of one plan.
  if (!plan_ || plan_->parameters != codestream.parameters || plan_->options != rewriter.get_packet_options()) {
    transcode_parsed_frames(low_latency);
    rebuild_plan(codestream.parameters, rewriter.get_packet_options());
  }

  if (parsed_count_ == slots_.size()) {
    // Without coefficients, the size of a slot's memory depends mostly on the frame's content.
    slots_.push_back({parsed_count_ < sub_batch_frames_ ? Arena(context_.device)
                                                        : Arena(context_.device, context_.output_peaks.codestream),
                      Arena(context_.device, Arena::Kind::pinned)});
  }
  Slot& slot = slots_[parsed_count_];
  const auto prepare_subbands = [&](const PerTile<TileQuantisation>& quantisation) {
    compute_subband_params(plan_->parameters, plan_->layout, quantisation, CodecDirection::decode, slot.subbands);
    select_midpoint_coefficients(slot.subbands);
    allocate_subbands(plan_->layout, slot.subbands);
  };
  prepare_subbands(codestream.quantisation);
  if (const auto error = packet_parser_.parse_frame(parsed_count_, bytes, codestream, slot.subbands, get_stream()))
    throw Error(*error);
  const BlockList& blocks = packet_parser_.get_block_list(parsed_count_);
  if (const int change = choose_guard_bit_change(codestream, plan_->layout, slot.subbands, blocks,
                                                 settings.coder == BlockCoder::ht, rewriter.has_added_guard_bit())) {
    prepare_subbands(add_guard_bits(codestream.quantisation, change));
    rewriter.set_guard_bit_change(change);
  }

  slot.headers = rewriter.write_headers(plan_->layout, slot.subbands, plan_->packets);
  slot.boxes = std::move(boxes);
  slot.limits = settings.coder == BlockCoder::ht
                    ? ProfileLimits()
                    : ProfileLimits(rewriter.get_part1_rsiz(), plan_->parameters.siz, settings);
  list_source_blocks(blocks, plan_->layout, slot.subbands, source_blocks_);
  slot.max_output_bytes = block_recoder_->begin_frame(parsed_count_, source_blocks_, slot.subbands) +
                          slot.headers.main.bytes.size() + slot.headers.tile_parts.bytes.size();
  if (slot.max_output_bytes + plan_->packets.get_max_overhead_bytes() > UINT32_MAX) {
    throw Error(ErrorCode::over_limit, "transcoding a frame of ", description.image.width, "x",
                description.image.height, " with ", source_blocks_.size(), " coded blocks could need more than 4 GiB");
  }
  slot.task = &task;
  ++parsed_count_;
}

void TranscodeWorker::rebuild_plan(const CodingParameters& parameters, const PacketOptions& options) {
  plan_.reset();
  plan_ = std::make_unique<TranscodePlan>(parameters, options, context_.settings.max_pixels);
  const Layout& layout = plan_->layout;
  sub_batch_frames_ =
      block_recoder_->has_readback() ? UINT32_MAX : ceil_div(context_.sub_batch_bytes, layout.subband_bytes + 1);
  plan_tables_.reset();
  const DeviceBlockTable blocks{plan_tables_.add(layout.blocks), static_cast<u32>(layout.blocks.size())};
  packet_parser_.set_plan(layout, plan_->packet_orders, UINT32_MAX);
  for (const auto& decoder : block_decoders_) decoder->set_plan(layout, layout.subband_bytes, blocks, plan_tables_);
  block_recoder_->set_plan(layout, blocks, plan_tables_);
  packet_writer_.emplace(layout, plan_->packets, blocks, plan_tables_);
  plan_tables_.upload(get_stream());
}

void TranscodeWorker::transcode_parsed_frames(bool low_latency) {
  if (parsed_count_ != 0) {
    upload_source_tables(low_latency);
    enqueue_decoding(low_latency);
    if (block_recoder_->has_readback()) get_stream().synchronize(low_latency);
    enqueue_encoding(low_latency);
    get_stream().synchronize(low_latency);
  }
  for (size_t slot = 0; slot < parsed_count_; ++slot)
    run_frame_step(*slots_[slot].task, [&] { enqueue_result(slot, low_latency); });
  get_stream().synchronize(low_latency);
  parsed_count_ = 0;
}

void TranscodeWorker::upload_source_tables(bool low_latency) {
  source_tables_.reset();
  packet_parser_.begin_batch(parsed_count_);
  for (const auto& decoder : block_decoders_) decoder->begin_batch();
  block_recoder_->begin_batch();

  for (size_t index = 0; index < parsed_count_; ++index) {
    Slot& slot = slots_[index];
    ScratchPlan scratch;
    ScratchPlan readback;
    const ScratchPlan::Region coefficient_region =
        scratch.add(slot.coefficients, index < sub_batch_frames_ ? plan_->layout.subband_bytes : 0);
    for (const auto& decoder : block_decoders_)
      decoder->begin_frame(index, packet_parser_.get_block_list(index), low_latency, scratch);
    block_recoder_->plan_memory(index, scratch, readback);
    // The codestream overwrites the coefficients.
    packet_writer_->begin_frame(index, slot.headers.min_bytes, slot.max_output_bytes, coefficient_region, scratch,
                                readback);
    scratch.allocate(slot.scratch);
    readback.allocate(slot.readback);

    const BlockDecodeFrame frame{packet_parser_.add_frame(index, source_tables_),
                                 {slots_[index % sub_batch_frames_].coefficients, source_tables_.add(slot.subbands)}};
    for (const auto& decoder : block_decoders_) decoder->add_frame(index, frame, source_tables_);
    block_recoder_->add_frame(index, frame.coefficients, packet_writer_->get_sink(index), source_tables_);
  }

  for (const auto& decoder : block_decoders_) decoder->add_tables(source_tables_);
  block_recoder_->add_tables(source_tables_);
  source_tables_.upload(get_stream());
}

void TranscodeWorker::enqueue_decoding(bool low_latency) {
  Stream& stream = get_stream();
  for (const auto& decoder : block_decoders_) decoder->enqueue_entropy_decoding(stream);
  for (size_t first_slot = 0; first_slot < parsed_count_; first_slot += sub_batch_frames_) {
    const size_t frame_count = std::min(sub_batch_frames_, parsed_count_ - first_slot);
    for (const auto& decoder : block_decoders_) decoder->enqueue_reconstruction(stream, first_slot, frame_count);
    block_recoder_->enqueue_sub_batch(stream, first_slot, frame_count, low_latency);
  }
}

void TranscodeWorker::enqueue_encoding(bool low_latency) {
  output_tables_.reset();
  packet_writer_->begin_round();
  for (size_t slot = 0; slot < parsed_count_; ++slot) {
    const TranscodedHeaders& headers = slots_[slot].headers;
    const u8* coded_bytes = block_recoder_->add_output(slot, {output_tables_, clear_list_, low_latency});
    packet_writer_->add_frame(slot, headers.main, coded_bytes, output_tables_, headers.tile_parts);
    packet_writer_->request_measurement(clear_list_);
    clear_list_.add(packet_writer_->get_sink(slot).blocks, plan_->layout.blocks.size());
  }
  clear_list_.add_tables(output_tables_);
  block_recoder_->add_output_tables(output_tables_);
  packet_writer_->add_tables(output_tables_);

  Stream& stream = get_stream();
  output_tables_.upload(stream);
  clear_list_.enqueue(stream);
  block_recoder_->enqueue_output(stream);
  packet_writer_->enqueue_measurement(stream);
  packet_writer_->enqueue_assembly(stream);
}

// The size is known, so the frame takes a buffer of its size and one copy at bus speed.
void TranscodeWorker::enqueue_result(size_t slot_index, bool low_latency) {
  const Slot& slot = slots_[slot_index];
  if (const auto error = packet_parser_.get_block_error(slot_index)) throw Error(*error);
  block_recoder_->finish_frame(slot_index);
  const CodestreamSize& size = packet_writer_->get_size(slot_index);
  slot.limits.check_size(size);

  const size_t file_size = slot.boxes.get_file_size(size.bytes);
  slot.task->result = {context_.pool.acquire_buffer(file_size), file_size};
  u8* const file = slot.task->result.data.get();
  slot.boxes.write_boxes(file, size.bytes);
  enqueue_download(get_stream(), file + slot.boxes.get_codestream_offset(),
                   packet_writer_->get_device_codestream(slot_index), size.bytes, low_latency);
}

}  // namespace j2k
