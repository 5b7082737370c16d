// Invalid settings, invalid buffers and damaged streams, and the messages that the elements post for them.
#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

BufferPtr make_truncated_frame(int frame_index) {
  BufferPtr frame = encode_test_frame(make_video_info(), frame_index);
  gst_buffer_set_size(frame.get(), gst_buffer_get_size(frame.get()) / 2);
  return frame;
}

BufferPtr make_garbage_frame(size_t size = 100) {
  BufferPtr frame = make_buffer(Bytes(size, kPoison));
  set_timestamps(frame.get(), 0);
  return frame;
}

// Overwrites 32-bit SIZ fields of an encoded frame. Each pair is a field index (0 is Xsiz) and its value.
BufferPtr make_frame_with_siz_fields(int frame_index, std::initializer_list<std::pair<int, guint32>> fields) {
  BufferPtr frame(gst_buffer_make_writable(encode_test_frame(make_video_info(), frame_index).release()));
  for (const auto& [field_index, value] : fields) {
    const guint32 word = GUINT32_TO_BE(value);
    gst_buffer_fill(frame.get(), 8 + 4 * field_index, &word, sizeof word);
  }
  return frame;
}

constexpr const char* kParsedCaps = "image/x-jpc, parsed=true";

GST_START_TEST(invalid_settings_are_rejected_with_a_message) {
  const std::pair<const char*, const char*> cases[] = {
      {"quality=80 qstep=0.01", "quality and qstep are both set"},
      {"wavelet=5-3 quality=80", "wavelet=5-3 is lossless"},
      {"qfactor=80 quality=80", "qfactor and quality are both set"},
      {"wavelet=5-3 qfactor=80", "wavelet=5-3 is lossless"},
      {"wavelet=9-7", "requires quality, qstep"},
      {"max-frame-bytes=20", "header"},
      {"qstep=0.0000001", "minimum 1e-06"},
      {"layers=2,-1", "such as 20000,80000,0"},
      {"layers=0", "from 1 to 100"},
      {"layers=900,800", "must be 0 or above 900, not 800"},
      {"layers=2 coder=ht", "require the Part 1 coder"},
      {"precincts=64", "such as 256x256"},
      {"precincts=64x64x64", "such as 256x256"},
      {"precincts=60x64", "precinct"},
      {"block-width=48", "block"},
      {"block-width=128 block-height=64", "4096"},
      {"decomposition-levels=3", "requested 3, maximum 2 for 7x9"},
  };
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_GRAY8, 7, 9);
  for (const auto& [properties, expected_message] : cases) {
    ElementHarness harness(std::string("cudaj2kenc ") + properties);
    harness.set_input_caps(info);
    fail_unless_equals_int(harness.try_push(make_frame(info)), GST_FLOW_NOT_NEGOTIATED);
    harness.expect_error(expected_message);
  }
}
GST_END_TEST

GST_START_TEST(max_device_memory_fails_only_if_one_frame_does_not_fit) {
  const GstVideoInfo info = make_video_info();
  const BufferPtr codestream = encode_test_frame(info);
  fail_unless(copy_buffer_bytes(encode_test_frame(info, 0, "max-device-memory=16000000").get()) ==
              copy_buffer_bytes(codestream.get()));
  ElementHarness decoder("cudaj2kdec max-device-memory=16000000");
  decoder.set_input_caps(kParsedCaps);
  const BufferPtr output = decoder.push_and_pull(make_buffer(copy_buffer_bytes(codestream.get())));
  fail_unless(read_samples(output.get(), info) == make_noise(info, 0));

  ElementHarness encoder("cudaj2kenc max-device-memory=100");
  encoder.set_input_caps(info);
  encoder.try_push(make_frame(info));
  fail_unless(encoder.finish_stream().empty());
  encoder.expect_error("max-device-memory is 100");
}
GST_END_TEST

GST_START_TEST(conflicting_properties_set_while_playing_fail_until_reverted) {
  ElementHarness harness("cudaj2kenc quality=80");
  harness.set_input_caps(make_video_info());
  harness.push(make_frame(make_video_info()));
  g_object_set(harness.get_element("cudaj2kenc"), "qstep", 0.01, nullptr);
  for (int i = 1; i < 3; ++i)
    fail_unless_equals_int(harness.try_push(make_frame(make_video_info(), i)), GST_FLOW_ERROR);
  harness.expect_error("both set");
  g_object_set(harness.get_element("cudaj2kenc"), "qstep", 0.0, nullptr);
  harness.push(make_frame(make_video_info(), 3));
  fail_unless_equals_int(harness.finish_stream().size(), 2);
}
GST_END_TEST

