// Frames in flight: order, timing, events, renegotiation and pools.
#include <algorithm>
#include <random>
#include <thread>

#include "gst/common/arrival_predictor.h"
#include "gst/common/latency.h"
#include "gst/common/memory/buffer_map.h"
#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

constexpr int kFramesInFlight = 8;

// The loop tests run once for each element.
enum ElementKind { kEncoder, kDecoder, kElementKindCount };

// A harness for the encoder or the decoder, which generates the matching input frames.
class StreamHarness : public ElementHarness {
 public:
  explicit StreamHarness(int element_kind, int frames_in_flight = kFramesInFlight, bool is_live = false)
      : ElementHarness(std::string(get_factory_name(element_kind)) +
                       " frames-in-flight=" + std::to_string(frames_in_flight)),
        element_kind_(element_kind) {
    gst_harness_set_live(get_gst_harness(), is_live);
    set_input_caps(element_kind == kEncoder ? make_video_caps(make_video_info())
                                            : CapsPtr(gst_caps_from_string("image/x-jpc, framerate=25/1")));
  }

  BufferPtr make_input(int frame_index) const {
    return element_kind_ == kEncoder ? make_frame(make_video_info(), frame_index)
                                     : encode_test_frame(make_video_info(), frame_index);
  }

  void push_frames(int first_index, int frame_count) {
    std::vector<BufferPtr> frames;  // Created in advance, so that they overlap in the element.
    frames.reserve(frame_count);
    for (int i = 0; i < frame_count; ++i) frames.push_back(make_input(first_index + i));
    for (BufferPtr& frame : frames) push(std::move(frame));
  }

  void expect_frame(const BufferPtr& output, int frame_index) const {
    fail_unless_equals_clocktime(GST_BUFFER_PTS(output.get()), frame_index * kFrameDuration);
    fail_unless(element_kind_ == kEncoder
                    ? copy_buffer_bytes(output.get()) ==
                          copy_buffer_bytes(encode_test_frame(make_video_info(), frame_index).get())
                    : read_samples(output.get(), make_video_info()) == make_noise(make_video_info(), frame_index));
  }

  // Sends EOS and expects exactly `frame_count` frames, starting at `first_index`.
  void expect_frames(int first_index, int frame_count) {
    const std::vector<BufferPtr> outputs = finish_stream();
    fail_unless_equals_int(outputs.size(), frame_count);
    for (int i = 0; i < frame_count; ++i) expect_frame(outputs[i], first_index + i);
  }

  // Holds frames in flight until the probe is removed or the pad flushes.
  gulong block_output() {
    const auto block_buffer = [](GstPad*, GstPadProbeInfo*, gpointer) { return GST_PAD_PROBE_OK; };
    const auto type = static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER);
    return gst_pad_add_probe(get_source_pad(), type, block_buffer, nullptr, nullptr);
  }

  // Makes downstream drop buffers and return `flow`, until the probe is removed.
  gulong force_flow_return(GstFlowReturn flow) {
    const auto drop_buffer = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
      gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
      GST_PAD_PROBE_INFO_FLOW_RETURN(info) = static_cast<GstFlowReturn>(GPOINTER_TO_INT(data));
      return GST_PAD_PROBE_HANDLED;
    };
    return gst_pad_add_probe(get_source_pad(), GST_PAD_PROBE_TYPE_BUFFER, drop_buffer, GINT_TO_POINTER(flow), nullptr);
  }

  void remove_probe(gulong probe) { gst_pad_remove_probe(get_source_pad(), probe); }

  guint get_frames_in_flight() const {
    guint frame_count = 0;
    fail_unless(
        gst_structure_get_uint(get_stats(get_factory_name(element_kind_)).get(), "frames-in-flight", &frame_count));
    return frame_count;
  }

 private:
  static const char* get_factory_name(int element_kind) {
    return element_kind == kEncoder ? "cudaj2kenc" : "cudaj2kdec";
  }
  GstPad* get_source_pad() const { return GST_PAD(get_element(get_factory_name(element_kind_))->srcpads->data); }

  int element_kind_;
};

