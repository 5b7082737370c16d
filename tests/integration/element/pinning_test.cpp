// Standard upstream elements write their frames into pinned memory and reuse it. The amount pinned is bounded.
#include <algorithm>
#include <array>
#include <atomic>
#include <format>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "gst/common/memory/buffer_map.h"
#include "gst/common/output_queue.h"
#include "tests/support/gst/device_swap.h"
#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

constexpr size_t kFrameBytes = 96 * 64 * 3 / 2;

struct PinningStats {
  std::mutex mutex;
  std::multiset<const uint8_t*> pinned_frames;
  std::map<const uint8_t*, size_t> pinned_sizes;  // Those of the allocations that exist.
  int buffer_count = 0, pinned_buffer_count = 0;
} pinning_stats;

// Wraps the CPU backend and reports that it is not the host, so the elements treat it as a GPU.
class PinningDevice final : public Device {
 public:
  bool is_host() const override { return false; }
  unsigned get_optimal_stream_count() const override { return 12; }
  Allocation allocate(size_t bytes) override { return inner_->allocate(bytes); }
  Allocation allocate_pinned(size_t bytes) override {
    Allocation memory = inner_->allocate_pinned(bytes);
    const std::scoped_lock lock(pinning_stats.mutex);
    if (bytes / kFrameBytes == 1) pinning_stats.pinned_frames.insert(memory.get());
    pinning_stats.pinned_sizes[memory.get()] = bytes;
    return {memory.get(), [memory](const uint8_t* data) {
              const std::scoped_lock release_lock(pinning_stats.mutex);
              pinning_stats.pinned_sizes.erase(data);
            }};
  }
  std::unique_ptr<Stream> make_stream(Stats& stats) override { return inner_->make_stream(stats); }

 private:
  std::shared_ptr<Device> inner_ = make_real_device();
};

GstPadProbeReturn count_input_buffer(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  const BufferMap frame(GST_PAD_PROBE_INFO_BUFFER(info), GST_MAP_READ);
  const std::scoped_lock lock(pinning_stats.mutex);
  ++pinning_stats.buffer_count;
  pinning_stats.pinned_buffer_count += pinning_stats.pinned_frames.contains(frame.get_bytes().data());
  return GST_PAD_PROBE_OK;
}

// One chain for each of GStreamer's base classes, one that timestamps shallow copies (videorate), and cudaj2kdec.
constexpr std::array kUpstreamChains{
    "identity",          "videoconvert ! video/x-raw,format=RGB ! videoconvert",
    "jpegenc ! jpegdec", "compositor",
    "videorate",         "cudaj2kenc backend=cpu frames-in-flight=2 ! cudaj2kdec backend=cpu frames-in-flight=2"};

GST_START_TEST(frames_reach_the_encoder_in_pinned_memory) {
  pinning_stats.pinned_frames.clear();
  pinning_stats.buffer_count = pinning_stats.pinned_buffer_count = 0;
  const ObjectPtr<GstElement> pipeline =
      parse_pipeline(std::string("videotestsrc num-buffers=60 ! video/x-raw,format=I420,width=96,height=64 ! ") +
                     kUpstreamChains[__i__] +
                     " ! video/x-raw,format=I420 ! cudaj2kenc name=enc backend=cpu frames-in-flight=2 ! fakesink");
  const ObjectPtr<GstElement> encoder(gst_bin_get_by_name(GST_BIN(pipeline.get()), "enc"));
  const ObjectPtr<GstPad> pad(gst_element_get_static_pad(encoder.get(), "sink"));
  gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, count_input_buffer, nullptr, nullptr);
  fail_unless(run_until_eos(pipeline.get()).empty());
  fail_unless(pinning_stats.buffer_count >= 60);  // videorate may repeat the last frame.
  fail_unless_equals_int(pinning_stats.pinned_buffer_count, pinning_stats.buffer_count);
  fail_unless(pinning_stats.pinned_frames.size() < 30, "%zu frames were pinned", pinning_stats.pinned_frames.size());
}
GST_END_TEST

GstPadProbeReturn count_codestream(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  const BufferMap map(GST_PAD_PROBE_INFO_BUFFER(info), GST_MAP_READ);
  const std::span<const uint8_t> bytes = map.get_bytes();
  const std::scoped_lock lock(pinning_stats.mutex);
  ++pinning_stats.buffer_count;
  pinning_stats.pinned_buffer_count += std::ranges::any_of(pinning_stats.pinned_sizes, [&](const auto& entry) {
    return bytes.data() >= entry.first && bytes.data() + bytes.size() <= entry.first + entry.second;
  });
  return GST_PAD_PROBE_OK;
}

