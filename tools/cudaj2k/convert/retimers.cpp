#include "tools/cudaj2k/convert/retimers.h"

#include <gst/audio/audio.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "codec/api/runtime.h"
#include "gst/common/memory/buffer_map.h"
#include "tools/cudaj2k/common/progress_bar.h"

namespace j2k::tool {
namespace {

// A longer gap is taken to be a corrupt timestamp, which would otherwise fill the disk.
constexpr GstClockTimeDiff kMaxGap = 600 * GST_SECOND;

// The pads, events and queries of an element that replaces the timestamps, the segment and one field of the caps.
class Retimer {
 public:
  Retimer(const char* rate_field, GstClockTimeDiff start_time) : rate_field_(rate_field), start_time_(start_time) {}
  virtual ~Retimer() = default;
  Retimer(const Retimer&) = delete;
  Retimer& operator=(const Retimer&) = delete;

  // The returned element owns `retimer`.
  static GstElement* add_to_pipeline(Pipeline& pipeline, std::unique_ptr<Retimer> retimer) {
    static const GType type = g_type_register_static_simple(GST_TYPE_ELEMENT, "CudaJ2kRetimer", sizeof(GstElementClass),
                                                            nullptr, sizeof(GstElement), nullptr, GTypeFlags{});
    auto* element = static_cast<GstElement*>(g_object_new(type, nullptr));
    retimer->pipeline_ = &pipeline;
    for (GstPad* pad : {retimer->sink_pad_, retimer->source_pad_}) {
      gst_pad_set_element_private(pad, retimer.get());
      GST_PAD_SET_PROXY_ALLOCATION(pad);
      gst_element_add_pad(element, pad);
    }
    gst_pad_set_chain_function(retimer->sink_pad_, on_buffer);
    gst_pad_set_event_function(retimer->sink_pad_, on_event);
    gst_pad_set_query_function(retimer->sink_pad_, on_query);
    g_object_set_data_full(G_OBJECT(element), "retimer", retimer.release(),
                           [](gpointer data) { delete static_cast<Retimer*>(data); });
    gst_bin_add(GST_BIN(pipeline.get_element()), element);
    return element;
  }

 protected:
  // Changes the input's caps to the output's.
  virtual void set_rate(GstCaps* caps) = 0;
  // `time` is the buffer's, from the start time.
  virtual GstFlowReturn handle_buffer(BufferPtr buffer, std::optional<GstClockTimeDiff> time) = 0;
  // Pushes any buffer that is held, before new caps or the end of the stream.
  virtual void drain(bool /*is_end_of_stream*/) {}

  // Pushes `unit_count` frames or samples directly after the previous ones.
  GstFlowReturn push_buffer(BufferPtr buffer, uint64_t unit_count, FrameRate rate) {
    buffer.reset(gst_buffer_make_writable(buffer.release()));
    FrameTimeline{rate}.stamp_buffer(buffer.get(), pushed_unit_count_, unit_count);
    pushed_unit_count_ += unit_count;
    buffer->dts = GST_CLOCK_TIME_NONE;
    GST_BUFFER_FLAG_UNSET(buffer.get(), GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC);
    return gst_pad_push(source_pad_, buffer.release());
  }

  uint64_t get_pushed_unit_count() const { return pushed_unit_count_; }

 private:
  static Retimer& get_retimer(GstPad* pad) { return *static_cast<Retimer*>(gst_pad_get_element_private(pad)); }

  static GstFlowReturn on_buffer(GstPad* pad, GstObject* /*element*/, GstBuffer* buffer) {
    Retimer& self = get_retimer(pad);
    GstFlowReturn flow = GST_FLOW_ERROR;
    self.pipeline_->call_or_fail([&] { flow = self.clip_and_handle_buffer(BufferPtr(buffer)); });
    return flow;
  }

  // Demuxers leave it to decoders to discard what an edit list excludes, but uncompressed streams have none.
  GstFlowReturn clip_and_handle_buffer(BufferPtr buffer) {
    const GstSegment segment = get_segment(sink_pad_);
    if (segment.format != GST_FORMAT_TIME || !GST_BUFFER_PTS_IS_VALID(buffer.get()))
      return handle_buffer(std::move(buffer), std::nullopt);
    const GstClockTime duration = GST_BUFFER_DURATION_IS_VALID(buffer.get()) ? buffer->duration : 0;
    // Timestamps are rounded, so the frame before a cut can overlap it slightly.
    const GstClockTime end_time = buffer->pts + duration - std::min<GstClockTime>(duration, GST_USECOND);
    if (end_time < segment.start || buffer->pts >= segment.stop) return GST_FLOW_OK;
    guint64 magnitude = 0;
    const int sign = gst_segment_to_running_time_full(&segment, GST_FORMAT_TIME, buffer->pts, &magnitude);
    const GstClockTimeDiff time = sign * static_cast<gint64>(magnitude) - start_time_;
    if (time - previous_time_ > kMaxGap) {
      throw Error(ErrorCode::over_limit, "the input's timestamps jump from ", format_time(previous_time_), " to ",
                  format_time(time), "; the maximum gap is ", format_time(kMaxGap));
    }
    previous_time_ = std::max<GstClockTimeDiff>(0, time);
    return handle_buffer(std::move(buffer), time);
  }

