// Frames that cannot be decoded: their replacement, and their position in messages.
#include <algorithm>
#include <format>

#include "gst/common/caps/video_format.h"
#include "tests/support/gst/pipeline_helpers.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

constexpr const char* kFrameRateCaps = "image/x-jpc, framerate=25/1";

Bytes make_good_frame(int frame_index) {
  return copy_buffer_bytes(encode_test_frame(make_video_info(), frame_index).get());
}

BufferPtr make_timed_buffer(const Bytes& bytes, int frame_index) {
  BufferPtr buffer = make_buffer(bytes);
  set_timestamps(buffer.get(), frame_index);
  return buffer;
}

// Output i must show frame `source_indices[i]`, and be flagged CORRUPTED unless that is i.
void expect_sequence(ElementHarness& harness, const std::vector<int>& source_indices) {
  const std::vector<BufferPtr> outputs = harness.finish_stream();
  fail_unless_equals_int(outputs.size(), source_indices.size());
  for (int i = 0; i < std::ssize(outputs); ++i) {
    GstBuffer* output = outputs[i].get();
    fail_unless_equals_clocktime(GST_BUFFER_PTS(output), i * kFrameDuration);
    fail_unless_equals_int(GST_BUFFER_FLAG_IS_SET(output, GST_BUFFER_FLAG_CORRUPTED), source_indices[i] != i);
    fail_unless(read_samples(output, make_video_info()) == make_noise(make_video_info(), source_indices[i]),
                "frame %d differs", i);
  }
}

GST_START_TEST(a_lost_frame_is_replaced_by_the_last_good_picture) {
  const Bytes good = make_good_frame(9);
  Bytes without_soc = good;
  without_soc[1] = 0;
  for (const Bytes& lost : {Bytes(), Bytes(500, 0), Bytes(500, 0xFF), Bytes(500, kPoison), without_soc}) {
    ElementHarness harness("cudaj2kdec frames-in-flight=4");
    harness.set_input_caps(__i__ == 0 ? kFrameRateCaps : "image/x-jpc, parsed=true");
    for (int i = 0; i < 7; ++i) harness.push(make_timed_buffer(i % 3 == 1 || i == 5 ? lost : make_good_frame(i), i));
    expect_sequence(harness, {0, 0, 2, 3, 3, 3, 6});
    for (const char* position : {"(frame 1, timestamp 0:00:00.04", "(frame 4, timestamp 0:00:00.16", "(frame 5,"})
      fail_unless(harness.has_posted(GST_MESSAGE_WARNING, position), "%s", position);
    fail_unless_equals_uint64(harness.get_counter("cudaj2kdec", "damaged-frames"), 3);
  }
}
GST_END_TEST

GST_START_TEST(discard_corrupted_frames_drops_damaged_frames_and_replacements) {
  Bytes truncated = make_good_frame(3);
  truncated.resize(truncated.size() / 2);
  const Bytes frames[] = {Bytes(500, 0), make_good_frame(1), Bytes(500, 0), truncated, make_good_frame(4)};
  ElementHarness harness("cudaj2kdec discard-corrupted-frames=true");
  harness.set_input_caps("image/x-jpc, parsed=true");
  for (int i = 0; i < std::ssize(frames); ++i) harness.push(make_timed_buffer(frames[i], i));
  const std::vector<BufferPtr> outputs = harness.finish_stream();
  fail_unless_equals_int(outputs.size(), 2);
  for (const auto& [output, frame_index] : {std::pair(outputs[0].get(), 1), std::pair(outputs[1].get(), 4)}) {
    fail_unless_equals_clocktime(GST_BUFFER_PTS(output), frame_index * kFrameDuration);
    fail_unless(read_samples(output, make_video_info()) == make_noise(make_video_info(), frame_index));
  }
  fail_unless_equals_uint64(harness.get_counter("cudaj2kdec", "damaged-frames"), 3);
}
GST_END_TEST

GST_START_TEST(garbage_before_a_frame_in_its_packet_adds_no_frame) {
  ElementHarness harness("cudaj2kdec");
  harness.set_input_caps(kFrameRateCaps);
  for (int i = 0; i < 3; ++i) harness.push(make_timed_buffer(join({Bytes(100, kPoison), make_good_frame(i)}), i));
  expect_sequence(harness, {0, 1, 2});
  fail_unless(harness.has_posted(GST_MESSAGE_WARNING, "(frame 2,"));
}
GST_END_TEST

GST_START_TEST(frames_lost_before_the_first_picture_are_black) {
  for (const GstVideoFormat format : kVideoFormats) {
    const GstVideoInfo info = make_video_info(format, 14, 6);
    ElementHarness harness("cudaj2kenc backend=cpu");
    harness.set_input_caps(info);
    const Bytes good = copy_buffer_bytes(harness.push_and_pull(make_frame(info)).get());
    ElementHarness decoder(GST_VIDEO_INFO_IS_YUV(&info) ? "cudaj2kdec backend=cpu colorspace=yuv"
                                                        : "cudaj2kdec backend=cpu");
    decoder.set_downstream_caps(std::format("video/x-raw, format={}", GST_VIDEO_INFO_NAME(&info)).c_str());
    decoder.set_input_caps(kFrameRateCaps);
    for (int i = 0; i < 3; ++i) decoder.push(make_timed_buffer(i < 2 ? Bytes(100, 0) : good, i));
    const std::vector<BufferPtr> outputs = decoder.finish_stream();
    fail_unless_equals_int(outputs.size(), 3);
    Samples expected = make_noise(info, 0);
    for (size_t c = 0; c < expected.size(); ++c) {
      const int scale = 1 << GST_VIDEO_INFO_COMP_DEPTH(&info, c);
      const int black = !GST_VIDEO_INFO_IS_YUV(&info) ? 0 : c == 0 ? scale / 16 : scale / 2;
      std::ranges::fill(expected[c], c == GST_VIDEO_COMP_A ? scale - 1 : black);
    }
    for (const int i : {0, 1}) {
      fail_unless_equals_clocktime(GST_BUFFER_PTS(outputs[i].get()), i * kFrameDuration);
      fail_unless(GST_BUFFER_FLAG_IS_SET(outputs[i].get(), GST_BUFFER_FLAG_CORRUPTED));
      fail_unless(read_samples(outputs[i].get(), info) == expected, "%s is not black", GST_VIDEO_INFO_NAME(&info));
    }
  }
}
GST_END_TEST