GST_START_TEST(the_mxf_demuxer_reads_into_the_decoders_pinned_memory) {
  const TemporaryFile file({}, ".mxf");
  const std::string source = "videotestsrc num-buffers=20 pattern=ball ! video/x-raw,format=I420,width=96,height=64";
  const std::string writer = " ! cudaj2kenc backend=cpu ! j2kmxfmux ! filesink location=" + file.get_path();
  fail_unless(run_until_eos(parse_pipeline(source + writer).get()).empty());
  const std::string reader =
      std::format("filesrc location={} ! j2kmxfdemux ! queue ! cudaj2kdec name=dec backend=cpu frames-in-flight=2",
                  file.get_path());
  fail_unless(play_pipeline(reader + " ! video/x-raw,format=I420").frames == play_pipeline(source).frames);

  pinning_stats.buffer_count = pinning_stats.pinned_buffer_count = 0;
  const ObjectPtr<GstElement> pipeline = parse_pipeline(reader + " ! fakesink");
  const ObjectPtr<GstElement> decoder(gst_bin_get_by_name(GST_BIN(pipeline.get()), "dec"));
  const ObjectPtr<GstPad> pad(gst_element_get_static_pad(decoder.get(), "sink"));
  gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, count_codestream, nullptr, nullptr);
  fail_unless(run_until_eos(pipeline.get()).empty());
  fail_unless_equals_int(pinning_stats.buffer_count, 20);
  fail_unless_equals_int(pinning_stats.pinned_buffer_count, 20);
}
GST_END_TEST

GST_START_TEST(a_single_picture_pins_two_frames) {
  BufferPtr picture = encode_test_frame(make_video_info(GST_VIDEO_FORMAT_I420, 96, 64));
  pinning_stats.pinned_frames.clear();
  ElementHarness harness("cudaj2kdec backend=cpu");
  harness.set_input_caps("image/x-jpc");
  harness.push_and_pull(std::move(picture));
  fail_unless_equals_int(pinning_stats.pinned_frames.size(), 2);
}
GST_END_TEST

GST_START_TEST(frames_in_system_memory_are_limited_to_a_gibibyte) {
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_GBR_12LE, 4096, 2160);
  ElementHarness harness("cudaj2kenc backend=cpu coder=classic");
  harness.set_input_caps(info);
  guint frames_in_flight = 0;
  fail_unless(gst_structure_get_uint(harness.get_stats("cudaj2kenc").get(), "frames-in-flight", &frames_in_flight));
  fail_unless_equals_int(frames_in_flight, (size_t{1} << 30) / info.size);
}
GST_END_TEST

// Frames of which either the codec or the sink is so slow that the queue is always full.
struct SlowStream {
  static constexpr size_t kFrameCount = 60, kMaxFramesInFlight = 24;

  struct Frame final : PendingFrame {
    explicit Frame(SlowStream& stream) : stream(stream) {}
    bool wait() override {
      if (stream.is_codec_slow) stream.wait_until_full();
      return stream.is_codec_slow;
    }
    GstFlowReturn push() override {
      if (!stream.is_codec_slow) stream.wait_until_full();
      stream.peak_count = std::max(stream.peak_count, stream.submitted_count - stream.pushed_count++);
      return GST_FLOW_OK;
    }
    SlowStream& stream;
  };

  void wait_until_full() const {
    while (submitted_count <
           std::min(pushed_count + std::min(queue->get_adaptive_limit(), kMaxFramesInFlight), kFrameCount))
      std::this_thread::yield();
  }

  size_t measure_peak_frames_in_flight() {
    submitted_count = pushed_count = peak_count = 0;
    for (; submitted_count < kFrameCount; ++submitted_count)
      queue->submit(kMaxFramesInFlight, [this](LaunchPolicy) { return std::make_unique<Frame>(*this); });
    queue->drain();
    return peak_count;
  }

  OutputQueue* queue;
  bool is_codec_slow = false;
  std::atomic<size_t> submitted_count = 0;
  size_t pushed_count = 0, peak_count = 0;
};

GST_START_TEST(frames_in_flight_grow_only_while_the_codec_is_the_limit) {
  const ElementHarness harness("identity");
  OutputQueue queue(harness.get_element("identity"), nullptr, [](OutputQueue::Clock::duration) {});
  queue.reset_adaptive_limit(true);
  SlowStream stream{&queue};
  ck_assert_uint_eq(stream.measure_peak_frames_in_flight(), 4);
  stream.is_codec_slow = true;
  ck_assert_uint_eq(stream.measure_peak_frames_in_flight(), SlowStream::kMaxFramesInFlight);
  queue.flush();
  ck_assert_uint_eq(queue.get_adaptive_limit(), 4);
  queue.freeze_adaptive_limit();
  ck_assert_uint_eq(stream.measure_peak_frames_in_flight(), 1);
}
GST_END_TEST

}  // namespace

std::shared_ptr<Device> make_test_device() { return std::make_shared<PinningDevice>(); }

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_loop_test(tests, frames_reach_the_encoder_in_pinned_memory, 0, kUpstreamChains.size());
  if (ObjectPtr<GstElementFactory>(gst_element_factory_find("j2kmxfdemux")))
    tcase_add_test(tests, the_mxf_demuxer_reads_into_the_decoders_pinned_memory);
  tcase_add_test(tests, frames_in_flight_grow_only_while_the_codec_is_the_limit);
  tcase_add_test(tests, a_single_picture_pins_two_frames);
  tcase_add_test(tests, frames_in_system_memory_are_limited_to_a_gibibyte);
}

}  // namespace j2k::test
