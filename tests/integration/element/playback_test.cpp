// Features that players and live pipelines use: crop metas, QoS, reverse playback, and colour and aspect caps fields.
#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

BufferPtr add_crop_meta(BufferPtr frame, guint x, guint y, guint width, guint height) {
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(frame.get());
  crop->x = x;
  crop->y = y;
  crop->width = width;
  crop->height = height;
  return frame;
}

// The caps have either the crop's size, as from videocrop, or the buffer's.
GST_START_TEST(the_encoder_encodes_only_the_crop) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_RGB}) {
    const GstVideoInfo full_info = make_video_info(format, 64, 32);
    const GstVideoInfo crop_info = make_video_info(format, 20, 10);
    Samples expected;
    for (const std::vector<int>& component : make_noise(full_info, 0)) {
      const int subsampling = component.size() == 64UL * 32 ? 1 : 2;
      std::vector<int>& cropped_samples = expected.emplace_back();
      for (int y = 22 / subsampling; y < 32 / subsampling; ++y) {
        for (int x = 44 / subsampling; x < 64 / subsampling; ++x)
          cropped_samples.push_back(component[y * 64 / subsampling + x]);
      }
    }
    ElementHarness harness(kRoundTripPipeline);
    harness.set_input_caps(__i__ == 0 ? crop_info : full_info);
    fail_unless(gst_query_find_allocation_meta(harness.query_allocation(make_video_caps(full_info)).get(),
                                               GST_VIDEO_CROP_META_API_TYPE, nullptr));
    BufferPtr frame = make_frame(full_info);
    add_video_meta(frame.get(), full_info);
    const BufferPtr output = harness.push_and_pull(add_crop_meta(std::move(frame), 44, 22, 20, 10));
    fail_unless(read_samples(output.get(), harness.get_output_info()) == expected);
    fail_if(gst_buffer_get_video_crop_meta(output.get()));
  }
}
GST_END_TEST

GST_START_TEST(a_crop_of_packed_pixels_must_start_at_a_group_boundary) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_Y210, GST_VIDEO_FORMAT_v210}) {
    const GstVideoInfo full_info = make_video_info(format, 64, 1);
    Samples expected = make_noise(full_info, 0);
    for (std::vector<int>& row : expected) row.erase(row.begin(), row.begin() + 42 * std::ssize(row) / 64);
    ElementHarness harness(kRoundTripPipeline);
    harness.set_input_caps(full_info);
    const BufferPtr output = harness.push_and_pull(add_crop_meta(make_frame(full_info), 42, 0, 22, 1));
    fail_unless(read_samples(output.get(), harness.get_output_info()) == expected);
    fail_if(harness.try_push(add_crop_meta(make_frame(full_info), 41, 0, 22, 1)) == GST_FLOW_OK);
    harness.expect_error("must start at a multiple of");
  }
}
GST_END_TEST

GST_START_TEST(a_crop_outside_the_buffer_is_an_error) {
  ElementHarness harness("cudaj2kenc");
  harness.set_input_caps(make_video_info());
  fail_if(harness.try_push(add_crop_meta(make_frame(make_video_info()), 60, 0, 20, 10)) == GST_FLOW_OK);
  harness.expect_error("does not fit a buffer");
}
GST_END_TEST

GST_START_TEST(late_frames_are_not_decoded) {
  const bool is_qos_enabled = __i__ == 1;
  ElementHarness harness(is_qos_enabled ? "cudaj2kdec" : "cudaj2kdec qos=false");
  harness.set_input_caps("image/x-jpc, framerate=25/1");
  harness.push_and_pull(encode_test_frame(make_video_info(), 0));
  gst_harness_push_upstream_event(harness.get_gst_harness(),
                                  gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 0, 4 * kFrameDuration));
  for (int i = 1; i < 6; ++i) harness.push(encode_test_frame(make_video_info(), i));
  const std::vector<BufferPtr> outputs = harness.finish_stream();
  fail_unless_equals_int(outputs.size(), is_qos_enabled ? 2 : 5);
  fail_unless_equals_int(harness.get_counter("cudaj2kdec", "frames"), outputs.size() + 1);
  fail_unless_equals_int(harness.get_counter("cudaj2kdec", "damaged-frames"), 0);
  fail_unless(read_samples(outputs.back().get(), make_video_info()) == make_noise(make_video_info(), 5));
}
GST_END_TEST