GST_START_TEST(eos_drains_every_frame_in_order) {
  StreamHarness harness(__i__);
  harness.push_frames(0, 3 * kFramesInFlight);
  harness.expect_frames(0, 3 * kFramesInFlight);
}
GST_END_TEST

GST_START_TEST(frames_are_output_while_the_source_stalls) {
  StreamHarness harness(__i__);
  for (int i = 0; i < 3; ++i) harness.expect_frame(harness.push_and_pull(harness.make_input(i)), i);
}
GST_END_TEST

GST_START_TEST(input_is_accepted_while_earlier_frames_are_in_flight) {
  StreamHarness harness(__i__);
  const gulong probe = harness.block_output();
  harness.push_frames(0, kFramesInFlight);
  fail_unless_equals_int(gst_harness_buffers_received(harness.get_gst_harness()), 0);
  harness.remove_probe(probe);
  harness.expect_frames(0, kFramesInFlight);
}
GST_END_TEST

GST_START_TEST(a_flush_discards_the_frames_in_flight) {
  StreamHarness harness(__i__);
  const gulong probe = harness.block_output();
  harness.push_frames(10, kFramesInFlight);
  harness.flush();
  harness.remove_probe(probe);
  harness.push_frames(0, 2);
  harness.expect_frames(0, 2);
}
GST_END_TEST

GST_START_TEST(stopping_releases_the_frames_in_flight) {
  StreamHarness harness(__i__);
  harness.block_output();
  const BufferPtr tracked_input = harness.make_input(1);
  harness.push(harness.make_input(0));
  harness.push(BufferPtr(gst_buffer_ref(tracked_input.get())));
  fail_unless_equals_int(gst_element_set_state(harness.get_gst_harness()->element, GST_STATE_READY),
                         GST_STATE_CHANGE_SUCCESS);
  ASSERT_BUFFER_REFCOUNT(tracked_input.get(), "input", 1);
}
GST_END_TEST

GST_START_TEST(a_drain_query_returns_after_the_frames_in_flight) {
  StreamHarness harness(__i__);
  harness.push_frames(0, kFramesInFlight);
  harness.drain();
  fail_unless_equals_int(gst_harness_buffers_received(harness.get_gst_harness()), kFramesInFlight);
}
GST_END_TEST

GST_START_TEST(the_decoder_forwards_a_gap_immediately_after_earlier_frames) {
  StreamHarness harness(kDecoder);
  harness.push_frames(0, kFramesInFlight);
  harness.push_event(gst_event_new_gap(kFramesInFlight * kFrameDuration, kFrameDuration));
  fail_unless_equals_int(gst_harness_buffers_received(harness.get_gst_harness()), kFramesInFlight);
  MiniObjectPtr<GstEvent> last_event;
  while (GstEvent* event = gst_harness_try_pull_event(harness.get_gst_harness())) last_event.reset(event);
  fail_unless_equals_int(GST_EVENT_TYPE(last_event.get()), GST_EVENT_GAP);
}
GST_END_TEST

GST_START_TEST(a_gap_may_precede_the_first_frame) {
  StreamHarness harness(kDecoder);
  harness.push_event(gst_event_new_gap(0, kFrameDuration));
  harness.push_frames(1, 2);
  harness.expect_frames(1, 2);
}
GST_END_TEST

GST_START_TEST(a_downstream_error_reaches_upstream_until_a_flush) {
  StreamHarness harness(__i__);
  const gulong probe = harness.force_flow_return(GST_FLOW_ERROR);
  harness.try_push(harness.make_input(0));
  harness.drain();
  harness.remove_probe(probe);
  for (int i = 1; i < 3; ++i) fail_unless_equals_int(harness.try_push(harness.make_input(i)), GST_FLOW_ERROR);
  harness.flush();
  harness.push_frames(0, 2);
  harness.expect_frames(0, 2);
}
GST_END_TEST

GST_START_TEST(not_linked_reaches_upstream_and_the_stream_continues) {
  StreamHarness harness(__i__);
  const gulong probe = harness.force_flow_return(GST_FLOW_NOT_LINKED);
  const GstFlowReturn first_flow = harness.try_push(harness.make_input(0));
  harness.drain();
  harness.remove_probe(probe);
  const GstFlowReturn second_flow = harness.try_push(harness.make_input(1));
  fail_unless_equals_int(std::min(first_flow, second_flow), GST_FLOW_NOT_LINKED);
  harness.push_frames(2, 1);
  harness.expect_frames(1, 2);
}
GST_END_TEST

