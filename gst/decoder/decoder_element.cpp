// cudaj2kdec: JPEG 2000 to raw video.
//
//   gst-launch-1.0 multifilesrc location=%02d.j2c caps=image/x-jpc ! cudaj2kdec ! cudadownload ! fakesink
#include <algorithm>
#include <exception>
#include <format>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "codec/api/decoder.h"
#include "codec/api/headers/image_info_cache.h"
#include "codec/api/runtime.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/caps/video_format.h"
#include "gst/common/caps/xyz_caps.h"
#include "gst/common/element_type.h"
#include "gst/common/elements.h"
#include "gst/common/logging.h"
#include "gst/common/memory/buffer_splitter.h"
#include "gst/common/memory/codestream_pool_query.h"
#include "gst/common/memory/fields.h"
#include "gst/common/memory/pools.h"
#include "gst/decoder/coded_frame.h"
#include "gst/decoder/decode_error_policy.h"
#include "gst/decoder/decoder_properties.h"
#include "gst/decoder/decoding_frame.h"
#include "gst/decoder/dimension_validator.h"
#include "gst/decoder/field_pairer.h"
#include "gst/decoder/output/output_negotiation.h"
#include "gst/decoder/output/output_state.h"
#include "gst/decoder/qos_policy.h"

namespace j2k {
namespace {

// Returns whether the source reads a numbered sequence of files, one in each buffer.
bool has_multifile_source(GstPad* sink_pad) {
  const QueryPtr query(gst_query_new_uri());
  gchar* text = nullptr;
  if (gst_pad_peer_query(sink_pad, query.get())) gst_query_parse_uri(query.get(), &text);
  const StringPtr uri(text);
  // multifilesrc misspells its scheme in this query.
  return uri && (gst_uri_has_protocol(uri.get(), "multifile") || gst_uri_has_protocol(uri.get(), "multifle"));
}

class DecoderElement final : public ElementWithProperties<DecoderProperties, CodecElementBase> {
 public:
  using Base = GstVideoDecoder;
  using BaseClass = GstVideoDecoderClass;
  using Type = ElementType<DecoderElement>;

  explicit DecoderElement(Base* base);

  static void init_class(BaseClass* klass);

  void apply_properties() override;
  void start() override;
  bool handle_sink_query(GstQuery* query) override;
  void set_format(StatePtr state);
  GstFlowReturn handle_frame(FramePtr frame);
  void prepare_for_sink_event(GstEvent* event) override;
  GstFlowReturn finish() override;

 private:
  void report_latency(GstClockTime min, GstClockTime max) override { gst_video_decoder_set_latency(base_, min, max); }
  void reset_stream() override;
  GstFlowReturn chain_buffer(BufferPtr buffer);
  GstFlowReturn chain_frames(std::vector<BufferPtr> frames);
  FramePosition locate_frame(const GstVideoCodecFrame& frame);
  GstFlowReturn decode_frame(FramePtr& frame, FramePosition position, GstBuffer* replacement = nullptr);
  GstFlowReturn replace_frame(FramePtr& frame, FramePosition position);
  GstFlowReturn submit_held_frames();
  template <class StartFrame>
  GstFlowReturn submit_frame(FramePtr& frame, bool may_skip, StartFrame start_frame);
  GstFlowReturn acquire_output_buffer(GstVideoCodecFrame& frame);
  bool is_configured_for(const ImageInfo& header, const CodedFrame& input) const;
  GstFlowReturn configure(const ImageInfo& header, const CodedFrame& input);
  bool negotiate();
  bool decide_allocation(GstQuery* query) noexcept;

  // The state that lasts from the first buffer until the element stops.
  struct StreamState {
    StreamState(DecoderElement& element, const DecoderStreamConfig& config)
        : config(config),
          is_file_sequence(has_multifile_source(element.base_->sinkpad)),
          splitter(config.settings.max_pixels),
          pairer(element.get_element(), config.field_coding),
          negotiator(element.base_, element.get_backend().get_cuda_context() != nullptr, config.settings.max_pixels),
          context{element.base_,
                  element.get_backend().get_cuda_context(),
                  *element.get_stats(),
                  element.qos_policy_,
                  {element.base_, element.get_property_store(), config.settings.max_pixels},
                  FrameReplacer(element.base_)} {}