GST_START_TEST(invalid_buffers_are_rejected_with_a_message) {
  const struct {
    void (*corrupt_buffer)(GstBuffer*, GstVideoMeta&);
    const char* expected_message;
  } cases[] = {
      {[](GstBuffer*, GstVideoMeta& meta) { meta.stride[1] = 33; }, "pitch"},
      {[](GstBuffer*, GstVideoMeta& meta) { meta.stride[0] = -meta.stride[0]; }, "pitch"},
      {[](GstBuffer*, GstVideoMeta& meta) { meta.stride[0] = G_MAXINT; }, "buffer"},
      {[](GstBuffer*, GstVideoMeta& meta) { meta.offset[2] = G_MAXSIZE; }, "buffer"},
      {[](GstBuffer* buffer, GstVideoMeta&) { gst_buffer_set_size(buffer, make_video_info().size - 10); }, "buffer"},
      {[](GstBuffer*, GstVideoMeta& meta) { meta.height = 20; },
       "buffer is 67x20 I420, but the caps specify 67x35 I420"},
      {[](GstBuffer*, GstVideoMeta& meta) { meta.format = GST_VIDEO_FORMAT_NV12; }, "buffer is 67x35 NV12"},
  };
  for (const auto& [corrupt_buffer, expected_message] : cases) {
    ElementHarness harness("cudaj2kenc");
    harness.set_input_caps(make_video_info());
    harness.push(make_frame(make_video_info()));
    BufferPtr invalid_frame = make_frame(make_video_info(), 1);
    add_video_meta(invalid_frame.get(), make_video_info());
    corrupt_buffer(invalid_frame.get(), *gst_buffer_get_video_meta(invalid_frame.get()));
    fail_unless_equals_int(harness.try_push(std::move(invalid_frame)), GST_FLOW_ERROR);
    harness.expect_error(expected_message);
    fail_unless_equals_int(harness.finish_stream().size(), 1);
  }
}
GST_END_TEST

GST_START_TEST(a_damaged_frame_is_flagged_and_the_next_is_exact) {
  ElementHarness harness("cudaj2kdec");
  harness.set_input_caps(kParsedCaps);
  fail_unless(GST_BUFFER_FLAG_IS_SET(harness.push_and_pull(make_truncated_frame(0)).get(), GST_BUFFER_FLAG_CORRUPTED));
  fail_unless(harness.has_posted(GST_MESSAGE_WARNING, "Damaged frame: "));
  const BufferPtr next = harness.push_and_pull(encode_test_frame(make_video_info(), 1));
  fail_if(GST_BUFFER_FLAG_IS_SET(next.get(), GST_BUFFER_FLAG_CORRUPTED));
  fail_unless(read_samples(next.get(), make_video_info()) == make_noise(make_video_info(), 1));
  fail_unless_equals_uint64(harness.get_counter("cudaj2kdec", "damaged-frames"), 1);
}
GST_END_TEST

GST_START_TEST(a_frame_with_no_header_is_replaced_with_a_warning) {
  ElementHarness harness("cudaj2kdec");
  harness.set_input_caps(kParsedCaps);
  harness.push(make_garbage_frame());
  harness.push(encode_test_frame(make_video_info(), 1));
  harness.push(make_garbage_frame(0));
  harness.push(encode_test_frame(make_video_info(), 3));
  fail_unless(GST_BUFFER_FLAG_IS_SET(harness.pull().get(), GST_BUFFER_FLAG_CORRUPTED));
  for (const int frame_index : {1, 1, 3})
    fail_unless(harness.pull_samples() == make_noise(make_video_info(), frame_index));
  for (int i = 0; i < 2; ++i) fail_unless(harness.has_posted(GST_MESSAGE_WARNING, "Lost frame: "));
  fail_unless(harness.finish_stream().empty());
  fail_if(harness.has_posted(GST_MESSAGE_ERROR));
  fail_unless_equals_uint64(harness.get_counter("cudaj2kdec", "damaged-frames"), 2);
}
GST_END_TEST

