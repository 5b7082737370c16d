#include "gst/package/sink/package_sink.h"

#include "container/package/writer/constraints.h"
#include "gst/common/error_reporting.h"
#include "gst/package/sink/preferred_caps.h"

namespace j2k {
namespace {

const char* get_muxer_flavor(package::Standard standard) { return standard == package::Standard::imf ? "imf" : "dcp"; }

bool has_pad_name(GstPad* pad, std::string_view name) { return name == GST_PAD_NAME(pad); }

}  // namespace

PackageSink::PackageSink(GstBin* bin, package::Standard standard, GstPadTemplate* video_template)
    : element_(GST_ELEMENT_CAST(bin)),
      standard_(standard),
      picture_branch_(bin, get_muxer_flavor(standard)),
      sound_branch_(bin, get_muxer_flavor(standard)),
      picture_queue_(add_input(picture_branch_, "video")),
      sound_queue_(add_input(sound_branch_, "audio_%u")) {
  gst_bin_set_suppressed_flags(bin, GST_ELEMENT_FLAG_SINK);
  GST_OBJECT_FLAG_SET(bin, GST_ELEMENT_FLAG_SINK);
  add_ghost_pad(video_template, picture_queue_);
}

GstPad* PackageSink::request_pad(GstPadTemplate* pad_template) {
  const char* name = pad_template->name_template;
  if (get_static_pad(element_, name)) return nullptr;
  if (std::string_view(name) == "audio") return add_ghost_pad(pad_template, sound_queue_);
  right_eye_queue_ = add_input(picture_branch_, "video_right");
  if (!right_eye_queue_) return nullptr;
  gst_element_sync_state_with_parent(right_eye_queue_);
  return add_ghost_pad(pad_template, right_eye_queue_);
}

void PackageSink::release_pad(GstPad* pad) {
  // The bin has already removed its children when it is disposed of.
  if (has_pad_name(pad, "video_right") && GST_BIN_NUMCHILDREN(element_) > 0)
    picture_branch_.remove_input(right_eye_queue_.exchange(nullptr));
  gst_element_remove_pad(element_, pad);
}

void PackageSink::start_job(const PackageSinkProperties& properties) {
  const std::filesystem::path location = properties.location.value_or("");
  if (location.empty()) throw Error(ErrorCode::invalid_argument, "location is not set");
  const std::string default_title = (location.has_filename() ? location : location.parent_path()).filename();
  const package::PackageSettings settings{
      standard_, properties.title.value_or(default_title), properties.content_kind.value_or(""),
      properties.issuer.value_or(package::kCreatorName), properties.language.value_or("")};
  package::check_settings(settings);
  auto job = std::make_unique<PackageJob>(PackageJob::Sink{element_, picture_branch_, sound_branch_, sound_queue_},
                                          settings, location);
  for (const TrackBranch* branch : {&picture_branch_, &sound_branch_}) {
    g_object_set(branch->get_muxer(), "title", settings.title.c_str(), "language", settings.language.c_str(),
                 "frame-count", guint64{0}, nullptr);
  }
  watch_pipeline_errors();
  const std::scoped_lock lock(job_mutex_);
  job_ = std::move(job);
}

void PackageSink::cancel_job() {
  if (job_) job_->cancel();
}

void PackageSink::end_job() {
  if (const ObjectPtr<GstBus> bus = std::move(pipeline_bus_)) {
    g_signal_handlers_disconnect_by_data(bus.get(), this);
    gst_bus_disable_sync_message_emission(bus.get());
  }
  std::unique_lock lock(job_mutex_);
  const std::unique_ptr<PackageJob> job = std::move(job_);
  lock.unlock();  // The job's destructor changes the state of children, which may post errors.
}

void PackageSink::handle_end_of_file(const GstObject* file_sink) { job_->handle_end_of_file(file_sink); }

void PackageSink::handle_pipeline_error(GstMessage* message) {
  GError* error = nullptr;
  gst_message_parse_error(message, &error, nullptr);
  const Handle<GError, g_error_free> error_owner(error);
  const std::scoped_lock lock(job_mutex_);
  if (job_) job_->handle_pipeline_error(error->message);
}

GstElement* PackageSink::add_input(TrackBranch& branch, const char* template_name) {
  GstElement* queue = branch.add_input(template_name);
  if (!queue) return nullptr;
  const auto type = GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH;
  const auto probe = [](GstPad* pad, GstPadProbeInfo* info, gpointer self) {
    return static_cast<PackageSink*>(self)->probe_queue_output(pad, info);
  };
  gst_pad_add_probe(get_static_pad(queue, "src").get(), static_cast<GstPadProbeType>(type), probe, this, nullptr);
  return queue;
}

GstPad* PackageSink::add_ghost_pad(GstPadTemplate* pad_template, GstElement* queue) {
  GstPad* pad =
      gst_ghost_pad_new_from_template(pad_template->name_template, get_static_pad(queue, "sink").get(), pad_template);
  gst_pad_set_element_private(pad, this);
  // The probes inspect single buffers.
  gst_pad_set_chain_list_function(pad, [](GstPad* self, GstObject* parent, GstBufferList* list) {
    const MiniObjectPtr<GstBufferList> buffers(list);
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint index = 0; index < gst_buffer_list_length(list) && flow == GST_FLOW_OK; ++index)
      flow = gst_proxy_pad_chain_default(self, parent, gst_buffer_ref(gst_buffer_list_get(list, index)));
    return flow;
  });
  gst_pad_set_query_function(pad, [](GstPad* self, GstObject* parent, GstQuery* query) -> gboolean {
    if (!gst_pad_query_default(self, parent, query)) return FALSE;
    static_cast<PackageSink*>(gst_pad_get_element_private(self))->restrict_dcp_caps(self, query);
    return TRUE;
  });
  gst_element_add_pad(element_, pad);
  return pad;
}