    DecoderStreamConfig config;
    bool is_file_sequence;
    BufferSplitter splitter;
    FieldPairer pairer;
    ImageInfoCache header_cache;
    DimensionValidator dimension_validator;
    OutputNegotiator negotiator;
    DecodeContext context;
    uint64_t next_frame_index = 0;
    GstFlowReturn last_flow = GST_FLOW_OK;
    // The output was configured for a frame with these two values.
    ImageInfo header;                                 // That of one codestream.
    std::optional<uint32_t> discardable_level_count;  // Set only if the output is scaled.
    std::vector<uint8_t> icc_profile;                 // That of the output's tag.
    DecoderSettings decoder_settings;
    ObjectPtr<GstBufferPool> pool;
  };

  Base* base_;
  GstPadChainFunction base_chain_;
  StatePtr input_state_;  // Null if upstream sends no caps.
  bool needs_configure_ = true;
  bool is_after_flush_ = false;
  bool has_byte_segment_ = false;
  QosPolicy qos_policy_;
  std::exception_ptr pool_error_;
  std::optional<StreamState> stream_;
  std::mutex codestream_pool_mutex_;
  std::shared_ptr<CodestreamPool> codestream_pool_;  // Null while stopped, and on the CPU backend.
};

DecoderElement::DecoderElement(Base* base)
    : ElementWithProperties(GST_ELEMENT_CAST(base), base->sinkpad, &base->stream_lock),
      base_(base),
      base_chain_(GST_PAD_CHAINFUNC(base->sinkpad)),
      qos_policy_(base) {
  // The base class's parsing mode would lose the buffers' metas, so the chain function splits the frames first.
  gst_video_decoder_set_packetized(base, TRUE);
  gst_pad_set_chain_function(base->sinkpad, [](GstPad*, GstObject* self, GstBuffer* buffer) {
    return call_and_post_errors(GST_ELEMENT_CAST(self),
                                [&] { return Type::get_impl(self).chain_buffer(BufferPtr(buffer)); });
  });
  // Only the codestream describes the image, so any caps with a supported media type are accepted.
  gst_video_decoder_set_use_default_pad_acceptcaps(base, TRUE);
  GST_PAD_SET_ACCEPT_TEMPLATE(base->sinkpad);
  GST_PAD_SET_ACCEPT_INTERSECT(base->sinkpad);  // Older demuxers do not name the codec of an unknown track.
}

void DecoderElement::init_class(BaseClass* klass) {
  // The codestream gives the size. The base class would require it in the caps, which a file source cannot provide.
  klass->getcaps = [](Base* base, GstCaps* filter) {
    CapsPtr caps(gst_pad_get_pad_template_caps(GST_VIDEO_DECODER_SINK_PAD(base)));
    return filter ? gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST) : caps.release();
  };
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "CUDA JPEG 2000 decoder", "Codec/Decoder/Video/Hardware",
      "Decodes JPEG 2000, both Part 1 and High-Throughput, with CUDA", "The gst-cudaj2k authors");
  Type::add_pad(klass, GST_PAD_SINK, make_decoder_sink_caps());
  // For a gap before the first frame the base class takes the first entry, which must work on any backend.
  Type::add_pad(klass, GST_PAD_SRC, make_raw_caps({Memory::host, Memory::device}));

  klass->drain = [](Base* base) { return Type::get_impl(base).drain(); };
  klass->negotiate = [](Base* base) -> gboolean { return Type::get_impl(base).negotiate(); };
  klass->decide_allocation = [](Base* base, GstQuery* query) -> gboolean {
    return Type::get_impl(base).decide_allocation(query);
  };
}

