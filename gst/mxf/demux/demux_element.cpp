// j2kmxfdemux: JPEG 2000 and PCM tracks from an MXF file.
//
// In pull mode, a task reads frames by index. In push mode, upstream's thread parses the file in order, until the first
// seek. From then on the task runs there too, and reads through byte seeks.
#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "container/mxf/reader.h"
#include "container/mxf/stream_reader.h"
#include "gst/common/element_type.h"
#include "gst/common/memory/buffer_map.h"
#include "gst/mxf/demux/source_pads.h"
#include "gst/mxf/demux/upstream_source.h"
#include "gst/mxf/keys.h"
#include "gst/mxf/mxf_elements.h"
#include "gst/mxf/seeking.h"

namespace j2k {
namespace {

struct DemuxProperties {
  static PropertyTable<DemuxProperties> make_table() { return {{&DemuxProperties::keys, make_keys_spec()}}; }

  std::optional<std::string> keys;
};

using RecursiveLock = Handle<GRecMutex, g_rec_mutex_unlock>;

RecursiveLock lock_recursive(GRecMutex* mutex) {
  g_rec_mutex_lock(mutex);
  return RecursiveLock(mutex);
}

// Returns the duration of the longest track, from `reader` or, if that is null, from the header metadata.
GstClockTime get_file_duration(const mxf::FileDescription& file, const mxf::Reader* reader) {
  GstClockTime duration = 0;
  for (size_t index = 0; index < file.tracks.size(); ++index) {
    const mxf::Track& track = file.tracks[index];
    FrameTimeline timeline{to_frame_rate(track.frame_rate),
                           reader ? reader->get_frame_count(index) : track.declared_frame_count.value_or(0)};
    if (track.sound && reader) {
      timeline = {{track.sound->sample_rate}, reader->get_sample_count(index)};
    } else if (track.sound && track.edit_rate.is_positive()) {
      timeline = {to_frame_rate(track.edit_rate), track.duration.value_or(0)};
    }
    duration = std::max(duration, timeline.get_duration());
  }
  if (duration > G_MAXINT64 && reader) throw Error(ErrorCode::over_limit, "the file's duration exceeds a timestamp");
  return reader || (duration != 0 && duration <= G_MAXINT64) ? duration : GST_CLOCK_TIME_NONE;
}

class DemuxElement {
 public:
  using Base = GstElement;
  using BaseClass = GstElementClass;
  using Properties = DemuxProperties;

  static void init_class(GstElementClass* klass);

  explicit DemuxElement(GstElement* element);
  ~DemuxElement();
  DemuxElement(const DemuxElement&) = delete;
  DemuxElement& operator=(const DemuxElement&) = delete;

  PropertyStore<Properties>& get_property_store() { return property_store_; }

 private:
  using Type = ObjectType<DemuxElement>;

  // What queries and seeks need to know.
  struct PlaybackState {
    GstSegment segment{};
    guint32 seqnum = GST_SEQNUM_INVALID;
    GstClockTime duration = GST_CLOCK_TIME_NONE;
    std::optional<FrameTimeline> seek_timeline;  // For GST_FORMAT_DEFAULT. Set once the pads exist.
  };

  struct TrackCursor {
    FrameTimeline timeline;
    FrameRange remaining;
  };

  PlaybackState get_playback_state() const {
    const std::scoped_lock lock(mutex_);
    return playback_;
  }

  bool activate(GstPadMode mode);
  void deactivate();
  GstStateChangeReturn change_state(GstStateChange transition);
  void add_pads(const mxf::FileDescription& file);
  void post_demux_warning(const std::string& message) const;
  GstFlowReturn push_frame(const mxf::Frame& frame, mxf::Rational frame_rate);
  void push_with_seqnum(GstEvent* event, std::optional<size_t> track_index = std::nullopt);

  GstFlowReturn handle_buffer(BufferPtr buffer);
  bool handle_sink_event(EventPtr event);
  GstFlowReturn parse_chunk(std::span<const u8> chunk, bool is_last);

  void run_task_iteration();
  GstFlowReturn read_next_frame();
  void open_reader();
  void start_segment();
  void end_track(size_t track_index);
  void end_segment();

  bool is_seekable() const;
  bool seek(GstEvent* event);
  void send_flush(GstEvent* event, guint32 seqnum);
  bool handle_source_query(GstPad* pad, GstQuery* query) const;

