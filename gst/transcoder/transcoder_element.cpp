// cudaj2ktranscode: changes the block coder of JPEG 2000 frames between Part 1 and HT, and no coefficient.
//
//   gst-launch-1.0 filesrc location=in.jp2 ! cudaj2ktranscode ! filesink location=out.jph
#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "codec/api/transcoding/transcoder.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/codestream_box.h"
#include "gst/common/element_type.h"
#include "gst/common/elements.h"
#include "gst/common/encoding_frame.h"
#include "gst/common/memory/buffer_map.h"
#include "gst/common/memory/buffer_splitter.h"
#include "gst/transcoder/transcoder_caps.h"

namespace j2k {
namespace {

struct TranscoderProperties : CommonProperties {
  static PropertyTable<TranscoderProperties> make_table() {
    return {{&TranscoderProperties::coder,
             make_enum_spec<BlockCoder>(
                 "coder", "Coder", "The block coder of the output", "GstCudaJ2kTranscodeCoder",
                 {{BlockCoder::ht, "ht", "High-Throughput (Part 15)"}, {BlockCoder::part1, "classic", "Part 1"}},
                 kMutableInReady)},
            {&TranscoderProperties::max_pixels,
             g_param_spec_uint64("max-pixels", "Maximum pixels", "Reject larger images before allocating anything", 1,
                                 G_MAXUINT64, kDefaultMaxPixels, kMutableInReady)}};
  }

  BlockCoder coder{};
  uint64_t max_pixels{};
};

// Calls `function`, and adds the frame's index to the message of an error that concerns only that frame.
template <class Function>
auto call_for_input_frame(uint64_t frame_index, Function function) {
  try {
    return function();
  } catch (const Error& error) {
    if (error.get_scope() != ErrorScope::frame) throw;
    throw Error(ErrorOrigin(error.get_code(), error.get_location()), "frame ", frame_index, ": ", error.what());
  }
}

// One input codestream, without a box header that is a GstMemory of its own.
struct MappedCodestream {
  explicit MappedCodestream(BufferPtr input)
      : buffer(std::move(input)), map(buffer.get(), GST_MAP_READ, get_data_memory_index(buffer.get())) {}

  BufferPtr buffer;
  BufferMap map;
};

// The output buffer has one GstMemory for each codestream.
struct TranscodingFrame final : PendingFrame {
  bool wait() override { return results.wait(); }
  GstFlowReturn push() override {
    for (std::future<EncodedFrame>& result : results.get_futures())
      gst_buffer_append_memory(output.get(),
                               wrap_encoded_frame(call_for_input_frame(index, [&] { return result.get(); })));
    inputs.clear();
    return push_output(std::move(output));
  }

  uint64_t index = 0;
  std::deque<MappedCodestream> inputs;  // The frame, or its two fields.
  BufferPtr output{gst_buffer_new()};
  std::function<GstFlowReturn(BufferPtr)> push_output;
  FutureGroup<EncodedFrame> results;
};

GstPad* add_transcoder_pad(GstElement* element, const char* name) {
  GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);
  gst_element_add_pad(element, pad);
  return pad;
}

class TranscoderElement final : public ElementWithProperties<TranscoderProperties, CodecElementBase> {
 public:
  using Base = GstElement;
  using BaseClass = GstElementClass;

  explicit TranscoderElement(GstElement* element) : TranscoderElement(element, add_transcoder_pad(element, "sink")) {}

  static void init_class(GstElementClass* klass);

 private:
  using Type = ObjectType<TranscoderElement>;

  TranscoderElement(GstElement* element, GstPad* sink_pad);

  void report_latency(GstClockTime min, GstClockTime max) override;
  void reset_stream() override;
  GstStateChangeReturn change_state(GstStateChange transition);
  GstFlowReturn chain_buffer(BufferPtr buffer);
  GstFlowReturn submit_frames(std::vector<BufferPtr> codestreams);
  GstFlowReturn submit_frame(std::span<BufferPtr> codestreams, GstBuffer* metadata);
  void configure(const MappedCodestream& input, bool has_second_codestream);
  GstFlowReturn push_buffer(BufferPtr buffer);
  bool handle_sink_event(EventPtr event);
  bool handle_query(GstPad* pad, GstQuery* query);
  void push_pending_events();
  DecoderSettings get_parsing_settings() const;

  GstPad* sink_pad_;
  GstPad* source_pad_;
  std::atomic<GstClockTime> min_latency_ = 0, max_latency_ = 0;