// The sink can show only every fourth frame. It is also slow, so that the queue fills.
GST_START_TEST(an_overloaded_sink_causes_skips_with_many_frames_in_flight) {
  constexpr int kFrameCount = 400;
  ElementHarness harness("cudaj2kdec frames-in-flight=64");
  harness.set_input_caps("image/x-jpc, framerate=25/1");
  const auto report_overload = [](GstPad* pad, GstPadProbeInfo* info, gpointer) {
    g_usleep(5000);
    const GstClockTime next_time = GST_BUFFER_PTS(GST_PAD_PROBE_INFO_BUFFER(info)) + 4 * kFrameDuration;
    gst_pad_push_event(pad, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 4, 0, next_time));
    return GST_PAD_PROBE_DROP;
  };
  gst_pad_add_probe(harness.get_gst_harness()->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, report_overload, nullptr, nullptr);
  const BufferPtr frame = encode_test_frame(make_video_info(GST_VIDEO_FORMAT_GRAY8, 8, 8));
  for (int i = 0; i < kFrameCount; ++i) {
    BufferPtr copy(gst_buffer_copy(frame.get()));
    set_timestamps(copy.get(), i);
    harness.push(std::move(copy));
  }
  harness.finish_stream();
  const guint64 decoded_count = harness.get_counter("cudaj2kdec", "frames");
  fail_unless(decoded_count < kFrameCount * 7 / 8, "%" G_GUINT64_FORMAT " frames were decoded", decoded_count);
}
GST_END_TEST

// A demuxer sends runs of frames in reverse order, with the frames of each run in forward order.
GST_START_TEST(reverse_playback_outputs_frames_in_reverse_order) {
  constexpr int kFrameCount = 12;
  const int run_length = __i__ == 0 ? 1 : 4;
  ElementHarness harness("cudaj2kdec frames-in-flight=8");
  harness.set_input_caps("image/x-jpc, framerate=25/1");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.rate = -1;
  segment.stop = kFrameCount * kFrameDuration;
  harness.push_event(gst_event_new_segment(&segment));
  for (int first_index = kFrameCount - run_length; first_index >= 0; first_index -= run_length) {
    for (int i = first_index; i < first_index + run_length; ++i) {
      BufferPtr frame = make_buffer(copy_buffer_bytes(encode_test_frame(make_video_info(), i).get()));
      set_timestamps(frame.get(), i);
      if (i == first_index) GST_BUFFER_FLAG_SET(frame.get(), GST_BUFFER_FLAG_DISCONT);
      harness.push(std::move(frame));
    }
  }
  const std::vector<BufferPtr> outputs = harness.finish_stream();
  fail_unless_equals_int(outputs.size(), kFrameCount);
  for (int i = 0; i < kFrameCount; ++i) {
    GstBuffer* output = outputs[kFrameCount - 1 - i].get();
    fail_unless_equals_clocktime(GST_BUFFER_PTS(output), i * kFrameDuration);
    fail_unless(read_samples(output, make_video_info()) == make_noise(make_video_info(), i));
  }
}
GST_END_TEST

GST_START_TEST(colour_and_aspect_caps_fields_pass_through) {
  for (const char* caps_fields :
       {"colorimetry=bt2100-pq, content-light-level=(string)1000:400, "
        "mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:1",
        "colorimetry=(string)1:3:5:1, pixel-aspect-ratio=16/11, chroma-site=jpeg"}) {
    const std::string caps =
        std::string("video/x-raw, format=I420_10LE, width=67, height=35, framerate=25/1, ") + caps_fields;
    ElementHarness harness(kRoundTripPipeline);
    harness.set_input_caps(caps.c_str());
    harness.push_and_pull(make_frame(make_video_info(GST_VIDEO_FORMAT_I420_10LE)));
    expect_fields(harness.get_output_caps(), caps.c_str());
  }
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_loop_test(tests, the_encoder_encodes_only_the_crop, 0, 2);
  tcase_add_test(tests, a_crop_of_packed_pixels_must_start_at_a_group_boundary);
  tcase_add_test(tests, a_crop_outside_the_buffer_is_an_error);
  tcase_add_loop_test(tests, late_frames_are_not_decoded, 0, 2);
  tcase_add_test(tests, an_overloaded_sink_causes_skips_with_many_frames_in_flight);
  tcase_add_loop_test(tests, reverse_playback_outputs_frames_in_reverse_order, 0, 2);
  tcase_add_test(tests, colour_and_aspect_caps_fields_pass_through);
}

}  // namespace j2k::test
