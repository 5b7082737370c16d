#include "tools/cudaj2k/common/pipeline.h"

#include <format>
#include <set>
#include <string_view>

#include "codec/api/runtime.h"
#include "tools/cudaj2k/common/command_line.h"
#include "tools/cudaj2k/common/interruption.h"
#include "tools/cudaj2k/common/progress_bar.h"

namespace j2k::tool {
namespace {

constexpr const char* kWakeUpMessageName = "cudaj2k-wake-up";

// Creating a CUDA context takes longer than coding hundreds of frames, so the first lives as long as the process.
GstContext* shared_cuda_context = nullptr;

void keep_cuda_context(GstMessage* message) {
  g_autoptr(GstContext) context = nullptr;
  gst_message_parse_have_context(message, &context);
  if (!shared_cuda_context && gst_context_has_context_type(context, "gst.cuda.context"))
    shared_cuda_context = gst_context_ref(context);
}

const char* get_factory_name(GstElement* element) {
  const GstElementFactory* factory = gst_element_get_factory(element);
  return factory ? GST_OBJECT_NAME(factory) : GST_OBJECT_NAME(element);
}

struct BusReport {
  std::string text;
  bool is_damage = false;
};

// GStreamer's own elements often have a generic message, and state the cause in the lines after the source location.
BusReport parse_bus_report(GstMessage* message) {
  g_autoptr(GError) error = nullptr;
  g_autofree gchar* debug_info = nullptr;
  (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(
      message, &error, &debug_info);
  BusReport report{error->message, g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE) ||
                                       g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX)};
  const std::string_view debug_text = debug_info ? debug_info : "";
  const size_t line_end = debug_text.rfind('\n');
  if (line_end != std::string_view::npos && !debug_text.contains("\nerror code: ") && GST_IS_ELEMENT(message->src)) {
    report.text +=
        std::format(" ({}: {})", get_factory_name(GST_ELEMENT(message->src)), debug_text.substr(line_end + 1));
  }
  return report;
}

// Every element of every pipeline warns of the fallback to the CPU.
void print_warning_once(const std::string& text) {
  static std::set<std::string> printed_texts;
  if (printed_texts.insert(text).second) print_message("warning: " + text);
}

void stop_pipeline(GstElement* pipeline) { gst_element_set_state(pipeline, GST_STATE_NULL); }

void post_wake_up_message(GstElement* pipeline) {
  gst_element_post_message(
      pipeline, gst_message_new_application(GST_OBJECT(pipeline), gst_structure_new_empty(kWakeUpMessageName)));
}

}  // namespace

bool has_property(GstElement* element, const std::string& name) {
  return g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str()) != nullptr;
}

void set_properties(GstElement* element, const PropertySettings& properties) {
  for (const auto& [name, text] : properties) {
    GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str());
    if (!spec || (spec->flags & G_PARAM_WRITABLE) == 0)
      throw UsageError(std::format("{} has no writable property '{}'", get_factory_name(element), name));
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_init(&value, spec->value_type);
    if (G_VALUE_HOLDS_STRING(&value)) {
      g_value_set_string(&value, text.c_str());
    } else if (!gst_value_deserialize_with_pspec(&value, text.c_str(), spec) || g_param_value_validate(spec, &value)) {
      throw UsageError(std::format("'{}' is not a valid value of {}; see 'gst-inspect-1.0 {}'", text, name,
                                   get_factory_name(element)));
    }
    g_object_set_property(G_OBJECT(element), name.c_str(), &value);
  }
}

Pipeline::Pipeline() : pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)))) {
  if (shared_cuda_context) gst_element_set_context(pipeline_.get(), shared_cuda_context);
}

GstElement* Pipeline::add_element(const char* factory_name, const PropertySettings& properties) {
  GstElement* element = gst_element_factory_make(factory_name, nullptr);
  if (!element) throw Error(ErrorCode::unsupported, "the GStreamer element ", factory_name, " is not installed");
  gst_bin_add(GST_BIN(pipeline_.get()), element);
  set_properties(element, properties);
  return element;
}