void DecoderElement::apply_properties() {
  CodecElementBase::apply_properties();
  gboolean is_qos_enabled = TRUE;
  g_object_get(base_, "qos", &is_qos_enabled, nullptr);  // GstVideoDecoder owns this property, and has no getter.
  qos_policy_.set_enabled(is_qos_enabled);
}

void DecoderElement::start() {
  constexpr size_t kMaxPinnedCodestreamCount = 256;
  CodecElementBase::start();
  const std::shared_ptr<Device>& device = get_backend().get_device();
  const std::scoped_lock lock(codestream_pool_mutex_);
  if (!device->is_host()) codestream_pool_ = std::make_shared<CodestreamPool>(device, kMaxPinnedCodestreamCount);
}

bool DecoderElement::handle_sink_query(GstQuery* query) {
  if (CodecElementBase::handle_sink_query(query)) return true;
  const std::scoped_lock lock(codestream_pool_mutex_);
  return handle_codestream_pool_query(query, codestream_pool_);
}

void DecoderElement::set_format(StatePtr state) {
  input_state_ = std::move(state);
  if (stream_) stream_->pairer.reset_detection();
  needs_configure_ = true;
}

GstFlowReturn DecoderElement::chain_buffer(BufferPtr buffer) {
  if (!stream_) stream_.emplace(*this, make_stream_config(get_properties()));
  const BufferFraming framing =
      choose_buffer_framing(buffer.get(), input_state_ ? input_state_->caps : nullptr, stream_->is_file_sequence);
  return chain_frames(stream_->pairer.pair_fields(stream_->splitter.split_buffer(std::move(buffer), framing),
                                                  input_state_.get(), framing != BufferFraming::chunk));
}

GstFlowReturn DecoderElement::chain_frames(std::vector<BufferPtr> frames) {
  GstFlowReturn flow = GST_FLOW_OK;
  for (BufferPtr& frame : frames) {
    if (flow != GST_FLOW_OK && flow != GST_FLOW_NOT_LINKED) break;
    flow = base_chain_(base_->sinkpad, GST_OBJECT_CAST(base_), frame.release());
    stream_->last_flow = flow;
  }
  return flow;
}

void DecoderElement::prepare_for_sink_event(GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_FLUSH_STOP) is_after_flush_ = true;
  if (type == GST_EVENT_SEGMENT) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event, &segment);
    has_byte_segment_ = segment->format == GST_FORMAT_BYTES;
  }
  switch (stream_ ? type : GST_EVENT_UNKNOWN) {
    case GST_EVENT_FLUSH_STOP:
      stream_->splitter = BufferSplitter(stream_->config.settings.max_pixels);
      stream_->pairer.flush();
      stream_->context.replacer.get_held_frames().clear();
      qos_policy_.reset();
      break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_GAP:
    case GST_EVENT_EOS:  // No frame continues across these events.
      call_and_post_errors(get_element(), [&] {
        std::vector<BufferPtr> frames = stream_->pairer.pair_fields(stream_->splitter.finish(), input_state_.get());
        stream_->pairer.finish(frames);
        return chain_frames(std::move(frames));
      });
      // The base class forwards these events at once, and the held frames' pending events must precede them.
      if (type == GST_EVENT_SEGMENT_DONE || type == GST_EVENT_GAP || type == GST_EVENT_EOS)
        stream_->context.replacer.release_held_frames();
      break;
    default:
      break;
  }
  CodecElementBase::prepare_for_sink_event(event);
}

GstFlowReturn DecoderElement::finish() {
  const GstFlowReturn flow = CodecElementBase::finish();
  // Upstream cannot report this flow if the last frame was pushed after its last buffer. With no demuxer, no other
  // stream can be linked, so the pipeline would never preroll.
  if (stream_ && stream_->last_flow == GST_FLOW_NOT_LINKED && has_byte_segment_) {
    post_flow_error(get_element(), GST_FLOW_NOT_LINKED);
    return GST_FLOW_NOT_LINKED;
  }
  return flow == GST_FLOW_OK && stream_ ? stream_->context.error_policy.finish_stream() : flow;
}