  static gboolean on_event(GstPad* pad, GstObject* /*element*/, GstEvent* event) {
    Retimer& self = get_retimer(pad);
    return self.pipeline_->call_or_fail([&] { return self.handle_event(MiniObjectPtr<GstEvent>(event)); });
  }

  gboolean handle_event(MiniObjectPtr<GstEvent> event) {
    const GstEventType type = GST_EVENT_TYPE(event.get());
    if (type == GST_EVENT_GAP || (type == GST_EVENT_SEGMENT && std::exchange(has_segment_, true))) return TRUE;
    if (type == GST_EVENT_SEGMENT) {
      GstSegment segment;
      gst_segment_init(&segment, GST_FORMAT_TIME);
      event.reset(gst_event_new_segment(&segment));
    }
    if (type == GST_EVENT_CAPS || type == GST_EVENT_EOS) drain(type == GST_EVENT_EOS);
    if (type == GST_EVENT_CAPS) {
      GstCaps* input_caps = nullptr;
      gst_event_parse_caps(event.get(), &input_caps);
      const CapsPtr caps(gst_caps_copy(input_caps));
      set_rate(caps.get());
      event.reset(gst_event_new_caps(caps.get()));
    }
    return gst_pad_push_event(source_pad_, event.release());
  }

  // Upstream may have any rate. Downstream reports unacceptable caps itself, with the cause.
  static gboolean on_query(GstPad* pad, GstObject* element, GstQuery* query) {
    if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
      gst_query_set_accept_caps_result(query, TRUE);
      return TRUE;
    }
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return gst_pad_query_default(pad, element, query);
    const Retimer& self = get_retimer(pad);
    CapsPtr caps(gst_caps_make_writable(gst_pad_peer_query_caps(self.source_pad_, nullptr)));
    for (guint i = 0; i < gst_caps_get_size(caps.get()); ++i)
      gst_structure_remove_field(gst_caps_get_structure(caps.get(), i), self.rate_field_);
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    if (filter) caps.reset(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
    gst_query_set_caps_result(query, caps.get());
    return TRUE;
  }

  const char* rate_field_;
  GstClockTimeDiff start_time_;
  Pipeline* pipeline_ = nullptr;
  GstPad* sink_pad_ = gst_pad_new("sink", GST_PAD_SINK);
  GstPad* source_pad_ = gst_pad_new("src", GST_PAD_SRC);
  bool has_segment_ = false;
  GstClockTimeDiff previous_time_ = 0;
  uint64_t pushed_unit_count_ = 0;
};

// A frame is held until the next one's timestamp says how many output frames it fills. Unlike keeping the previous
// frame, that leaves one reference to each buffer, so that it can be modified in place and returns to its pool.
class PictureRetimer : public Retimer {
 public:
  explicit PictureRetimer(const PictureTimeline& timeline)
      : Retimer("framerate", timeline.start_time),
        timeline_(timeline),
        counter_(timeline.timing.source_rate, timeline.timing.may_drop_frames) {}

 private:
  void set_rate(GstCaps* caps) override {
    const FrameRate rate = timeline_.timing.output_rate;
    gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, rate.numerator, rate.denominator, nullptr);
  }

  GstFlowReturn handle_buffer(BufferPtr buffer, std::optional<GstClockTimeDiff> time) override {
    const GstClockTimeDiff start_time = time.value_or(held_end_time_);
    const GstFlowReturn flow = held_frame_ ? push_held_frame(count_output_frames(start_time)) : GST_FLOW_OK;
    const bool has_duration =
        GST_BUFFER_DURATION_IS_VALID(buffer.get()) && buffer->duration < static_cast<GstClockTime>(kMaxGap);
    held_end_time_ =
        start_time + static_cast<gint64>(has_duration ? buffer->duration
                                                      : FrameTimeline{timeline_.timing.source_rate}.get_timestamp(1));
    held_frame_ = std::move(buffer);
    return flow;
  }

