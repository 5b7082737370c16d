// Random state changes, seeks, flushes and renegotiations with frames in flight, under the leaks tracer.
// CUDAJ2K_CHAOS_STEPS and CUDAJ2K_CHAOS_SEED choose the run.
#include <array>
#include <atomic>
#include <mutex>
#include <random>

#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

// This is set before gst_init. The tracer reports leaks with a warning at exit, which fails the program.
const bool kIsLeakTracerSet = g_setenv("GST_TRACERS", "leaks", FALSE);

unsigned get_env_unsigned(const char* name, unsigned default_value) {
  const char* text = g_getenv(name);
  return text ? std::stoul(text) : default_value;
}

// Handles the caps queries of an element's source pad with caps that may change at any time. Frames in flight may keep
// their old caps. A capsfilter is unsuitable: it reads its filter twice in one query, and may then return empty caps.
class CapsQueryStub {
 public:
  CapsQueryStub(GstElement* element, const char* caps) : pad_(gst_element_get_static_pad(element, "src")) {
    set_caps(caps);
    gst_pad_add_probe(pad_.get(),
                      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH),
                      handle_query, this, nullptr);
  }

  void set_caps(const std::string& caps) {
    const std::scoped_lock lock(mutex_);
    caps_.reset(gst_caps_from_string(caps.c_str()));
    gst_pad_mark_reconfigure(pad_.get());
  }

 private:
  static GstPadProbeReturn handle_query(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return GST_PAD_PROBE_OK;
    CapsQueryStub& self = *static_cast<CapsQueryStub*>(data);
    const std::scoped_lock lock(self.mutex_);
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    gst_query_set_caps_result(query,
                              CapsPtr(gst_caps_intersect(self.caps_.get(), filter ? filter : GST_CAPS_ANY)).get());
    return GST_PAD_PROBE_HANDLED;
  }

  ObjectPtr<GstPad> pad_;
  std::mutex mutex_;
  CapsPtr caps_;
};