GST_START_TEST(output_buffers_stay_writable) {
  ElementHarness harness("cudaj2kdec");
  harness.set_input_caps(kFrameRateCaps);
  harness.push(make_timed_buffer(make_good_frame(0), 0));
  harness.drain();
  const BufferPtr output = harness.pull();
  fail_unless(gst_buffer_is_writable(output.get()) && gst_buffer_is_all_memory_writable(output.get()));
}
GST_END_TEST

GST_START_TEST(replaced_frames_count_towards_max_errors) {
  ElementHarness harness("cudaj2kdec max-errors=2");
  harness.set_input_caps(kFrameRateCaps);
  harness.push(make_timed_buffer(make_good_frame(0), 0));
  for (int i = 1; i < 4; ++i)
    fail_unless_equals_int(harness.try_push(make_timed_buffer({}, i)), i < 3 ? GST_FLOW_OK : GST_FLOW_ERROR);
  harness.expect_error("(frame 3,");
}
GST_END_TEST

GST_START_TEST(the_frame_number_follows_a_seek) {
  Bytes truncated = make_good_frame(0);
  truncated.resize(truncated.size() / 2);
  ElementHarness harness("cudaj2kdec strict=true");
  harness.set_input_caps("image/x-jpc, parsed=true, framerate=25/1");
  harness.push_and_pull(make_timed_buffer(make_good_frame(0), 0));
  harness.flush();
  harness.push(make_timed_buffer(make_good_frame(0), 49));
  harness.try_push(make_timed_buffer(truncated, 50));
  harness.drain();
  harness.expect_error("(frame 50, timestamp 0:00:02.000");
}
GST_END_TEST

GST_START_TEST(a_blank_file_of_a_sequence_keeps_its_number) {
  enter_temporary_directory();
  const Bytes truncated = [](Bytes bytes) { return Bytes(bytes.begin(), bytes.end() - 100); }(make_good_frame(3));
  const Bytes files[] = {make_good_frame(0), {}, Bytes(5000, 0), truncated, Bytes(5000, 0), make_good_frame(5)};
  for (int i = 0; const Bytes& bytes : files) {
    fail_unless(g_file_set_contents(std::format("{}.j2c", i++).c_str(), reinterpret_cast<const char*>(bytes.data()),
                                    bytes.size(), nullptr));
  }
  for (const std::string source : {"multifilesrc location=%d.j2c caps=image/x-jpc,framerate=25/1 ! queue",
                                   "imagesequencesrc location=%d.j2c stop-index=5 framerate=25/1"}) {
    const PipelineResult result = play_frames(source + " ! cudaj2kdec", 6);
    for (const int i : {0, 1, 2, 4, 5}) fail_unless(result.frames[i] == make_noise(make_video_info(), i / 5 * 5));
    expect_substring(play_pipeline(source + " ! cudaj2kdec strict=true").error, "(frame 1, timestamp 0:00:00.04");
  }
}
GST_END_TEST

GST_START_TEST(a_lost_packet_of_two_fields_is_one_frame) {
  GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_GRAY8, 16, 8);
  info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  GST_VIDEO_INFO_FIELD_ORDER(&info) = GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
  ElementHarness harness("cudaj2kdec field-coding=separate");
  harness.set_input_caps(kFrameRateCaps);
  for (int i = 0; i < 3; ++i) {
    BufferPtr packet =
        make_buffer(i == 1 ? Bytes() : copy_buffer_bytes(encode_test_frame(info, i, "field-coding=separate").get()));
    GST_BUFFER_DURATION(packet.get()) = kFrameDuration;
    harness.push(std::move(packet));
  }
  for (const int i : {0, 0, 2}) fail_unless(harness.pull_samples() == make_noise(info, i));
  fail_unless(harness.finish_stream().empty());
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_loop_test(tests, a_lost_frame_is_replaced_by_the_last_good_picture, 0, 2);
  tcase_add_test(tests, discard_corrupted_frames_drops_damaged_frames_and_replacements);
  tcase_add_test(tests, garbage_before_a_frame_in_its_packet_adds_no_frame);
  tcase_add_test(tests, frames_lost_before_the_first_picture_are_black);
  tcase_add_test(tests, output_buffers_stay_writable);
  tcase_add_test(tests, replaced_frames_count_towards_max_errors);
  tcase_add_test(tests, the_frame_number_follows_a_seek);
  tcase_add_test(tests, a_blank_file_of_a_sequence_keeps_its_number);
  tcase_add_test(tests, a_lost_packet_of_two_fields_is_one_frame);
}

}  // namespace j2k::test
