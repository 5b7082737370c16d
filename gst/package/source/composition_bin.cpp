#include "gst/package/source/composition_bin.h"

#include <gst/base/gstbasesrc.h>

#include "gst/common/error_reporting.h"
#include "gst/mxf/keys.h"
#include "gst/mxf/seeking.h"
#include "gst/package/source/track_source.h"

namespace j2k {
namespace {

template <class... Parts>
void post_notice(GstElement* element, const Parts&... parts) {
  GST_ELEMENT_WARNING(element, STREAM, NOT_IMPLEMENTED, ("%s", concatenate(parts...).c_str()), (nullptr));
}

GstEvent* make_title_event(const std::string& title) {
  GstTagList* tags = gst_tag_list_new(GST_TAG_TITLE, title.c_str(), nullptr);
  gst_tag_list_set_scope(tags, GST_TAG_SCOPE_GLOBAL);
  return gst_event_new_tag(tags);
}

}  // namespace

void CompositionBin::open_composition(const std::filesystem::path& location, const CompositionProperties& properties) {
  using enum ClipPlayer::Content;
  const mxf::KeyMap keys = parse_keys(properties.keys);
  const package::Package contents = package::read_package(location);
  const std::string selector = properties.composition.value_or("");
  const package::Composition& composition = package::select_composition(contents, selector);
  const package::Timeline timeline = package::make_timeline(contents, composition);

  std::list<Output> outputs;
  std::vector<std::unique_ptr<ClipPlayer>> players;
  const auto add_track = [&](const std::string& name, const std::vector<package::Clip>& clips,
                             ClipPlayer::Content content) {
    players.push_back(std::make_unique<ClipPlayer>(clips, content, keys));
    outputs.emplace_back(*this, name, composition.id + '/' + name, content);
  };
  add_track("video", timeline.picture, left_eye);
  if (timeline.is_stereoscopic) add_track("video_right", timeline.picture, right_eye);
  for (size_t index = 0; index < timeline.sound_tracks.size(); ++index)
    add_track(concatenate("audio_", index), timeline.sound_tracks[index], sound);

  for (const package::DocumentError& error : contents.document_errors)
    post_notice(element_, "Skipping ", error.message);
  if (contents.compositions.size() > 1 && selector.empty()) {
    post_notice(element_, "Playing the first of ", contents.compositions.size(), " compositions, \"", composition.title,
                "\"; set `composition`, or open a CPL, to play another");
  }
  for (const std::string& name : timeline.skipped_element_names)
    post_notice(element_, "Skipping the track ", name, ": only the main picture and sound are played");

  picture_timeline_ = players[0]->get_timeline();
  group_id_ = gst_util_group_id_next();
  outputs_ = std::move(outputs);
  for (auto player = players.begin(); Output& output : outputs_) {
    output.source = make_track_source(output.name.c_str(), std::move(*player++));
    // Another thread may change the bin's state, and no source may start before all pads are linked.
    gst_element_set_locked_state(output.source, TRUE);
    gst_bin_add(GST_BIN_CAST(element_), output.source);
    if (!composition.title.empty()) gst_element_send_event(output.source, make_title_event(composition.title));
  }
  for (Output& output : outputs_) add_pad(output);
  gst_element_no_more_pads(element_);
  for (const Output& output : outputs_) gst_element_set_locked_state(output.source, FALSE);
}

void CompositionBin::close_composition() {
  for (const Output& output : outputs_) gst_element_set_state(output.source, GST_STATE_NULL);
  for (const Output& output : outputs_) {
    gst_pad_set_active(output.pad, FALSE);
    gst_element_remove_pad(element_, output.pad);
  }
  const std::scoped_lock lock(seek_mutex_);
  for (const Output& output : outputs_) gst_bin_remove(GST_BIN_CAST(element_), output.source);
  outputs_.clear();
}

void CompositionBin::add_pad(Output& output) {
  const char* template_name = output.content == ClipPlayer::Content::sound ? "audio_%u" : output.name.c_str();
  output.pad = gst_ghost_pad_new_from_template(output.name.c_str(), GST_BASE_SRC_PAD(output.source),
                                               gst_element_get_pad_template(element_, template_name));
  const auto handle_upstream_event = [](GstPad* pad, GstObject* parent, GstEvent* event) -> gboolean {
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return gst_pad_event_default(pad, parent, event);
    return static_cast<CompositionBin*>(pad->eventdata)->seek(EventPtr(event));
  };
  gst_pad_set_event_function_full(output.pad, handle_upstream_event, this, nullptr);

  const ObjectPtr<GstPad> proxy_pad(GST_PAD_CAST(gst_proxy_pad_get_internal(GST_PROXY_PAD(output.pad))));
  gst_pad_set_element_private(proxy_pad.get(), &output);
  gst_pad_set_chain_function(proxy_pad.get(), [](GstPad* pad, GstObject* /*parent*/, GstBuffer* buffer) {
    Output& self = *static_cast<Output*>(gst_pad_get_element_private(pad));
    return self.bin.push_buffer(self, buffer);
  });
  gst_pad_set_event_function(proxy_pad.get(), [](GstPad* pad, GstObject* parent, GstEvent* event) {
    Output& self = *static_cast<Output*>(gst_pad_get_element_private(pad));
    return gst_pad_event_default(pad, parent, self.bin.prepare_event(self, event));
  });
  gst_pad_set_active(output.pad, TRUE);
  // An autoplugger needs both events when the pad appears.
  gst_pad_push_event(output.pad, make_stream_start_event(output));
  gst_pad_set_caps(output.pad, CapsPtr(gst_pad_query_caps(output.pad, nullptr)).get());
  gst_element_add_pad(element_, output.pad);
}

// As in a demuxer, an unlinked pad is an error only if all are.
GstFlowReturn CompositionBin::push_buffer(Output& output, GstBuffer* buffer) {
  output.is_held.wait(true);
  const GstFlowReturn flow = gst_pad_push(output.pad, buffer);
  output.is_linked = flow != GST_FLOW_NOT_LINKED;
  if (output.is_linked || std::ranges::none_of(outputs_, [](const Output& other) { return other.is_linked.load(); }))
    return flow;
  // A player may select the stream later, and its queue paces the source meanwhile.
  return gst_pad_is_linked(output.pad) ? GST_FLOW_OK : GST_FLOW_EOS;
}

// It consumes `event`, and returns the event to push.
GstEvent* CompositionBin::prepare_event(Output& output, GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) output.is_held = is_seeking_.load();
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) output.is_held.wait(true);
  if (GST_EVENT_TYPE(event) != GST_EVENT_STREAM_START) return event;
  gst_event_unref(event);
  return make_stream_start_event(output);
}