class ChaosPipeline {
 public:
  explicit ChaosPipeline(unsigned seed) : random_(seed) {
    const auto check_frame = +[](GstElement*, GstBuffer* buffer, GstPad* pad, ChaosPipeline* self) {
      GstVideoInfo info;
      gst_video_info_from_caps(&info, CapsPtr(gst_pad_get_current_caps(pad)).get());
      if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED) || gst_buffer_get_size(buffer) < info.size)
        ++self->bad_frame_count_;
      ++self->frame_count_;
    };
    g_signal_connect(get_child("sink").get(), "handoff", G_CALLBACK(check_frame), this);
    change_input_caps();
  }
  ~ChaosPipeline() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  void run_random_action() {
    (this->*pick_random({&ChaosPipeline::change_state, &ChaosPipeline::seek, &ChaosPipeline::change_input_caps,
                         &ChaosPipeline::change_coded_caps, &ChaosPipeline::change_output_caps,
                         &ChaosPipeline::change_encoder_property, &ChaosPipeline::expect_progress}))();
    g_usleep(random_() % 2000);
    expect_no_error();
  }

  void expect_progress() {
    set_state(GST_STATE_PLAYING);
    const unsigned target_frame_count = frame_count_ + 2;
    const gint64 deadline = g_get_monotonic_time() + 30 * G_TIME_SPAN_SECOND;
    while (frame_count_ < target_frame_count) {
      expect_no_error();
      fail_unless(g_get_monotonic_time() < deadline, "timeout: the pipeline did not output 2 frames in 30 s");
      g_usleep(200);
    }
  }

 private:
  template <class T>
  T pick_random(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  ObjectPtr<GstElement> get_child(const char* name) const {
    return ObjectPtr<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }
  void wait_for_preroll() { gst_element_get_state(pipeline_.get(), nullptr, nullptr, 30 * GST_SECOND); }
  void set_state(GstState state) {
    // A bin that is set to PLAYING just as its sink prerolls may miss the preroll and block indefinitely.
    if (state >= GST_STATE_PAUSED) wait_for_preroll();
    fail_if(gst_element_set_state(pipeline_.get(), state) == GST_STATE_CHANGE_FAILURE);
    state_ = state;
  }

  void change_state() {
    set_state(pick_random({GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED, GST_STATE_PLAYING, GST_STATE_PLAYING}));
  }

  // A non-flushing seek would block indefinitely in a paused pipeline.
  void seek() {
    if (state_ < GST_STATE_PAUSED) return;
    wait_for_preroll();
    const GstSeekFlags flags =
        state_ == GST_STATE_PLAYING ? pick_random({GST_SEEK_FLAG_FLUSH, GST_SEEK_FLAG_NONE}) : GST_SEEK_FLAG_FLUSH;
    gst_element_seek_simple(pipeline_.get(), GST_FORMAT_TIME, flags, static_cast<gint64>(random_() % 100) * GST_SECOND);
  }

  void change_input_caps() {
    std::string caps = std::string("video/x-raw, format=") + pick_random({"I420", "NV12", "I422_10LE", "Y444"});
    caps += pick_random({", width=64, height=48", ", width=35, height=20", ", width=96, height=64"});
    input_caps_.set_caps(caps + pick_random({", interlace-mode=progressive", ", interlace-mode=interleaved"}));
  }
  void change_coded_caps() { coded_caps_.set_caps(pick_random({"image/x-jpc", "image/x-j2c"})); }
  void change_output_caps() { output_caps_.set_caps(pick_random({"video/x-raw", "video/x-raw, format=Y444_16LE"})); }
  void change_encoder_property() {
    const auto [property, value] = pick_random<std::array<const char*, 2>>({{"coder", "ht"},
                                                                            {"coder", "classic"},
                                                                            {"max-frame-bytes", "0"},
                                                                            {"max-frame-bytes", "2000"},
                                                                            {"field-coding", "frame"},
                                                                            {"field-coding", "separate"}});
    gst_util_set_object_arg(G_OBJECT(get_child("encoder").get()), property, value);
  }

  void expect_no_error() {
    const auto message_types = static_cast<GstMessageType>(GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    if (const MiniObjectPtr<GstMessage> message{gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline_.get()), message_types)})
      ck_abort_msg(
          "%s: %s", GST_MESSAGE_SRC_NAME(message.get()),
          GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS ? "EOS" : get_message_text(message.get()).c_str());
    fail_unless_equals_int(bad_frame_count_, 0);
  }

  std::mt19937 random_;
  GstState state_ = GST_STATE_NULL;
  std::atomic<unsigned> frame_count_ = 0, bad_frame_count_ = 0;
  ObjectPtr<GstElement> pipeline_ = parse_pipeline(
      "videotestsrc name=source pattern=snow ! cudaj2kenc name=encoder frames-in-flight=4 ! "
      "cudaj2kdec name=decoder frames-in-flight=4 strict=true ! fakesink name=sink sync=false signal-handoffs=true");
  CapsQueryStub input_caps_{get_child("source").get(), "video/x-raw"};
  CapsQueryStub coded_caps_{get_child("encoder").get(), "image/x-jpc"};
  CapsQueryStub output_caps_{get_child("decoder").get(), "video/x-raw"};
};

GST_START_TEST(random_actions_cause_no_error_stall_or_leak) {
  ChaosPipeline chaos(get_env_unsigned("CUDAJ2K_CHAOS_SEED", 1));
  for (unsigned remaining_steps = get_env_unsigned("CUDAJ2K_CHAOS_STEPS", 1000); remaining_steps > 0; --remaining_steps)
    chaos.run_random_action();
  chaos.expect_progress();
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_test(tests, random_actions_cause_no_error_stall_or_leak);
}

}  // namespace j2k::test