GstFlowReturn DecoderElement::handle_frame(FramePtr frame) {
  const FramePosition position = locate_frame(*frame);
  GstFlowReturn flow = GST_FLOW_OK;
  try {
    flow = decode_frame(frame, position);
  } catch (const std::exception& error) {
    get_queue().drain();  // Earlier frames are pushed first.
    ++get_stats()->damaged_frame_count;
    flow = stream_->context.error_policy.report_lost_frame(frame->input_buffer, error, position);
    if (flow == GST_FLOW_OK && !GST_BUFFER_FLAG_IS_SET(frame->input_buffer, GST_BUFFER_FLAG_DECODE_ONLY))
      flow = replace_frame(frame, position);
  }
  if (frame) gst_video_decoder_release_frame(base_, frame.release());
  return flow != GST_FLOW_OK ? flow : get_queue().take_flow();
}

// Frames are counted from 0. After a seek, the count continues from the index that the timestamp implies.
FramePosition DecoderElement::locate_frame(const GstVideoCodecFrame& frame) {
  const GstSegment& segment = base_->input_segment;
  const GstClockTime duration =
      input_state_ ? get_frame_duration(input_state_->info).value_or(frame.duration) : frame.duration;
  const bool has_duration = GST_CLOCK_TIME_IS_VALID(duration) && duration != 0;
  if ((std::exchange(is_after_flush_, false) || segment.rate < 0) && has_duration) {
    guint64 time = 0;
    if (gst_segment_to_stream_time_full(&segment, GST_FORMAT_TIME, frame.pts, &time) > 0)
      stream_->next_frame_index = (time + duration / 2) / duration;
  }
  const uint64_t index = stream_->next_frame_index;
  if (!GST_BUFFER_FLAG_IS_SET(frame.input_buffer, GST_BUFFER_FLAG_DECODE_ONLY)) ++stream_->next_frame_index;
  return {index, GST_CLOCK_TIME_IS_VALID(frame.pts) || !has_duration ? frame.pts : index * duration};
}

// Decodes the frame's input, or `replacement` if that is not null. Takes ownership of `frame` if it is queued.
GstFlowReturn DecoderElement::decode_frame(FramePtr& frame, FramePosition position, GstBuffer* replacement) {
  StreamState& stream = *stream_;
  auto input = std::make_unique<CodedFrame>(replacement ? replacement : frame->input_buffer);
  input->is_replacement = replacement != nullptr;
  const DecoderSettings settings = stream.config.get_settings(input->fields.has_value());
  const ImageInfo& header = stream.header_cache.read_image_info(input->get_codestream(), settings);
  J2K_LOG(base_, "frame %" G_GUINT64_FORMAT ": %zu bytes, %ux%u, %zu components, %s", position.index,
          gst_buffer_get_size(input->buffer.get()), header.width, header.height, header.components.size(),
          input->fields ? "two fields" : "one codestream");
  stream.dimension_validator.validate_frame(header, input->get_codestream(), settings);

  const bool configures_output = !is_configured_for(header, *input);
  GstFlowReturn flow = configures_output ? configure(header, *input) : GST_FLOW_OK;
  // An autoplugger links downstream only after it has seen caps. Renegotiating here gives the first frame the same
  // conversion as the others.
  if (flow == GST_FLOW_OK && configures_output && gst_pad_needs_reconfigure(base_->srcpad))
    flow = configure(header, *input);
  if (flow == GST_FLOW_OK) flow = submit_held_frames();
  if (flow != GST_FLOW_OK) return flow;
  return submit_frame(frame, !configures_output, [&](LaunchPolicy launch_policy) {
    return std::make_unique<DecodingFrame>(stream.context, frame, position, input, launch_policy);
  });
}