GstEvent* CompositionBin::make_stream_start_event(const Output& output) const {
  GstEvent* event = gst_event_new_stream_start(output.stream_id.c_str());
  gst_event_set_group_id(event, group_id_);
  if (output.name == "video" || output.name == "audio_0") gst_event_set_stream_flags(event, GST_STREAM_FLAG_SELECT);
  return event;
}

// The same seek can arrive on each pad.
bool CompositionBin::seek(EventPtr event) {
  const std::scoped_lock lock(seek_mutex_);
  if (gst_event_get_seqnum(event.get()) == last_seek_seqnum_) return true;
  const std::optional<SeekRequest> request = SeekRequest::parse(event.get(), picture_timeline_);
  if (!request) return false;
  const EventPtr seek_in_time(request->make_event());
  gst_event_set_seqnum(seek_in_time.get(), gst_event_get_seqnum(event.get()));
  bool has_succeeded = true;
  is_seeking_ = true;
  for (const Output& output : outputs_)
    has_succeeded &= gst_pad_send_event(GST_BASE_SRC_PAD(output.source), gst_event_ref(seek_in_time.get())) != FALSE;
  is_seeking_ = false;
  for (Output& output : outputs_) {
    output.is_held = false;
    output.is_held.notify_all();
  }
  if (has_succeeded) last_seek_seqnum_ = gst_event_get_seqnum(event.get());
  return has_succeeded;
}

}  // namespace j2k
