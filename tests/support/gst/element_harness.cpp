#include "tests/support/gst/element_harness.h"

#include <glib/gstdio.h>

namespace j2k::test {
namespace {

struct PoolProposal {
  ObjectPtr<GstBufferPool> pool;
  guint min_buffers, max_buffers;
};

GstPadProbeReturn handle_allocation_query(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
  const auto& proposal = *static_cast<PoolProposal*>(data);
  gst_query_add_allocation_pool(query, proposal.pool.get(), 0, proposal.min_buffers, proposal.max_buffers);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  return GST_PAD_PROBE_HANDLED;
}

// `error` is a reference because the call that returns `floating` sets it, and argument evaluation order is
// unspecified.
ObjectPtr<GstElement> adopt_parsed_element(GstElement* floating, GError* const& error) {
  if (error) ck_abort_msg("%s", error->message);
  return ObjectPtr<GstElement>(GST_ELEMENT(gst_object_ref_sink(floating)));
}

// Returns the text of the next message of `type`, or an empty string if there is none.
std::string pop_message_text(GstBus* bus, GstMessageType type) {
  const MiniObjectPtr<GstMessage> message(gst_bus_pop_filtered(bus, type));
  return message ? get_message_text(message.get()) : "";
}

// Creating a CUDA context is slow, so the first one that an element creates is reused for later elements.
MiniObjectPtr<GstContext> cached_cuda_context;

void set_cached_context(GstElement* bin) {
  if (cached_cuda_context) gst_element_set_context(bin, cached_cuda_context.get());
}

void cache_context(GstElement* bin) {
  if (!cached_cuda_context) cached_cuda_context.reset(gst_element_get_context(bin, "gst.cuda.context"));
}

}  // namespace

ElementHarness::ElementHarness(const std::string& description, GstContext* context) : bus_(gst_bus_new()) {
  GError* error = nullptr;
  const ObjectPtr<GstElement> bin =
      adopt_parsed_element(gst_parse_bin_from_description(description.c_str(), TRUE, &error), error);
  gst_element_set_bus(bin.get(), bus_.get());
  context ? gst_element_set_context(bin.get(), context) : set_cached_context(bin.get());
  harness_.reset(gst_harness_new_with_element(bin.get(), "sink", "src"));
  gst_harness_set_live(get_gst_harness(), FALSE);
  if (!context) cache_context(bin.get());
}

// Flushing breaks a reference cycle: messages on the bus reference the elements, which reference the bus.
ElementHarness::~ElementHarness() { gst_bus_set_flushing(bus_.get(), TRUE); }

GstElement* ElementHarness::get_element(const char* factory) const {
  GstElement* element = gst_harness_find_element(get_gst_harness(), factory);
  fail_unless(element != nullptr, "the harness has no %s element", factory);
  gst_object_unref(element);
  return element;
}

void ElementHarness::propose_pool(GstBufferPool* pool, guint min_buffers, guint max_buffers) {
  auto* proposal =
      new PoolProposal{ObjectPtr<GstBufferPool>(GST_BUFFER_POOL(gst_object_ref(pool))), min_buffers, max_buffers};
  gst_pad_add_probe(get_gst_harness()->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, handle_allocation_query, proposal,
                    [](gpointer data) { delete static_cast<PoolProposal*>(data); });
}

void ElementHarness::push(BufferPtr buffer) {
  const GstFlowReturn flow = try_push(std::move(buffer));
  if (flow != GST_FLOW_OK)
    ck_abort_msg("%s: %s", gst_flow_get_name(flow), pop_message_text(bus_.get(), GST_MESSAGE_ERROR).c_str());
}

void ElementHarness::push_segment() {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  push_event(gst_event_new_segment(&segment));
}

void ElementHarness::flush() {
  push_event(gst_event_new_flush_start());
  push_event(gst_event_new_flush_stop(TRUE));
  push_segment();
}

void ElementHarness::drain() { gst_pad_peer_query(get_gst_harness()->srcpad, QueryPtr(gst_query_new_drain()).get()); }

BufferPtr ElementHarness::pull() {
  BufferPtr buffer(gst_harness_pull(get_gst_harness()));
  if (!buffer) ck_abort_msg("no buffer was output: %s", pop_message_text(bus_.get(), GST_MESSAGE_ERROR).c_str());
  return buffer;
}

BufferPtr ElementHarness::push_and_pull(BufferPtr buffer) {
  push(std::move(buffer));
  return pull();
}

std::vector<BufferPtr> ElementHarness::finish_stream() {
  push_event(gst_event_new_eos());
  std::vector<BufferPtr> buffers;
  while (GstBuffer* buffer = gst_harness_try_pull(get_gst_harness())) buffers.emplace_back(buffer);
  return buffers;
}

CapsPtr ElementHarness::get_output_caps() const {
  CapsPtr caps(gst_pad_get_current_caps(get_gst_harness()->sinkpad));
  fail_unless(caps != nullptr);
  return caps;
}

GstVideoInfo ElementHarness::get_output_info() const {
  GstVideoInfo info;
  fail_unless(gst_video_info_from_caps(&info, get_output_caps().get()));
  return info;
}

Samples ElementHarness::pull_samples() {
  const BufferPtr buffer = pull();
  return read_samples(buffer.get(), get_output_info());
}

QueryPtr ElementHarness::query_allocation(const CapsPtr& caps) {
  QueryPtr query(gst_query_new_allocation(caps.get(), TRUE));
  fail_unless(gst_pad_peer_query(get_gst_harness()->srcpad, query.get()));
  return query;
}

StructurePtr ElementHarness::get_stats(const char* factory) const { return get_element_stats(get_element(factory)); }

guint64 ElementHarness::get_counter(const char* factory, const char* field) const {
  guint64 value = 0;
  fail_unless(gst_structure_get_uint64(get_stats(factory).get(), field, &value), "the stats have no field %s", field);
  return value;
}

bool ElementHarness::has_posted(GstMessageType type, const std::string& substring) {
  for (std::string text; !(text = pop_message_text(bus_.get(), type)).empty();) {
    if (text.contains(substring)) return true;
  }
  return false;
}

void ElementHarness::expect_error(const std::string& substring) {
  expect_substring(pop_message_text(bus_.get(), GST_MESSAGE_ERROR), substring);
}

ObjectPtr<GstElement> parse_pipeline(const std::string& description) {
  GError* error = nullptr;
  return adopt_parsed_element(gst_parse_launch(description.c_str(), &error), error);
}

PipelineResult play_pipeline(const std::string& description) {
  const ObjectPtr<GstElement> pipeline = parse_pipeline(description + " ! fakesink name=sink signal-handoffs=true");
  const ObjectPtr<GstElement> sink(gst_bin_get_by_name(GST_BIN(pipeline.get()), "sink"));
  const auto record_frame = +[](GstElement*, GstBuffer* buffer, GstPad* pad, PipelineResult* result) {
    result->caps.reset(gst_pad_get_current_caps(pad));
    GstVideoInfo info;
    if (gst_video_info_from_caps(&info, result->caps.get())) result->frames.push_back(read_samples(buffer, info));
  };
  PipelineResult result;
  g_signal_connect(sink.get(), "handoff", G_CALLBACK(record_frame), &result);
  set_cached_context(pipeline.get());
  result.error = run_until_eos(pipeline.get());
  return result;
}

std::string run_until_eos(GstElement* pipeline) {
  const ObjectPtr<GstBus> bus(gst_element_get_bus(pipeline));
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  const MiniObjectPtr<GstMessage> final_message(gst_bus_timed_pop_filtered(
      bus.get(), GST_CLOCK_TIME_NONE, static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  cache_context(pipeline);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return GST_MESSAGE_TYPE(final_message.get()) == GST_MESSAGE_ERROR ? get_message_text(final_message.get()) : "";
}

TemporaryFile::TemporaryFile(const Bytes& bytes, const std::string& extension) {
  gchar* path = nullptr;
  fail_unless(g_close(g_file_open_tmp(("cudaj2k-XXXXXX" + extension).c_str(), &path, nullptr), nullptr));
  path_ = StringPtr(path).get();
  fail_unless(g_file_set_contents(path_.c_str(), reinterpret_cast<const gchar*>(bytes.data()), bytes.size(), nullptr));
}

std::string get_startup_error(const std::string& description) {
  const ObjectPtr<GstBus> bus(gst_bus_new());
  const ObjectPtr<GstElement> element = parse_pipeline(description);
  gst_element_set_bus(element.get(), bus.get());
  set_cached_context(element.get());
  const bool is_ready = gst_element_set_state(element.get(), GST_STATE_READY) == GST_STATE_CHANGE_SUCCESS;
  std::string text = pop_message_text(bus.get(), GST_MESSAGE_ERROR);
  gst_element_set_state(element.get(), GST_STATE_NULL);
  gst_bus_set_flushing(bus.get(), TRUE);
  fail_unless_equals_int(text.empty(), is_ready);
  return text;
}

StructurePtr get_element_stats(GstElement* element) {
  GstStructure* stats = nullptr;
  g_object_get(element, "stats", &stats, nullptr);
  return StructurePtr(stats);
}

std::string get_message_text(GstMessage* message) {
  GError* error = nullptr;
  const bool is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &error, nullptr);
  return Handle<GError, g_error_free>(error)->message;
}

void expect_substring(const std::string& text, const std::string& substring) {
  fail_if(text.empty() || !text.contains(substring), "\"%s\" does not contain \"%s\"", text.c_str(), substring.c_str());
}

void expect_fields(const GstStructure* actual, const char* expected) {
  const StructurePtr fields(gst_structure_new_from_string(expected));
  const StringPtr text(gst_structure_to_string(actual));
  fail_unless(gst_structure_is_subset(actual, fields.get()), "%s does not match the expected fields %s", text.get(),
              expected);
}

void expect_fields(const CapsPtr& caps, const char* expected) {
  expect_fields(gst_caps_get_structure(caps.get(), 0), expected);
}

BufferPtr encode_test_frame(const GstVideoInfo& info, int frame_index, const std::string& properties) {
  ElementHarness harness("cudaj2kenc backend=cpu " + properties);
  harness.set_input_caps(info);
  return harness.push_and_pull(make_frame(info, frame_index));
}

}  // namespace j2k::test