// Outputs the last good picture for a frame that cannot be decoded, or else black. No frame may be in flight.
GstFlowReturn DecoderElement::replace_frame(FramePtr& frame, FramePosition position) try {
  FrameReplacer& replacer = stream_->context.replacer;
  if (GstBuffer* replacement = replacer.get_last_good_frame()) return decode_frame(frame, position, replacement);
  replacer.hold_frame(std::move(frame));
  return needs_configure_ ? GST_FLOW_OK : submit_held_frames();
} catch (const std::exception& error) {
  // Downstream or the device cannot take the replacement either. That error becomes fatal with the next frames.
  J2K_DEBUG(base_, "frame %" G_GUINT64_FORMAT " cannot be replaced: %s", position.index, error.what());
  get_queue().drain();
  return frame ? gst_video_decoder_drop_frame(base_, frame.release()) : GST_FLOW_OK;
}

GstFlowReturn DecoderElement::submit_held_frames() {
  GstFlowReturn flow = GST_FLOW_OK;
  for (auto& frames = stream_->context.replacer.get_held_frames(); !frames.empty(); frames.pop_front()) {
    FramePtr& frame = frames.front();
    flow = submit_frame(frame, false,
                        [&](LaunchPolicy) { return std::make_unique<BlackFrame>(stream_->context, std::move(frame)); });
    if (frame) break;
  }
  return flow;
}

// Gives `frame` an output buffer and queues the result of `start_frame(LaunchPolicy)`, which takes ownership of it.
template <class StartFrame>
GstFlowReturn DecoderElement::submit_frame(FramePtr& frame, bool may_skip, StartFrame start_frame) {
  GstFlowReturn flow = GST_FLOW_OK;
  const auto acquire_and_start = [&](LaunchPolicy launch_policy) -> std::unique_ptr<PendingFrame> {
    // Lateness is tested here, since QoS events arrive during the wait for queue capacity.
    if (may_skip && qos_policy_.is_late(frame.get())) {
      J2K_DEBUG(base_, "the frame at %" GST_TIME_FORMAT " is late; skipping it", GST_TIME_ARGS(frame->pts));
      return std::make_unique<SkippedFrame>(base_, std::move(frame));
    }
    flow = acquire_output_buffer(*frame);
    return flow == GST_FLOW_OK ? start_frame(launch_policy) : nullptr;
  };
  try {
    get_queue().submit(qos_policy_.limit_frames_in_flight(get_max_frames_in_flight()), acquire_and_start);
  } catch (const Error& error) {
    if (error.get_code() != ErrorCode::out_of_device_memory || !frame || frame->output_buffer) throw;
    get_queue().freeze_adaptive_limit();
    get_queue().drain();  // The frames in flight then return their buffers to the pool.
    get_queue().submit(1, acquire_and_start);
  }
  return flow;
}

// The base class's allocation would hold the stream lock while it waits, which would block the output thread.
GstFlowReturn DecoderElement::acquire_output_buffer(GstVideoCodecFrame& frame) {
  gst_clear_buffer(&frame.output_buffer);  // A frame that is being replaced may have one.
  const GstFlowReturn flow = gst_buffer_pool_acquire_buffer(stream_->pool.get(), &frame.output_buffer, nullptr);
  if (flow != GST_FLOW_ERROR) return flow;
  const bool is_cuda = GST_IS_CUDA_BUFFER_POOL(stream_->pool.get());
  throw Error(is_cuda ? ErrorCode::out_of_device_memory : ErrorCode::out_of_host_memory,
              "an additional output buffer could not be allocated");
}

void DecoderElement::reset_stream() {
  stream_.reset();
  input_state_.reset();
  needs_configure_ = true;
  is_after_flush_ = false;
  qos_policy_.reset();
  const std::scoped_lock lock(codestream_pool_mutex_);
  codestream_pool_.reset();
}

bool DecoderElement::is_configured_for(const ImageInfo& header, const CodedFrame& input) const {
  const StreamState& stream = *stream_;
  return !needs_configure_ && header == stream.header &&
         input.get_flagged_field_order() == stream.context.flagged_field_order &&
         !gst_pad_needs_reconfigure(base_->srcpad) &&
         (!stream.discardable_level_count ||
          stream.discardable_level_count == input.count_discardable_levels(stream.decoder_settings));
}