GST_START_TEST(eos_from_downstream_does_not_end_the_next_segment) {
  StreamHarness harness(__i__);
  const gulong probe = harness.force_flow_return(GST_FLOW_EOS);
  harness.try_push(harness.make_input(0));
  harness.push_segment();
  harness.remove_probe(probe);
  harness.push_frames(1, 2);
  harness.expect_frames(1, 2);
}
GST_END_TEST

GST_START_TEST(timestamps_and_metas_stay_with_their_frames) {
  StreamHarness harness(__i__);
  const auto compute_pts = [](int i) { return GST_SECOND + i * i * GST_MSECOND; };
  const CapsPtr reference_caps(gst_caps_new_empty_simple("timestamp/x-test"));
  for (int i = 0; i < kFramesInFlight; ++i) {
    BufferPtr input = harness.make_input(i);
    GST_BUFFER_PTS(input.get()) = compute_pts(i);
    GST_BUFFER_DURATION(input.get()) = i + 1;
    gst_buffer_add_reference_timestamp_meta(input.get(), reference_caps.get(), i, GST_CLOCK_TIME_NONE);
    harness.push(std::move(input));
  }
  for (int i = 0; i < kFramesInFlight; ++i) {
    const BufferPtr output = harness.pull();
    fail_unless_equals_clocktime(GST_BUFFER_PTS(output.get()), compute_pts(i));
    if (__i__ == kEncoder) fail_unless_equals_clocktime(GST_BUFFER_DTS(output.get()), compute_pts(i));
    fail_unless_equals_uint64(GST_BUFFER_DURATION(output.get()), i + 1);
    fail_if(GST_BUFFER_FLAG_IS_SET(output.get(), GST_BUFFER_FLAG_DELTA_UNIT));
    const GstReferenceTimestampMeta* meta = gst_buffer_get_reference_timestamp_meta(output.get(), reference_caps.get());
    fail_unless(meta && meta->timestamp == static_cast<GstClockTime>(i));
  }
}
GST_END_TEST