  // The streaming thread changes the rest only while no frame is in flight, and the output thread only the last two.
  CapsPtr input_caps_;  // Null if upstream sends none.
  std::optional<BufferSplitter> splitter_;
  uint64_t next_frame_index_ = 0;
  std::optional<ImageInfo> image_;  // That of the frames since the last call of `configure`; unset if one is due.
  TranscoderSettings settings_;
  std::optional<Transcoder> transcoder_;
  bool needs_output_caps_ = false;
  std::vector<EventPtr> pending_events_;  // They must follow the first caps, which need a transcoded frame.
};

TranscoderElement::TranscoderElement(GstElement* element, GstPad* sink_pad)
    : ElementWithProperties(element, sink_pad, nullptr),
      sink_pad_(sink_pad),
      source_pad_(add_transcoder_pad(element, "src")) {
  gst_pad_set_chain_function(sink_pad_, [](GstPad*, GstObject* self, GstBuffer* buffer) {
    return call_and_post_errors(GST_ELEMENT_CAST(self),
                                [&] { return Type::get_impl(self).chain_buffer(BufferPtr(buffer)); });
  });
  gst_pad_set_event_function(sink_pad_, [](GstPad*, GstObject* self, GstEvent* event) -> gboolean {
    return Type::get_impl(self).handle_sink_event(EventPtr(event));
  });
  for (GstPad* pad : {sink_pad_, source_pad_}) {
    gst_pad_set_query_function(pad, [](GstPad* queried_pad, GstObject* self, GstQuery* query) -> gboolean {
      return Type::get_impl(self).handle_query(queried_pad, query);
    });
  }
}

void TranscoderElement::init_class(GstElementClass* klass) {
  gst_element_class_set_static_metadata(klass, "CUDA JPEG 2000 transcoder", "Codec/Converter/Video/Hardware",
                                        "Converts JPEG 2000 between Part 1 and High-Throughput without loss, with CUDA",
                                        "The gst-cudaj2k authors");
  Type::add_pad(klass, GST_PAD_SINK, make_transcoder_caps());
  Type::add_pad(klass, GST_PAD_SRC, make_transcoder_caps());
  klass->change_state = [](GstElement* self, GstStateChange transition) {
    return Type::get_impl(self).change_state(transition);
  };
}

void TranscoderElement::report_latency(GstClockTime min, GstClockTime max) {
  min_latency_ = min;
  max_latency_ = max;
  gst_element_post_message(get_element(), gst_message_new_latency(GST_OBJECT_CAST(get_element())));
}

void TranscoderElement::reset_stream() {
  input_caps_.reset();
  splitter_.reset();
  next_frame_index_ = 0;
  image_.reset();
  transcoder_.reset();
  pending_events_.clear();
}

GstStateChangeReturn TranscoderElement::change_state(GstStateChange transition) {
  const bool is_prepared = try_call(get_element(), [&] {
    if (transition == GST_STATE_CHANGE_NULL_TO_READY) open();
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) start();
  });
  if (!is_prepared) return GST_STATE_CHANGE_FAILURE;
  const GstStateChangeReturn result = Type::get_parent_class().change_state(get_element(), transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) stop();
  if (transition == GST_STATE_CHANGE_READY_TO_NULL) close();
  return result;
}

DecoderSettings TranscoderElement::get_parsing_settings() const {
  DecoderSettings settings;
  settings.max_pixels = get_properties().max_pixels;
  settings.accepts_floats = true;
  return settings;
}

GstFlowReturn TranscoderElement::chain_buffer(BufferPtr buffer) {
  if (!splitter_) splitter_.emplace(get_properties().max_pixels);
  const BufferFraming framing = choose_buffer_framing(buffer.get(), input_caps_.get());
  std::vector<BufferPtr> codestreams = splitter_->split_buffer(BufferPtr(gst_buffer_ref(buffer.get())), framing);
  if (framing == BufferFraming::aligned && codestreams.size() == 2) {
    configure(MappedCodestream(BufferPtr(gst_buffer_ref(codestreams[0].get()))), true);
    // The two fields of a frame stay in one buffer, unless each becomes a file.
    if (settings_.wrapping != Wrapping::file) return submit_frame(codestreams, buffer.get());
  }
  buffer.reset();
  return submit_frames(std::move(codestreams));
}

GstFlowReturn TranscoderElement::submit_frames(std::vector<BufferPtr> codestreams) {
  for (BufferPtr& codestream : codestreams) {
    const GstFlowReturn flow = submit_frame({&codestream, 1}, codestream.get());
    if (flow != GST_FLOW_OK) return flow;
  }
  return GST_FLOW_OK;
}

GstFlowReturn TranscoderElement::submit_frame(std::span<BufferPtr> codestreams, GstBuffer* metadata) {
  auto frame = std::make_unique<TranscodingFrame>();
  frame->push_output = [this](BufferPtr buffer) { return push_buffer(std::move(buffer)); };
  copy_buffer_metadata(frame->output.get(), metadata);
  for (BufferPtr& codestream : codestreams) frame->inputs.emplace_back(std::move(codestream));
  configure(frame->inputs[0], false);
  frame->index = next_frame_index_++;
  get_queue().submit(get_max_frames_in_flight(), [&](LaunchPolicy launch_policy) {
    for (const MappedCodestream& input : frame->inputs)
      frame->results.add(transcoder_->submit(input.map.get_bytes(), launch_policy));
    return std::move(frame);
  });
  return get_queue().take_flow();
}