GstFlowReturn DecoderElement::configure(const ImageInfo& header, const CodedFrame& input) {
  StreamState& stream = *stream_;
  DecodeContext& context = stream.context;
  const SourceVideo video =
      describe_source_video(header, input, stream.config, input_state_.get(), stream.splitter.has_found_mxf());
  const bool has_separate_fields = video.has_separate_fields();

  get_queue().drain();
  needs_configure_ = true;
  gst_pad_check_reconfigure(base_->srcpad);
  const OutputFormat output = stream.negotiator.choose_output(video);
  const auto [width, height] = output.geometry.size;
  DecoderSettings settings = stream.config.get_settings(has_separate_fields);
  stream.discardable_level_count =
      output.geometry.scaled_area ? std::optional(input.count_discardable_levels(settings)) : std::nullopt;
  settings.range = video.metadata.range;
  settings.conversion = make_output_conversion(output, stream.discardable_level_count.value_or(0));

  const PictureFormat format = to_picture_format(output.format, width, height);
  if (!context.decoder || header != stream.header || format != context.video.format ||
      settings != stream.decoder_settings) {
    J2K_INFO(base_, "new %s decoder: %ux%u to %ux%u %s%s", header.has_part1_blocks ? "Part 1" : "HT", header.width,
             video.frame.height, width, height, gst_video_format_to_string(output.format),
             output.keeps_samples ? "" : ", converted");
    ImageInfo image = video.frame;
    image.height = header.height;
    context.decoder.reset();
    context.decoder =
        std::make_unique<Decoder>(get_backend().get_device(), image,
                                  has_separate_fields ? get_field_format(format) : format, settings, get_stats());
    stream.header = header;
    stream.decoder_settings = settings;
    context.video.format = format;
  }
  if (const auto profile = get_output_icc_profile(video, output); !std::ranges::equal(profile, stream.icc_profile)) {
    set_icc_profile_tag(base_, profile);
    stream.icc_profile.assign(profile.begin(), profile.end());
  }
  context.flagged_field_order = input.get_flagged_field_order();
  context.keeps_samples = output.keeps_samples;
  context.video.info = set_output_state(base_, input_state_.get(), video, output);
  configure_latency(context.video, output.memory,
                    ceil_div(context.decoder->get_optimal_frames_in_flight(), has_separate_fields ? 2U : 1U),
                    header.has_part1_blocks);

  // The virtual function is called directly, since gst_video_decoder_negotiate would clear a reconfigure request that
  // arrived after the caps query.
  pool_error_ = nullptr;
  if (!Type::get_parent_class().negotiate(base_)) {
    if (GST_PAD_IS_FLUSHING(base_->srcpad)) return GST_FLOW_FLUSHING;
    if (pool_error_) std::rethrow_exception(pool_error_);
    throw NegotiationError(std::format("downstream rejected the output caps for {}x{} {}", width, height,
                                       gst_video_format_to_string(output.format)));
  }
  stream.pool.reset(gst_video_decoder_get_buffer_pool(base_));
  needs_configure_ = false;
  return GST_FLOW_OK;
}

// The base class calls this when it finishes a frame after downstream requested new caps. Frames in flight already have
// their format and buffers, so the change takes effect with the next input frame.
bool DecoderElement::negotiate() {
  J2K_DEBUG(base_, "renegotiation requested; the next input frame reconfigures the output");
  needs_configure_ = true;
  return !get_queue().empty() || Type::get_parent_class().negotiate(base_);
}

// Stores any exception for `configure` to rethrow, so that DecodeErrorPolicy decides whether it is fatal.
bool DecoderElement::decide_allocation(GstQuery* query) noexcept {
  try {
    decide_pool(query, get_backend(), get_max_frames_in_flight());
    return true;
  } catch (const std::exception&) {
    pool_error_ = std::current_exception();
    return false;
  }
}

}  // namespace

GType get_decoder_element_type() {
  static const GType type = DecoderElement::Type::register_type(GST_TYPE_VIDEO_DECODER, "GstCudaJ2kDec");
  return type;
}

}  // namespace j2k