// Attaches the current caps to each output buffer, in a reference timestamp meta.
void record_caps(ElementHarness& harness) {
  const auto attach_caps = [](GstPad* pad, GstPadProbeInfo* info, gpointer) {
    const CapsPtr caps(gst_pad_get_current_caps(pad));
    info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    gst_buffer_add_reference_timestamp_meta(GST_PAD_PROBE_INFO_BUFFER(info), caps.get(), 0, GST_CLOCK_TIME_NONE);
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(harness.get_gst_harness()->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, attach_caps, nullptr, nullptr);
}

void expect_recorded_frame(const BufferPtr& buffer, const GstVideoInfo& expected, int frame_index) {
  GstVideoInfo info;
  fail_unless(
      gst_video_info_from_caps(&info, gst_buffer_get_reference_timestamp_meta(buffer.get(), nullptr)->reference));
  fail_unless(info.finfo == expected.finfo && info.width == expected.width && info.height == expected.height);
  fail_unless(read_samples(buffer.get(), info) == make_noise(expected, frame_index));
}

GST_START_TEST(size_and_format_change_with_frames_in_flight) {
  // Without the encoder, the decoder receives no caps event for the changes.
  const bool with_encoder = __i__ == kEncoder;
  const GstVideoInfo formats[] = {make_video_info(), make_video_info(GST_VIDEO_FORMAT_I420, 200, 90),
                                  make_video_info(GST_VIDEO_FORMAT_GBR_12LE)};
  ElementHarness harness(with_encoder ? kRoundTripPipeline : "cudaj2kdec");
  record_caps(harness);
  harness.set_input_caps(with_encoder ? make_video_caps(formats[0])
                                      : CapsPtr(gst_caps_new_empty_simple("image/x-jpc")));
  for (int i = 0; i < 12; ++i) {
    const GstVideoInfo& info = formats[i / 3 % 3];
    if (with_encoder) harness.push_event(gst_event_new_caps(make_video_caps(info).get()));
    harness.push(with_encoder ? make_frame(info, i) : encode_test_frame(info, i));
  }
  for (int i = 0; i < 12; ++i) expect_recorded_frame(harness.pull(), formats[i / 3 % 3], i);
}
GST_END_TEST

GST_START_TEST(downstream_may_renegotiate_the_decoder_format) {
  StreamHarness harness(kDecoder);
  record_caps(harness);
  const gulong probe = harness.block_output();
  harness.push_frames(0, 3);
  harness.set_downstream_caps("video/x-raw, format=NV12");
  harness.remove_probe(probe);
  // The base class clears the reconfigure flag as it finishes these frames. The change must still apply to the next.
  harness.drain();
  harness.push_frames(3, 2);
  for (int i = 0; i < 5; ++i)
    expect_recorded_frame(harness.pull(), i < 3 ? make_video_info() : make_video_info(GST_VIDEO_FORMAT_NV12), i);
}
GST_END_TEST

GST_START_TEST(downstream_may_renegotiate_a_jp2c_box) {
  StreamHarness harness(kEncoder);
  const gsize codestream_size = gst_buffer_get_size(harness.push_and_pull(harness.make_input(0)).get());
  harness.set_downstream_caps("image/x-j2c");
  fail_unless_equals_uint64(gst_buffer_get_size(harness.push_and_pull(harness.make_input(0)).get()),
                            codestream_size + 8);
  expect_fields(harness.get_output_caps(), "image/x-j2c");
}
GST_END_TEST

GST_START_TEST(buffers_retained_downstream_cause_no_stall) {
  constexpr int kFrameCount = 300;
  std::vector<BufferPtr> retained_buffers;
  StreamHarness verifier(__i__);
  {
    StreamHarness harness(__i__, 2);
    harness.push_frames(0, kFrameCount);
    retained_buffers = harness.finish_stream();
  }
  // The buffers also remain valid after the element is destroyed.
  fail_unless_equals_int(retained_buffers.size(), kFrameCount);
  for (int i = 0; i < kFrameCount; ++i) verifier.expect_frame(retained_buffers[i], i);
}
GST_END_TEST

GST_START_TEST(a_bounded_downstream_pool_grows_by_the_frames_in_flight) {
  const ObjectPtr<GstBufferPool> pool(gst_video_buffer_pool_new());
  StreamHarness harness(kDecoder);
  harness.propose_pool(pool.get(), 1, 1);
  const gulong probe = harness.block_output();
  harness.push_frames(0, kFramesInFlight);
  harness.remove_probe(probe);
  fail_unless(harness.pull()->pool == pool.get());

  gst_harness_set_drop_buffers(harness.get_gst_harness(), TRUE);
  harness.push_frames(kFramesInFlight, 3 * kFramesInFlight);
  harness.drain();
  fail_unless_equals_int(gst_harness_buffers_received(harness.get_gst_harness()), 4 * kFramesInFlight);
}
GST_END_TEST

GST_START_TEST(frames_in_system_memory_are_16_byte_aligned) {
  StreamHarness encoder(kEncoder);
  GstAllocationParams params{};
  gst_query_parse_nth_allocation_param(encoder.query_allocation(make_video_caps(make_video_info())).get(), 0, nullptr,
                                       &params);
  fail_unless_equals_int(params.align, 15);

  StreamHarness decoder(kDecoder);
  decoder.push_frames(0, kFramesInFlight);
  for (const BufferPtr& frame : decoder.finish_stream())
    fail_unless(reinterpret_cast<uintptr_t>(BufferMap(frame.get(), GST_MAP_READ).get_bytes().data()) % 16 == 0);
}
GST_END_TEST

GST_START_TEST(the_encoder_runs_with_fewer_pool_buffers_than_frames_in_flight) {
  StreamHarness harness(kEncoder);
  const QueryPtr query = harness.query_allocation(make_video_caps(make_video_info()));
  fail_unless(gst_query_find_allocation_meta(query.get(), GST_VIDEO_META_API_TYPE, nullptr));
  GstBufferPool* proposed_pool = nullptr;
  guint size = 0, min_buffers = 0;
  gst_query_parse_nth_allocation_pool(query.get(), 0, &proposed_pool, &size, &min_buffers, nullptr);
  const ObjectPtr<GstBufferPool> pool(proposed_pool);
  fail_unless(pool && min_buffers >= kFramesInFlight);

  GstStructure* config = gst_buffer_pool_get_config(proposed_pool);
  gst_buffer_pool_config_set_params(config, make_video_caps(make_video_info()).get(), size, 1, 1);
  fail_unless(gst_buffer_pool_set_config(proposed_pool, config) && gst_buffer_pool_set_active(proposed_pool, TRUE));
  for (int i = 0; i < 4; ++i) {
    GstBuffer* frame = nullptr;
    fail_unless_equals_int(gst_buffer_pool_acquire_buffer(proposed_pool, &frame, nullptr), GST_FLOW_OK);
    write_samples(frame, make_video_info(), make_noise(make_video_info(), i));
    set_timestamps(frame, i);
    harness.push(BufferPtr(frame));
  }
  harness.expect_frames(0, 4);
  gst_buffer_pool_set_active(proposed_pool, FALSE);
}
GST_END_TEST

GST_START_TEST(a_live_stream_has_few_frames_in_flight_and_subframe_latency) {
  StreamHarness harness(__i__, 0, true);
  gst_harness_set_upstream_latency(harness.get_gst_harness(), GST_SECOND);
  harness.push_and_pull(harness.make_input(0));
  fail_unless(harness.get_frames_in_flight() >= 1 && harness.get_frames_in_flight() <= 4);
  const GstClockTime latency = gst_harness_query_latency(harness.get_gst_harness());
  fail_unless(latency > GST_SECOND && latency < GST_SECOND + kFrameDuration);
}
GST_END_TEST

GST_START_TEST(the_initial_latency_estimate_covers_measured_uhd_frames) {
  constexpr uint64_t kSampleCount = 2 * 3840 * 2160;
  fail_unless(Latency(kCudaHtCost, kSampleCount, make_video_info(), 1).get_min() >= 1300 * GST_USECOND);
  fail_unless(Latency(kCudaPart1Cost, kSampleCount, make_video_info(), 1).get_min() >= 10 * GST_MSECOND);
}
GST_END_TEST

GST_START_TEST(latency_grows_to_cover_slow_frames) {
  Latency latency(kCudaHtCost, 1000, make_video_info(), 2);
  const GstClockTime estimate = latency.get_min();
  fail_unless_equals_clocktime(latency.get_max(), estimate + 2 * kFrameDuration);
  for (int warm_up_index = 0; warm_up_index < 2; ++warm_up_index) fail_if(latency.record_frame_time(GST_SECOND));
  fail_if(latency.record_frame_time(estimate));
  fail_unless(latency.record_frame_time(10 * GST_MSECOND));
  fail_unless(latency.get_min() >= 10 * GST_MSECOND);
  fail_unless(latency.record_frame_time(GST_SECOND));
  fail_unless_equals_clocktime(latency.get_min(), 2 * kFrameDuration);
  fail_if(latency.record_frame_time(GST_SECOND));
}
GST_END_TEST

// Whether arrivals are predicted depends on the machine's load. The frames must be output in both cases.
GST_START_TEST(live_frames_are_output_with_periodic_and_irregular_arrivals) {
  constexpr int kPeriodicFrameCount = 20;
  StreamHarness harness(__i__, 0, true);
  auto push_time = ArrivalPredictor::Clock::now();
  for (int frame_index = 0; frame_index < kPeriodicFrameCount + 2; ++frame_index) {
    BufferPtr input = harness.make_input(frame_index);
    if (frame_index != kPeriodicFrameCount)
      push_time += std::chrono::nanoseconds(kFrameDuration * (frame_index < kPeriodicFrameCount ? 1 : 3));
    std::this_thread::sleep_until(push_time);
    harness.expect_frame(harness.push_and_pull(std::move(input)), frame_index);
  }
}
GST_END_TEST

// Simulates 100 frames after 20 warm-up frames. Returns the number that arrive inside their predicted window, and the
// number of windows predicted.
std::pair<int, int> count_predictions(ArrivalPredictor::Clock::duration nominal_period,
                                      ArrivalPredictor::Clock::duration actual_period, int jitter_us) {
  ArrivalPredictor predictor(nominal_period);
  std::mt19937 random(1);
  int hit_count = 0, window_count = 0;
  for (int frame = -20; frame < 100; ++frame) {
    const auto arrival = ArrivalPredictor::Clock::time_point(actual_period * (1000 + frame) +
                                                             std::chrono::microseconds(random() % (jitter_us + 1)));
    if (const auto window = predictor.predict_next_window(); window && frame >= 0) {
      ++window_count;
      hit_count += window->from <= arrival && arrival <= window->to ? 1 : 0;
    }
    predictor.record_arrival(arrival);
  }
  return {hit_count, window_count};
}

GST_START_TEST(only_periodic_arrivals_are_predicted) {
  using namespace std::chrono_literals;
  constexpr std::pair kAllPredicted{100, 100}, kNonePredicted{0, 0};
  fail_unless(count_predictions(20ms, 20ms, 0) == kAllPredicted);
  fail_unless(count_predictions(20ms, 20ms, 400) == kAllPredicted);
  fail_unless(count_predictions(20ms, 20020us, 100) == kAllPredicted);  // The clock is 0.1% slow.
  fail_unless(count_predictions(20ms, 20ms, 4000) == kNonePredicted);
  fail_unless(count_predictions(20ms, 40ms, 0) == kNonePredicted);
  fail_unless(count_predictions(2ms, 2ms, 0) == kNonePredicted);
  fail_unless(count_predictions(0ms, 20ms, 0) == kNonePredicted);
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_loop_test(tests, eos_drains_every_frame_in_order, 0, kElementKindCount);
  tcase_add_loop_test(tests, frames_are_output_while_the_source_stalls, 0, kElementKindCount);
  tcase_add_loop_test(tests, input_is_accepted_while_earlier_frames_are_in_flight, 0, kElementKindCount);
  tcase_add_loop_test(tests, a_flush_discards_the_frames_in_flight, 0, kElementKindCount);
  tcase_add_loop_test(tests, stopping_releases_the_frames_in_flight, 0, kElementKindCount);
  tcase_add_loop_test(tests, a_drain_query_returns_after_the_frames_in_flight, 0, kElementKindCount);
  tcase_add_test(tests, the_decoder_forwards_a_gap_immediately_after_earlier_frames);
  tcase_add_test(tests, a_gap_may_precede_the_first_frame);
  tcase_add_loop_test(tests, a_downstream_error_reaches_upstream_until_a_flush, 0, kElementKindCount);
  tcase_add_loop_test(tests, not_linked_reaches_upstream_and_the_stream_continues, 0, kElementKindCount);
  tcase_add_loop_test(tests, eos_from_downstream_does_not_end_the_next_segment, 0, kElementKindCount);
  tcase_add_loop_test(tests, timestamps_and_metas_stay_with_their_frames, 0, kElementKindCount);
  tcase_add_loop_test(tests, size_and_format_change_with_frames_in_flight, 0, kElementKindCount);
  tcase_add_test(tests, downstream_may_renegotiate_the_decoder_format);
  tcase_add_test(tests, downstream_may_renegotiate_a_jp2c_box);
  tcase_add_loop_test(tests, buffers_retained_downstream_cause_no_stall, 0, kElementKindCount);
  tcase_add_test(tests, a_bounded_downstream_pool_grows_by_the_frames_in_flight);
  tcase_add_test(tests, frames_in_system_memory_are_16_byte_aligned);
  tcase_add_test(tests, the_encoder_runs_with_fewer_pool_buffers_than_frames_in_flight);
  tcase_add_loop_test(tests, a_live_stream_has_few_frames_in_flight_and_subframe_latency, 0, kElementKindCount);
  tcase_add_test(tests, the_initial_latency_estimate_covers_measured_uhd_frames);
  tcase_add_test(tests, latency_grows_to_cover_slow_frames);
  tcase_add_loop_test(tests, live_frames_are_output_with_periodic_and_irregular_arrivals, 0, kElementKindCount);
  tcase_add_test(tests, only_periodic_arrivals_are_predicted);
}

}  // namespace j2k::test