void PackageSink::restrict_dcp_caps(GstPad* pad, GstQuery* query) const {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS || standard_ == package::Standard::imf) return;
  prefer_caps(query, has_pad_name(pad, "audio") ? CapsPtr(gst_caps_from_string("audio/x-raw, rate=48000"))
                                                : make_dcp_picture_caps(pad, right_eye_queue_ != nullptr));
}

GstPadProbeReturn PackageSink::probe_queue_output(GstPad* pad, GstPadProbeInfo* info) {
  bool is_passed = true;
  if (try_call(element_, [&] { is_passed = inspect_queue_output(pad, info); }) && is_passed) return GST_PAD_PROBE_OK;
  gst_mini_object_unref(GST_MINI_OBJECT_CAST(info->data));
  // This flow stops upstream without a second error.
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER) GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_FLUSHING;
  return GST_PAD_PROBE_HANDLED;
}

// Returns false if the data must be dropped.
bool PackageSink::inspect_queue_output(GstPad* pad, GstPadProbeInfo* info) {
  const GstElement* queue = GST_PAD_PARENT(pad);
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
    if (queue == sound_queue_) return job_->hold_sound(pad, GST_PAD_PROBE_INFO_BUFFER(info));
    job_->handle_picture(pad, GST_PAD_PROBE_INFO_BUFFER(info), queue == picture_queue_ ? 0 : 1,
                         right_eye_queue_ ? 2 : 1);
    return true;
  }
  const GstEventType type = GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info));
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP) {
    const std::scoped_lock lock(job_mutex_);
    if (job_ && queue == sound_queue_) job_->set_sound_flushing(type == GST_EVENT_FLUSH_START);
    // filesink truncates its file at this event.
    if (job_ && type == GST_EVENT_FLUSH_STOP) job_->reject_flush_after_first_frame();
    return true;
  }
  if (queue == sound_queue_ && type == GST_EVENT_EOS) return job_->hold_sound(pad, nullptr);
  // The next buffer's timestamp implies a gap. One after the last frame would lengthen the picture.
  return type != GST_EVENT_GAP;
}

// The errors of other elements reach only the pipeline's bus.
void PackageSink::watch_pipeline_errors() {
  ObjectPtr<GstObject> top(GST_OBJECT_CAST(gst_object_ref(element_)));
  while (GstObject* parent = gst_object_get_parent(top.get())) top.reset(parent);
  pipeline_bus_.reset(gst_element_get_bus(GST_ELEMENT_CAST(top.get())));
  if (!pipeline_bus_) return;
  gst_bus_enable_sync_message_emission(pipeline_bus_.get());
  const auto handler =
      +[](GstBus* /*bus*/, GstMessage* message, PackageSink* self) { self->handle_pipeline_error(message); };
  // Watching keeps the element alive while the handler runs.
  GClosure* closure = g_cclosure_new(G_CALLBACK(handler), this, nullptr);
  g_object_watch_closure(G_OBJECT(element_), closure);
  g_signal_connect_closure(pipeline_bus_.get(), "sync-message::error", closure, FALSE);
}

}  // namespace j2k