  GstElement* element_;
  GstPad* sink_pad_;
  PropertyStore<Properties> property_store_;
  GRecMutex task_mutex_{};  // The task holds it during each iteration.
  ObjectPtr<GstTask> task_;

  mutable std::mutex mutex_;  // Guards `playback_`.
  PlaybackState playback_;
  std::atomic<bool> is_active_ = false;
  std::atomic<bool> is_random_access_ = false;  // Whether the task, not upstream's thread, is the streaming thread.

  // These change only while the sink pad is inactive.
  mxf::KeyMap keys_;
  std::shared_ptr<UpstreamSource> source_;
  PushSource* push_source_ = nullptr;  // `source_` in push mode.

  // These belong to the streaming thread.
  std::optional<mxf::StreamReader> stream_reader_;
  std::optional<mxf::Reader> reader_;
  std::optional<SourcePads> pads_;
  std::vector<TrackCursor> cursors_;
  bool needs_segment_ = true;
  bool has_failed_ = false;
};

void DemuxElement::init_class(GstElementClass* klass) {
  gst_element_class_set_static_metadata(klass, "JPEG 2000 MXF demuxer", "Codec/Demuxer",
                                        "Reads JPEG 2000 and PCM from OP1a, DCP and IMF files",
                                        "The gst-cudaj2k authors");
  Type::add_pad(klass, GST_PAD_SINK, CapsPtr(gst_caps_from_string(kJpeg2000MxfCaps)));
  Type::add_pad(klass, kVideoPadTemplate, GST_PAD_SRC, GST_PAD_SOMETIMES, make_picture_output_caps());
  Type::add_pad(klass, kAudioPadTemplate, GST_PAD_SRC, GST_PAD_SOMETIMES, make_sound_output_caps());
  klass->change_state = [](GstElement* self, GstStateChange transition) {
    return Type::get_impl(self).change_state(transition);
  };
  klass->send_event = [](GstElement* self, GstEvent* event) -> gboolean {
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return Type::get_parent_class().send_event(self, event);
    return Type::get_impl(self).seek(EventPtr(event).get());
  };
}

DemuxElement::DemuxElement(GstElement* element)
    : element_(element),
      sink_pad_(gst_pad_new_from_template(
          gst_element_class_get_pad_template(GST_ELEMENT_CLASS(g_type_class_peek(get_mxf_demux_type())), "sink"),
          "sink")),
      task_(
          gst_task_new([](gpointer self) { static_cast<DemuxElement*>(self)->run_task_iteration(); }, this, nullptr)) {
  g_rec_mutex_init(&task_mutex_);
  gst_task_set_lock(task_.get(), &task_mutex_);
  GST_PAD_SET_ACCEPT_INTERSECT(sink_pad_);  // Plain application/mxf, as of a sound track, is accepted too.
  gst_pad_set_activate_function(sink_pad_, [](GstPad* pad, GstObject*) {
    const QueryPtr query(gst_query_new_scheduling());
    const bool can_pull =
        gst_pad_peer_query(pad, query.get()) &&
        gst_query_has_scheduling_mode_with_flags(query.get(), GST_PAD_MODE_PULL, GST_SCHEDULING_FLAG_SEEKABLE);
    return gst_pad_activate_mode(pad, can_pull ? GST_PAD_MODE_PULL : GST_PAD_MODE_PUSH, TRUE);
  });
  GstPadActivateModeFunction activate_mode = [](GstPad*, GstObject* self, GstPadMode mode,
                                                gboolean is_active) -> gboolean {
    if (is_active) return Type::get_impl(self).activate(mode);
    Type::get_impl(self).deactivate();
    return TRUE;
  };
  gst_pad_set_activatemode_function(sink_pad_, activate_mode);
  gst_pad_set_chain_function(sink_pad_, [](GstPad*, GstObject* self, GstBuffer* buffer) {
    return Type::get_impl(self).handle_buffer(BufferPtr(buffer));
  });
  gst_pad_set_event_function(sink_pad_, [](GstPad*, GstObject* self, GstEvent* event) -> gboolean {
    return Type::get_impl(self).handle_sink_event(EventPtr(event));
  });
  gst_element_add_pad(element, sink_pad_);
}

DemuxElement::~DemuxElement() {
  task_.reset();
  g_rec_mutex_clear(&task_mutex_);
}

bool DemuxElement::activate(GstPadMode mode) {
  clear_last_error(element_);
  if (!try_call(element_, [this] { keys_ = parse_keys(property_store_.get_snapshot().keys); })) return false;
  J2K_INFO(element_, "activating in %s mode", gst_pad_mode_get_name(mode));
  {
    const std::scoped_lock lock(mutex_);
    playback_ = {};
    gst_segment_init(&playback_.segment, GST_FORMAT_TIME);
    playback_.seqnum = gst_util_seqnum_next();
  }
  reader_.reset();
  stream_reader_.reset();
  needs_segment_ = true;
  has_failed_ = false;
  is_random_access_ = mode == GST_PAD_MODE_PULL;
  is_active_ = true;
  if (mode == GST_PAD_MODE_PULL) {
    source_ = std::make_shared<PullSource>(sink_pad_);
    push_source_ = nullptr;
    return gst_task_start(task_.get());
  }
  auto source = std::make_shared<PushSource>(sink_pad_);
  push_source_ = source.get();
  source_ = std::move(source);
  return true;
}

void DemuxElement::deactivate() {
  is_active_ = false;
  if (push_source_) push_source_->set_flushing(true);
  gst_task_stop(task_.get());
  lock_recursive(&task_mutex_).reset();  // Waits for a seek, which may start the task again.
  gst_task_join(task_.get());
}

GstStateChangeReturn DemuxElement::change_state(GstStateChange transition) {
  const GstStateChangeReturn result = Type::get_parent_class().change_state(element_, transition);
  if (transition != GST_STATE_CHANGE_PAUSED_TO_READY) return result;
  if (pads_) pads_->remove_pads();
  pads_.reset();
  reader_.reset();
  stream_reader_.reset();
  return result;
}

void DemuxElement::add_pads(const mxf::FileDescription& file) {
  const GstClockTime duration = get_file_duration(file, reader_ ? &*reader_ : nullptr);
  const bool has_pads = pads_.has_value();
  if (!has_pads) pads_.emplace(element_, file);
  const auto& outputs = pads_->get_outputs();
  const auto picture = std::ranges::find_if(outputs, [](const auto& output) { return !output.stream.is_sound(); });
  {
    const std::scoped_lock lock(mutex_);
    playback_.duration = duration;
    playback_.seek_timeline = (picture != outputs.end() ? *picture : outputs.front()).stream.get_timeline();
  }
  if (has_pads) return;
  for (const SourcePads::Output& output : outputs) {
    gst_pad_set_event_function(output.pad.get(), [](GstPad* pad, GstObject* self, GstEvent* event) -> gboolean {
      if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return gst_pad_event_default(pad, self, event);
      return Type::get_impl(self).seek(EventPtr(event).get());
    });
    // The pad owns its timeline, since a query can arrive while the pads are removed.
    gst_pad_set_query_function_full(
        output.pad.get(),
        [](GstPad* pad, GstObject* self, GstQuery* query) -> gboolean {
          return Type::get_impl(self).handle_source_query(pad, query);
        },
        new FrameTimeline(output.stream.get_timeline()),
        [](gpointer timeline) { delete static_cast<FrameTimeline*>(timeline); });
  }
  if (file.skipped_track_count != 0)
    post_demux_warning(
        concatenate("Skipping ", file.skipped_track_count, " track(s) that are neither JPEG 2000 nor PCM"));
  pads_->expose_pads(file);
}

void DemuxElement::post_demux_warning(const std::string& message) const {
  GST_ELEMENT_WARNING(element_, STREAM, DEMUX, ("%s", message.c_str()), (nullptr));
}

void DemuxElement::push_with_seqnum(GstEvent* event, std::optional<size_t> track_index) {
  gst_event_set_seqnum(event, get_playback_state().seqnum);
  EventPtr owned_event(event);
  if (pads_) pads_->push_event(std::move(owned_event), track_index);
}

GstFlowReturn DemuxElement::push_frame(const mxf::Frame& frame, mxf::Rational frame_rate) {
  const FrameTimeline timeline{to_frame_rate(frame_rate)};
  {
    const std::scoped_lock lock(mutex_);
    GstSegment& segment = playback_.segment;
    segment.position =
        std::clamp(timeline.get_timestamp(frame.index + (segment.rate > 0 ? 1 : 0)), segment.start, segment.stop);
  }
  return pads_->push_frame(frame);
}

GstFlowReturn DemuxElement::handle_buffer(BufferPtr buffer) {
  if (is_random_access_) return push_source_->handle_buffer(std::move(buffer));
  return call_and_post_errors(element_,
                              [&] { return parse_chunk(BufferMap(buffer.get(), GST_MAP_READ).get_bytes(), false); });
}

bool DemuxElement::handle_sink_event(EventPtr event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (is_random_access_) {
    if (push_source_) push_source_->handle_event(type);
    return true;
  }
  switch (type) {
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_SEGMENT:
      return true;
    case GST_EVENT_EOS: {
      const GstFlowReturn flow = call_and_post_errors(element_, [this] { return parse_chunk({}, true); });
      if (flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_NOT_NEGOTIATED) post_flow_error(element_, flow);
      if (flow != GST_FLOW_FLUSHING && !is_random_access_) push_with_seqnum(gst_event_new_eos());
      return true;
    }
    case GST_EVENT_FLUSH_STOP:  // Upstream starts the file again.
      stream_reader_.reset();
      needs_segment_ = true;
      has_failed_ = false;
      [[fallthrough]];
    default:
      return gst_pad_event_default(sink_pad_, GST_OBJECT(element_), event.release());
  }
}

// The reader must consume the whole chunk, so the frames that follow a failed push are discarded.
GstFlowReturn DemuxElement::parse_chunk(std::span<const u8> chunk, bool is_last) {
  if (has_failed_) return GST_FLOW_ERROR;
  if (!stream_reader_) stream_reader_.emplace(keys_);
  has_failed_ = true;  // An exception makes the reader unusable.
  stream_reader_->push(chunk, is_last);
  GstFlowReturn flow = GST_FLOW_OK;
  std::optional<mxf::Frame> frame;
  do {
    frame = stream_reader_->read_frame();
    for (const std::string& warning : stream_reader_->take_warnings()) post_demux_warning(warning);
    const mxf::FileDescription* file = stream_reader_->get_description();
    if (is_random_access_) flow = GST_FLOW_FLUSHING;
    if (flow != GST_FLOW_OK || !(frame || (file && is_last))) continue;
    if (std::exchange(needs_segment_, false)) {
      add_pads(*file);
      const PlaybackState playback = get_playback_state();
      pads_->start_segment(playback.segment, playback.seqnum);
    }
    if (frame) flow = push_frame(*frame, file->tracks[frame->track_index].frame_rate);
  } while (frame);
  has_failed_ = false;
  return flow;
}

void DemuxElement::run_task_iteration() {
  const GstFlowReturn flow = call_and_post_errors(element_, [this] {
    try {
      const GstFlowReturn read_flow = read_next_frame();
      if (read_flow == GST_FLOW_NOT_LINKED || read_flow < GST_FLOW_EOS) post_flow_error(element_, read_flow);
      return read_flow;
    } catch (const FlowInterruption& interruption) {
      if (interruption.flow != GST_FLOW_FLUSHING) post_flow_error(element_, interruption.flow);
      return interruption.flow;
    }
  });
  if (flow == GST_FLOW_OK) return;
  J2K_DEBUG(element_, "pausing the task: %s", gst_flow_get_name(flow));
  if (is_active_) gst_task_pause(task_.get());  // A stopped task must stay stopped.
  if (flow == GST_FLOW_EOS) {
    end_segment();
  } else if (flow != GST_FLOW_FLUSHING) {
    push_with_seqnum(gst_event_new_eos());
  }
}

// Reads from the track that is furthest behind in the direction of playback.
GstFlowReturn DemuxElement::read_next_frame() {
  if (!reader_) open_reader();
  if (std::exchange(needs_segment_, false)) start_segment();
  const auto cursor = std::ranges::min_element(cursors_, {}, [](const TrackCursor& track) {
    if (track.remaining.frame_count == 0) return G_MAXINT64;
    return static_cast<gint64>(track.timeline.get_timestamp(track.remaining.next)) * track.remaining.step;
  });
  if (cursor->remaining.frame_count == 0) return GST_FLOW_EOS;
  const size_t track_index = cursor - cursors_.begin();
  const GstFlowReturn flow =
      push_frame(reader_->read_frame(track_index, cursor->remaining.take_frame(), pads_->query_pool(track_index).get()),
                 reader_->get_description().tracks[track_index].frame_rate);
  if (flow == GST_FLOW_OK && cursor->remaining.frame_count == 0 && !needs_segment_) end_track(track_index);
  return flow;
}

void DemuxElement::open_reader() {
  // An autoplugger holds this lock while it starts the element, and discards errors during that time.
  if (!push_source_) lock_recursive(GST_PAD_GET_STREAM_LOCK(sink_pad_)).reset();
  if (!source_->query_size()) throw Error(ErrorCode::unsupported, "upstream does not report the size of the file");
  mxf::Reader reader(source_, keys_);
  for (size_t index = 0; index < reader.get_description().tracks.size(); ++index) reader.check_key(index);
  for (const std::string& warning : reader.get_warnings()) post_demux_warning(warning);
  reader_ = std::move(reader);
  add_pads(reader_->get_description());
}

void DemuxElement::start_segment() {
  const PlaybackState playback = [this] {
    const std::scoped_lock lock(mutex_);
    set_segment_duration(playback_.segment, playback_.duration);
    return playback_;
  }();
  const GstSegment& segment = playback.segment;
  pads_->start_segment(segment, playback.seqnum);
  cursors_.clear();
  for (const mxf::Track& track : reader_->get_description().tracks) {
    const size_t track_index = cursors_.size();
    const FrameTimeline timeline{to_frame_rate(track.frame_rate), reader_->get_frame_count(track_index)};
    GstSegment range = segment;
    if (track.sound) {  // A packet can start or end up to one sample away from its frame.
      const GstClockTime margin = GST_SECOND / track.sound->sample_rate + 1;
      GstClockTime& first = range.rate > 0 ? range.position : range.start;
      GstClockTime& last = range.rate > 0 ? range.stop : range.position;
      first -= std::min(first, margin);
      if (GST_CLOCK_TIME_IS_VALID(last)) last += margin;
    }
    cursors_.emplace_back(timeline, timeline.get_frame_range(range));
    if (cursors_.back().remaining.frame_count == 0) end_track(track_index);
  }
}

// A sink that waited for the other tracks to end might never preroll.
void DemuxElement::end_track(size_t track_index) {
  const GstSegment segment = get_playback_state().segment;
  if ((segment.flags & GST_SEGMENT_FLAG_SEGMENT) == 0) return push_with_seqnum(gst_event_new_eos(), track_index);
  const GstClockTime start = std::max(cursors_[track_index].timeline.get_duration(), segment.start);
  const GstClockTime stop = std::min(segment.stop, segment.duration);
  if (segment.rate > 0 && start < stop) push_with_seqnum(gst_event_new_gap(start, stop - start), track_index);
}

void DemuxElement::end_segment() {
  const PlaybackState playback = [this] {
    const std::scoped_lock lock(mutex_);
    GstSegment& segment = playback_.segment;
    segment.position =
        segment.rate < 0 ? segment.start : std::max(segment.start, std::min(segment.stop, segment.duration));
    return playback_;
  }();
  if ((playback.segment.flags & GST_SEGMENT_FLAG_SEGMENT) == 0) return push_with_seqnum(gst_event_new_eos());
  // The event goes first, since a handler of the message may seek.
  const auto position = static_cast<gint64>(playback.segment.position);
  push_with_seqnum(gst_event_new_segment_done(GST_FORMAT_TIME, position));
  GstMessage* message = gst_message_new_segment_done(GST_OBJECT(element_), GST_FORMAT_TIME, position);
  gst_message_set_seqnum(message, playback.seqnum);
  gst_element_post_message(element_, message);
}

bool DemuxElement::is_seekable() const {
  if (is_random_access_) return true;
  gint64 size = 0;
  return is_peer_seekable(sink_pad_) && gst_pad_peer_query_duration(sink_pad_, GST_FORMAT_BYTES, &size) && size > 0;
}

bool DemuxElement::seek(GstEvent* event) {
  const guint32 seqnum = gst_event_get_seqnum(event);
  const PlaybackState playback = get_playback_state();
  if (!is_active_ || !playback.seek_timeline) return false;
  if (seqnum == playback.seqnum) return true;  // Each sink sends the seek.
  const std::optional<SeekRequest> request = SeekRequest::parse(event, *playback.seek_timeline);
  if (GstSegment segment = playback.segment; !request || !request->apply(segment, playback.duration) || !is_seekable())
    return false;

  const bool was_random_access = is_random_access_.exchange(true);
  if (request->is_flushing()) {
    send_flush(gst_event_new_flush_start(), seqnum);
    source_->set_flushing(true);
  }
  if (!was_random_access) lock_recursive(GST_PAD_GET_STREAM_LOCK(sink_pad_)).reset();  // Waits for `parse_chunk`.
  if (gst_task_get_state(task_.get()) == GST_TASK_STARTED) gst_task_pause(task_.get());
  const RecursiveLock task_lock = lock_recursive(&task_mutex_);
  if (!is_active_) return false;
  if (request->is_flushing()) {
    source_->set_flushing(false);
    send_flush(gst_event_new_flush_stop(TRUE), seqnum);
  }
  const GstSegment segment = [&] {
    const std::scoped_lock lock(mutex_);
    request->apply(playback_.segment, playback_.duration);
    playback_.seqnum = seqnum;
    return playback_.segment;
  }();
  J2K_DEBUG(element_, "seeking to %" GST_SEGMENT_FORMAT, &segment);
  if ((segment.flags & GST_SEGMENT_FLAG_SEGMENT) != 0) {
    GstMessage* message =
        gst_message_new_segment_start(GST_OBJECT(element_), GST_FORMAT_TIME, static_cast<gint64>(segment.position));
    gst_message_set_seqnum(message, seqnum);
    gst_element_post_message(element_, message);
  }
  clear_last_error(element_);
  needs_segment_ = true;
  return gst_task_start(task_.get());
}

void DemuxElement::send_flush(GstEvent* event, guint32 seqnum) {
  gst_event_set_seqnum(event, seqnum);
  const auto push_event = [](GstElement*, GstPad* pad, gpointer data) -> gboolean {
    gst_pad_push_event(pad, gst_event_ref(GST_EVENT_CAST(data)));
    return TRUE;
  };
  gst_element_foreach_src_pad(element_, push_event, EventPtr(event).get());
}

bool DemuxElement::handle_source_query(GstPad* pad, GstQuery* query) const {
  const FrameTimeline& timeline = *static_cast<const FrameTimeline*>(pad->querydata);
  const PlaybackState playback = get_playback_state();
  GstFormat format = GST_FORMAT_UNDEFINED;
  const auto is_supported = [&] { return format == GST_FORMAT_TIME || format == GST_FORMAT_DEFAULT; };
  const auto convert_length = [&](GstClockTime time) {
    const bool is_unchanged = format == GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(time);
    return static_cast<gint64>(is_unchanged ? time : timeline.count_frames_starting_before(time));
  };
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_POSITION:
      gst_query_parse_position(query, &format, nullptr);
      if (is_supported()) gst_query_set_position(query, format, convert_length(playback.segment.position));
      return is_supported();
    case GST_QUERY_DURATION:
      gst_query_parse_duration(query, &format, nullptr);
      if (is_supported()) gst_query_set_duration(query, format, convert_length(playback.duration));
      return is_supported() && GST_CLOCK_TIME_IS_VALID(playback.duration);
    case GST_QUERY_SEEKING:
      gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
      gst_query_set_seeking(query, format, is_supported() && is_seekable(), 0,
                            is_supported() ? convert_length(playback.duration) : -1);
      return true;
    case GST_QUERY_SEGMENT:
      gst_query_set_segment(query, playback.segment.rate, GST_FORMAT_TIME, static_cast<gint64>(playback.segment.start),
                            static_cast<gint64>(std::min(playback.segment.stop, playback.duration)));
      return true;
    case GST_QUERY_CONVERT:
      return timeline.handle_convert_query(query);
    default:
      return gst_pad_query_default(pad, GST_OBJECT(element_), query);
  }
}

}  // namespace

GType get_mxf_demux_type() {
  static const GType type = ObjectType<DemuxElement>::register_type(GST_TYPE_ELEMENT, "GstJ2kMxfDemux");
  return type;
}

}  // namespace j2k