  void drain(bool is_end_of_stream) override {
    if (!held_frame_) return;
    uint64_t count = count_output_frames(held_end_time_);
    if (is_end_of_stream && get_pushed_unit_count() + count < timeline_.min_frame_count)
      count = timeline_.min_frame_count - get_pushed_unit_count();
    push_held_frame(count);
    if (is_end_of_stream && repeated_count_ + dropped_count_ > 0) {
      print_message(std::format("{} frames are repetitions and {} were dropped, to give {} frames at {} per second",
                                repeated_count_, dropped_count_, get_pushed_unit_count(),
                                format_frame_rate(timeline_.timing.output_rate)));
    }
  }

  uint64_t count_output_frames(GstClockTimeDiff end_time) {
    if (const std::optional<uint64_t> count = counter_.count_output_frames(end_time)) return *count;
    throw Error(ErrorCode::unsupported, "near ", format_time(std::max<GstClockTimeDiff>(0, end_time)),
                ", the input has more than its declared ", format_frame_rate(timeline_.timing.source_rate),
                " frames per second; state the output's frame rate to allow dropping frames");
  }

  GstFlowReturn push_held_frame(uint64_t count) {
    BufferPtr frame = std::move(held_frame_);
    dropped_count_ += count == 0 ? 1 : 0;
    GstFlowReturn flow = GST_FLOW_OK;
    for (; count > 1 && flow == GST_FLOW_OK; --count, ++repeated_count_) {
      BufferPtr copy(gst_buffer_copy(frame.get()));  // It shares the memory.
      gst_buffer_add_parent_buffer_meta(copy.get(), frame.get());
      flow = push_buffer(std::move(copy), 1, timeline_.timing.output_rate);
    }
    return count == 0 || flow != GST_FLOW_OK ? flow : push_buffer(std::move(frame), 1, timeline_.timing.output_rate);
  }

  PictureTimeline timeline_;
  FrameCounter counter_;
  BufferPtr held_frame_;
  GstClockTimeDiff held_end_time_ = 0;
  uint64_t repeated_count_ = 0, dropped_count_ = 0;
};

class SoundRetimer : public Retimer {
 public:
  SoundRetimer(GstClockTimeDiff start_time, double speed) : Retimer("rate", start_time), speed_(speed) {}

 private:
  void set_rate(GstCaps* caps) override {
    gst_audio_info_from_caps(&input_, caps);
    output_rate_ = {static_cast<uint32_t>(std::lround(input_.rate * speed_)), 1};
    gst_caps_set_simple(caps, "rate", G_TYPE_INT, output_rate_.numerator, nullptr);
  }

  GstFlowReturn handle_buffer(BufferPtr buffer, std::optional<GstClockTimeDiff> time) override {
    const auto sample_count = static_cast<int64_t>(gst_buffer_get_size(buffer.get()) / input_.bpf);
    int64_t gap = time ? std::llround(static_cast<double>(*time) * input_.rate / GST_SECOND) -
                             static_cast<int64_t>(get_pushed_unit_count())
                       : 0;
    // Containers round timestamps, and a capture's clocks drift, so only an error of over 20 ms is corrected.
    if (is_aligned_ && std::abs(gap) <= input_.rate / 50) gap = 0;
    is_aligned_ = gap + sample_count > 0;
    if (!is_aligned_) return GST_FLOW_OK;
    for (; gap > 0; gap -= std::min<int64_t>(gap, input_.rate)) {
      if (const GstFlowReturn flow = push_silence(std::min<int64_t>(gap, input_.rate)); flow != GST_FLOW_OK)
        return flow;
    }
    if (gap < 0) buffer.reset(gst_audio_buffer_truncate(buffer.release(), input_.bpf, -gap, sample_count + gap));
    return push_buffer(std::move(buffer), sample_count + gap, output_rate_);
  }

  GstFlowReturn push_silence(uint64_t sample_count) {
    BufferPtr buffer(gst_buffer_new_allocate(nullptr, sample_count * input_.bpf, nullptr));
    gst_audio_format_info_fill_silence(input_.finfo, BufferMap(buffer.get(), GST_MAP_WRITE).get_bytes().data(),
                                       sample_count * input_.bpf);
    return push_buffer(std::move(buffer), sample_count, output_rate_);
  }

  double speed_;
  GstAudioInfo input_{};
  FrameRate output_rate_;
  bool is_aligned_ = false;
};

}  // namespace

GstElement* add_picture_retimer(Pipeline& pipeline, const PictureTimeline& timeline) {
  return Retimer::add_to_pipeline(pipeline, std::make_unique<PictureRetimer>(timeline));
}

GstElement* add_sound_retimer(Pipeline& pipeline, GstClockTimeDiff start_time, double speed) {
  return Retimer::add_to_pipeline(pipeline, std::make_unique<SoundRetimer>(start_time, speed));
}

}  // namespace j2k::tool