GST_START_TEST(strict_makes_a_damaged_frame_an_error) {
  for (const bool has_header : {true, false}) {
    ElementHarness harness("cudaj2kdec strict=true");
    harness.set_input_caps(kParsedCaps);
    harness.push(encode_test_frame(make_video_info(), 0));
    harness.try_push(has_header ? make_truncated_frame(1) : make_garbage_frame());
    fail_unless_equals_int(harness.finish_stream().size(), 1);
    fail_unless(harness.has_posted(GST_MESSAGE_ERROR));
  }
}
GST_END_TEST

GST_START_TEST(lost_frames_count_towards_max_errors) {
  ElementHarness harness("cudaj2kdec max-errors=1");
  harness.set_input_caps(kParsedCaps);
  harness.push(make_garbage_frame());
  fail_unless_equals_int(harness.try_push(make_garbage_frame()), GST_FLOW_ERROR);
}
GST_END_TEST

GST_START_TEST(a_stream_with_no_picture_ends_in_an_error) {
  ElementHarness harness("cudaj2kdec");
  harness.set_input_caps(kParsedCaps);
  harness.push(make_garbage_frame());
  harness.finish_stream();
  fail_unless(harness.has_posted(GST_MESSAGE_ERROR));
}
GST_END_TEST

GST_START_TEST(max_pixels_rejects_larger_images) {
  ElementHarness harness("cudaj2kdec max-pixels=" + std::to_string(make_video_info().width * make_video_info().height));
  harness.set_input_caps(kParsedCaps);
  harness.push(encode_test_frame(make_video_info(GST_VIDEO_FORMAT_I420, make_video_info().width + 1)));
  fail_unless(harness.has_posted(GST_MESSAGE_WARNING, "pixels"));
  harness.push(encode_test_frame(make_video_info(), 1));
  fail_unless(GST_BUFFER_FLAG_IS_SET(harness.pull().get(), GST_BUFFER_FLAG_CORRUPTED));
  fail_unless(harness.pull_samples() == make_noise(make_video_info(), 1));
}
GST_END_TEST

