#include "bench/runners/parsed_pipeline.h"

#include <format>

#include "bench/runners/buffers.h"
#include "codec/api/runtime.h"

namespace j2k::bench {

ParsedPipeline::ParsedPipeline(const std::string& description, bool uses_gpu) {
  g_debug("pipeline: %s", description.c_str());
  g_autoptr(GError) error = nullptr;
  GstElement* pipeline = gst_parse_launch_full(description.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!pipeline) {
    const bool is_element_missing = g_error_matches(error, GST_PARSE_ERROR, GST_PARSE_ERROR_NO_SUCH_ELEMENT);
    throw Error(is_element_missing ? ErrorCode::unsupported : ErrorCode::invalid_argument, error->message);
  }
  pipeline_.reset(pipeline, [](GstElement* element) {
    gst_element_set_state(element, GST_STATE_NULL);
    gst_object_unref(element);
  });
  for (const GList* child = GST_BIN_CHILDREN(pipeline); child; child = child->next) {
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(child->data), "backend"))
      gst_util_set_object_arg(G_OBJECT(child->data), "backend", uses_gpu ? "cuda" : "cpu");
  }
  if (uses_gpu) share_cuda_context(pipeline);

  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_bus_set_sync_handler(bus, on_message, this, nullptr);
}

ObjectPtr<GstElement> ParsedPipeline::get_element(const char* name) const {
  return ObjectPtr<GstElement>(gst_bin_get_by_name(get_bin(), name));
}

void ParsedPipeline::start() {
  if (gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    throw_error("the pipeline failed to change to the PLAYING state");
}

void ParsedPipeline::wait_until(const std::function<bool()>& predicate, Seconds timeout,
                                const std::string& timeout_message) {
  std::unique_lock lock(mutex_);
  if (state_changed_.wait_for(lock, timeout, [&] { return error_ || predicate(); }) && !error_) return;
  lock.unlock();
  throw_error(std::format("timeout: {} within {:.0f} s", timeout_message, timeout.count()));
}

void ParsedPipeline::notify_waiter() {
  const std::scoped_lock lock(mutex_);
  state_changed_.notify_one();
}

void ParsedPipeline::throw_error(const std::string& fallback_message) {
  const std::scoped_lock lock(mutex_);
  throw error_.value_or(Error(ErrorCode::device_failure, fallback_message));
}

// A warning is treated as a failure, because it indicates a dropped or concealed frame.
GstBusSyncReply ParsedPipeline::on_message(GstBus* /*bus*/, GstMessage* message, gpointer data) {
  auto& self = *static_cast<ParsedPipeline*>(data);
  g_autoptr(GError) error = nullptr;
  g_autofree gchar* debug_info = nullptr;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) gst_message_parse_error(message, &error, &debug_info);
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) gst_message_parse_warning(message, &error, &debug_info);
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS) self.has_reached_eos_ = true;
  gst_message_unref(message);
  const std::scoped_lock lock(self.mutex_);
  if (error && !self.error_) {
    self.error_.emplace(ErrorCode::device_failure, error->message, " ",
                        debug_info ? g_strdelimit(debug_info, "\n", ' ') : "");
  }
  self.state_changed_.notify_one();
  return GST_BUS_DROP;
}

}  // namespace j2k::bench