GstElement* Pipeline::add_caps_filter(const std::string& caps) { return add_element("capsfilter", {{"caps", caps}}); }

// Caps are not checked, because the elements' own errors name the cause of a mismatch.
void Pipeline::link_to_pad(GstElement* element, GstElement* sink, const char* pad_name) {
  if (!gst_element_link_pads_full(element, "src", sink, pad_name, GST_PAD_LINK_CHECK_HIERARCHY))
    throw Error(ErrorCode::internal, "cannot link ", get_factory_name(element), " to ", get_factory_name(sink));
}

void Pipeline::link_elements(const std::vector<GstElement*>& elements) {
  for (size_t i = 1; i < elements.size(); ++i) link_to_pad(elements[i - 1], elements[i], nullptr);
}

void Pipeline::add_probe(GstPad* pad, GstPadProbeType type, Probe probe) {
  static_assert(GST_PAD_PROBE_DROP == 0, "call_or_fail() must drop the data");
  gst_pad_add_probe(
      pad, type,
      [](GstPad* probed_pad, GstPadProbeInfo* info, gpointer data) {
        return (*static_cast<Probe*>(data))(probed_pad, info);
      },
      new Probe([this, probe = std::move(probe)](GstPad* probed_pad, GstPadProbeInfo* info) {
        return call_or_fail([&] { return probe(probed_pad, info); });
      }),
      [](gpointer data) { delete static_cast<Probe*>(data); });
}

void Pipeline::add_probe(GstElement* element, const char* pad_name, GstPadProbeType type, Probe probe) {
  add_probe(ObjectPtr<GstPad>(gst_element_get_static_pad(element, pad_name)).get(), type, std::move(probe));
}

void Pipeline::add_pad_callback(GstElement* element, std::function<void(GstPad*)> callback) {
  connect_signal(element, "pad-added", std::move(callback));
}

void Pipeline::run(const MessageHandler& on_message) {
  constexpr GstClockTime kSignalPollPeriod = 50 * GST_MSECOND;
  const Handle<GstElement, stop_pipeline> stopper(pipeline_.get());
  const ObjectPtr<GstBus> bus(gst_element_get_bus(pipeline_.get()));
  const bool has_started = gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  for (;;) {
    const MiniObjectPtr<GstMessage> message(gst_bus_timed_pop(bus.get(), kSignalPollPeriod));
    throw_if_interrupted();
    rethrow_failure();  // It is the cause of any error message that follows it.
    if (!message && !has_started) throw Error(ErrorCode::internal, "the pipeline failed to start");
    if (!message) continue;
    if (gst_message_has_name(message.get(), kWakeUpMessageName)) return;
    if (on_message && on_message(message.get())) continue;
    const GstMessageType type = GST_MESSAGE_TYPE(message.get());
    if (type == GST_MESSAGE_EOS) return;
    if (type == GST_MESSAGE_HAVE_CONTEXT) keep_cuda_context(message.get());
    if (type != GST_MESSAGE_ERROR && type != GST_MESSAGE_WARNING) continue;
    const BusReport report = parse_bus_report(message.get());
    if (report.is_damage) throw Error(ErrorCode::malformed, report.text);
    if (type == GST_MESSAGE_ERROR) throw Error(ErrorCode::device_failure, report.text);
    print_warning_once(report.text);
  }
}

void Pipeline::finish() { post_wake_up_message(pipeline_.get()); }

void Pipeline::fail(const std::exception_ptr& error) {
  {
    const std::scoped_lock lock(mutex_);
    if (failure_) return;
    failure_ = error;
  }
  post_wake_up_message(pipeline_.get());
}

void Pipeline::rethrow_failure() {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace j2k::tool