GST_START_TEST(a_corrupt_siz_loses_only_its_frame) {
  const struct {
    BufferPtr frame;
    const char* expected_message;
  } cases[] = {
      {encode_test_frame(make_video_info(GST_VIDEO_FORMAT_I420), 0, "input-colorimetry=bt2100-pq"),
       "downstream requires colorimetry=bt601"},
      {make_frame_with_siz_fields(1, {{0, 20'000}, {1, 20'000}, {4, 20'000}}), "SIZ declares 20000x20000"},
      {make_frame_with_siz_fields(1, {{0, 20'000}, {1, 20'000}, {4, 20'000}, {5, 20'000}}), "SIZ declares 20000x20000"},
  };
  ElementHarness harness("cudaj2kdec");
  harness.set_downstream_caps("video/x-raw, colorimetry=bt601");
  harness.set_input_caps(kParsedCaps);
  const auto push_copy = [&](const BufferPtr& frame, int frame_index) {
    BufferPtr copy(gst_buffer_copy(frame.get()));
    set_timestamps(copy.get(), frame_index);
    harness.push(std::move(copy));
  };
  push_copy(cases[1].frame, 1);  // This is the first frame of the stream.
  fail_unless(harness.has_posted(GST_MESSAGE_WARNING, cases[1].expected_message));
  int frame_index = 2;
  for (const auto& [frame, expected_message] : cases) {
    for (int repeat = 0; repeat < 3; ++repeat, frame_index += 2) {
      harness.push(encode_test_frame(make_video_info(), frame_index));
      fail_unless(GST_BUFFER_FLAG_IS_SET(harness.pull().get(), GST_BUFFER_FLAG_CORRUPTED));
      const BufferPtr next = harness.pull();
      fail_unless(read_samples(next.get(), make_video_info()) == make_noise(make_video_info(), frame_index));
      fail_unless_equals_clocktime(GST_BUFFER_PTS(next.get()), frame_index * kFrameDuration);
      push_copy(frame, frame_index + 1);
      fail_unless(harness.has_posted(GST_MESSAGE_WARNING, expected_message), "%s", expected_message);
    }
  }
  fail_unless_equals_int(harness.finish_stream().size(), 1);
  fail_if(harness.has_posted(GST_MESSAGE_ERROR));
}
GST_END_TEST

GST_START_TEST(a_negotiation_error_lists_the_supported_formats) {
  ElementHarness decoder("cudaj2kdec");
  decoder.set_downstream_caps("video/x-raw, format={RGB16, Y410}");
  decoder.set_input_caps("image/x-jpc");
  for (int i = 0; i < 2; ++i) decoder.push(encode_test_frame(make_video_info()));
  fail_unless_equals_int(decoder.try_push(encode_test_frame(make_video_info())), GST_FLOW_NOT_NEGOTIATED);
  decoder.expect_error("downstream accepts none of the decoder's formats");

  ElementHarness encoder("cudaj2kenc");
  encoder.set_downstream_caps("image/x-jpc, colorspace=sRGB");
  encoder.set_input_caps(make_video_info());
  fail_unless_equals_int(encoder.try_push(make_frame(make_video_info())), GST_FLOW_NOT_NEGOTIATED);
  encoder.expect_error("sYUV");
}
GST_END_TEST

GST_START_TEST(a_negotiation_error_is_posted_once) {
  for (const bool is_encoder : {true, false}) {
    ElementHarness harness(is_encoder ? "cudaj2kenc" : "cudaj2kdec");
    harness.set_downstream_caps(is_encoder ? "image/x-jpc, colorspace=sRGB" : "video/x-raw, format=RGB16");
    harness.set_input_caps(is_encoder ? make_video_caps(make_video_info())
                                      : CapsPtr(gst_caps_from_string(kParsedCaps)));
    for (int i = 0; i < 6; ++i)
      harness.try_push(is_encoder ? make_frame(make_video_info(), i) : encode_test_frame(make_video_info(), i));
    harness.finish_stream();
    harness.expect_error("downstream accepts none");
    fail_if(harness.has_posted(GST_MESSAGE_ERROR));
  }
}
GST_END_TEST

GST_START_TEST(auto_falls_back_to_the_cpu_with_a_warning_only_if_cuda_fails) {
  for (const char* factory : {"cudaj2kenc", "cudaj2kdec"}) {
    const std::string expected_message = get_startup_error(std::string(factory) + " backend=cuda");
    const bool has_cuda = expected_message.empty();
    ElementHarness auto_harness(factory);
    const StructurePtr stats = auto_harness.get_stats(factory);
    fail_unless_equals_string(gst_structure_get_string(stats.get(), "backend"), has_cuda ? "cuda" : "cpu");
    fail_unless_equals_int(auto_harness.has_posted(GST_MESSAGE_WARNING, expected_message), !has_cuda);
    fail_if(ElementHarness(std::string(factory) + " backend=cpu").has_posted(GST_MESSAGE_WARNING));
  }
}
GST_END_TEST

// A pipeline stops from the sink to the source, so upstream may still send queries.
GST_START_TEST(a_stopped_element_rejects_drain_and_allocation_queries) {
  for (const char* factory : {"cudaj2kenc", "cudaj2kdec"}) {
    ElementHarness harness(factory);
    for (const GstState state : {GST_STATE_READY, GST_STATE_NULL}) {
      gst_element_set_state(harness.get_element(factory), state);
      for (GstQuery* query :
           {gst_query_new_drain(), gst_query_new_allocation(make_video_caps(make_video_info()).get(), TRUE)})
        fail_if(gst_pad_peer_query(harness.get_gst_harness()->srcpad, QueryPtr(query).get()));
    }
  }
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_test(tests, invalid_settings_are_rejected_with_a_message);
  tcase_add_test(tests, max_device_memory_fails_only_if_one_frame_does_not_fit);
  tcase_add_test(tests, conflicting_properties_set_while_playing_fail_until_reverted);
  tcase_add_test(tests, invalid_buffers_are_rejected_with_a_message);
  tcase_add_test(tests, a_damaged_frame_is_flagged_and_the_next_is_exact);
  tcase_add_test(tests, a_frame_with_no_header_is_replaced_with_a_warning);
  tcase_add_test(tests, strict_makes_a_damaged_frame_an_error);
  tcase_add_test(tests, lost_frames_count_towards_max_errors);
  tcase_add_test(tests, a_stream_with_no_picture_ends_in_an_error);
  tcase_add_test(tests, max_pixels_rejects_larger_images);
  tcase_add_test(tests, a_corrupt_siz_loses_only_its_frame);
  tcase_add_test(tests, a_negotiation_error_lists_the_supported_formats);
  tcase_add_test(tests, a_negotiation_error_is_posted_once);
  tcase_add_test(tests, auto_falls_back_to_the_cpu_with_a_warning_only_if_cuda_fails);
  tcase_add_test(tests, a_stopped_element_rejects_drain_and_allocation_queries);
}

}  // namespace j2k::test