// It does nothing if neither the caps nor the image have changed.
void TranscoderElement::configure(const MappedCodestream& input, bool has_second_codestream) {
  const std::span<const uint8_t> bytes = input.map.get_bytes();
  ImageInfo image;
  try {
    image = call_for_input_frame(next_frame_index_, [&] { return read_image_info(bytes, get_parsing_settings()); });
  } catch (const Error&) {
    get_queue().drain();  // The earlier frames are valid.
    throw;
  }
  if (!gst_pad_check_reconfigure(source_pad_) && image == image_) return;
  get_queue().drain();

  const Properties properties = get_properties();
  const bool is_interlaced = input_caps_ && read_caps_metadata(input_caps_.get()).scan > Scan::progressive;
  const bool is_field = image.labels.segment.unit == PictureUnit::field || (is_interlaced && has_second_codestream);
  TranscoderSettings settings{.coder = properties.coder, .max_pixels = properties.max_pixels};
  apply_stream_settings(settings, input_caps_.get(), source_pad_, bytes, is_field);
  if (!transcoder_ || settings != settings_ || !image_ || image.components != image_->components) {
    transcoder_.reset();
    transcoder_.emplace(get_backend().get_device(), image, settings, get_stats());
  }
  settings_ = settings;

  RawVideo video{.format = make_planar_format(image)};
  video.info.fps_n = static_cast<gint>(settings.frame_rate.numerator / (is_field ? 2 : 1));
  video.info.fps_d = static_cast<gint>(settings.frame_rate.denominator);
  configure_latency(video, Memory::device, transcoder_->get_optimal_frames_in_flight(), true);
  image_ = std::move(image);
  needs_output_caps_ = true;
}

GstFlowReturn TranscoderElement::push_buffer(BufferPtr buffer) {
  if (std::exchange(needs_output_caps_, false)) {
    const BufferMap map(buffer.get(), GST_MAP_READ, 0, 1);
    const CapsPtr caps =
        make_transcoded_caps(input_caps_.get(), settings_.wrapping, map.get_bytes(), get_parsing_settings());
    J2K_INFO(get_element(), "output caps: %" GST_PTR_FORMAT, caps.get());
    gst_pad_push_event(source_pad_, gst_event_new_caps(caps.get()));  // If it is rejected, so is the buffer.
  }
  push_pending_events();
  return gst_pad_push(source_pad_, buffer.release());
}

void TranscoderElement::push_pending_events() {
  for (EventPtr& event : std::exchange(pending_events_, {})) gst_pad_push_event(source_pad_, event.release());
}

bool TranscoderElement::handle_sink_event(EventPtr event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (!GST_EVENT_IS_SERIALIZED(event.get()))
    return gst_pad_event_default(sink_pad_, GST_OBJECT_CAST(get_element()), event.release());
  if (splitter_ && (type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT || type == GST_EVENT_SEGMENT_DONE))
    call_and_post_errors(get_element(), [&] { return submit_frames(splitter_->finish()); });
  prepare_for_sink_event(event.get());
  get_queue().drain();

  if (type == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event.get(), &caps);
    if (input_caps_ && gst_caps_is_equal(caps, input_caps_.get())) return true;
    J2K_INFO(get_element(), "input caps: %" GST_PTR_FORMAT, caps);
    input_caps_.reset(gst_caps_ref(caps));
    gst_pad_mark_reconfigure(source_pad_);
    return true;
  }
  if (type == GST_EVENT_FLUSH_STOP) {
    splitter_.reset();
    std::erase_if(pending_events_, [](const EventPtr& pending) {
      return !GST_EVENT_IS_STICKY(pending.get()) || GST_EVENT_TYPE(pending.get()) == GST_EVENT_SEGMENT;
    });
  } else if (type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT_DONE || type == GST_EVENT_GAP) {
    if (type == GST_EVENT_EOS) finish();
    if (type == GST_EVENT_GAP && input_caps_ && !gst_pad_has_current_caps(source_pad_))
      gst_pad_push_event(source_pad_, gst_event_new_caps(input_caps_.get()));  // A sink cannot preroll without caps.
    push_pending_events();
  } else if (type != GST_EVENT_STREAM_START && !gst_pad_has_current_caps(source_pad_)) {
    pending_events_.push_back(std::move(event));
    return true;
  }
  return gst_pad_push_event(source_pad_, event.release());
}

bool TranscoderElement::handle_query(GstPad* pad, GstQuery* query) {
  if (handle_context_query(query)) return true;
  if (pad == sink_pad_ && GST_QUERY_IS_SERIALIZED(query)) {
    if (!gst_pad_is_active(sink_pad_)) return false;  // Unlike events, serialised queries reach a stopped element.
    prepare_for_sink_query(query);
  }
  if (!gst_pad_query_default(pad, GST_OBJECT_CAST(get_element()), query)) return false;
  if (pad == source_pad_ && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
    gboolean is_live = FALSE;
    GstClockTime min = 0, max = 0;
    gst_query_parse_latency(query, &is_live, &min, &max);
    gst_query_set_latency(query, is_live, min + min_latency_, GST_CLOCK_TIME_IS_VALID(max) ? max + max_latency_ : max);
  }
  return true;
}

}  // namespace

GType get_transcoder_element_type() {
  static const GType type = ObjectType<TranscoderElement>::register_type(GST_TYPE_ELEMENT, "GstCudaJ2kTranscode");
  return type;
}

}  // namespace j2k
