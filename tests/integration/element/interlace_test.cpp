// Interlaced video: encoded as frames or as fields, and interleaved by the decoder for every input arrangement.
#include <algorithm>
#include <array>
#include <span>

#include "tests/support/gst/element_harness.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

constexpr const char* kSeparateFieldEncoder = "cudaj2kenc field-coding=separate";
constexpr std::array kFieldOrders = {GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST, GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST};

GstVideoInfo make_interlaced_info(GstVideoFieldOrder order = kFieldOrders[0],
                                  GstVideoFormat format = GST_VIDEO_FORMAT_I422_10LE, int height = 36) {
  GstVideoInfo info = make_video_info(format, 66, height);
  info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  GST_VIDEO_INFO_FIELD_ORDER(&info) = order;
  return info;
}

// Removes the COM segments from the main header.
Bytes remove_comments(Bytes codestream) {
  for (size_t offset = 2; GST_READ_UINT16_BE(&codestream[offset]) != 0xFF90;) {
    const size_t length = 2 + GST_READ_UINT16_BE(&codestream[offset + 2]);
    if (codestream[offset + 1] == 0x64) {
      codestream.erase(codestream.begin() + offset, codestream.begin() + offset + length);
    } else {
      offset += length;
    }
  }
  return codestream;
}

// Encodes the top (`parity` 0) or bottom (1) field of a frame as a separate picture, with no labels or timestamps.
BufferPtr encode_field(int frame_index, int parity) {
  const GstVideoInfo field = make_video_info(GST_VIDEO_FORMAT_I422_10LE, 66, 18);
  Samples rows;
  for (const std::vector<int>& component : make_noise(make_interlaced_info(), frame_index)) {
    const auto width = static_cast<ptrdiff_t>(component.size() / 36);
    std::vector<int>& field_samples = rows.emplace_back();
    for (int y = parity; y < 36; y += 2)
      field_samples.insert(field_samples.end(), component.begin() + y * width, component.begin() + (y + 1) * width);
  }
  BufferPtr raw = make_frame(field);
  write_samples(raw.get(), field, rows);
  ElementHarness harness("cudaj2kenc");
  harness.set_input_caps(field);
  return make_buffer(remove_comments(copy_buffer_bytes(harness.push_and_pull(std::move(raw)).get())));
}

void expect_interleaved_frames(ElementHarness& harness, int frame_count, GstVideoFieldOrder order) {
  const std::vector<BufferPtr> outputs = harness.finish_stream();
  fail_unless_equals_int(outputs.size(), frame_count);
  const GstVideoInfo info = harness.get_output_info();
  fail_unless_equals_int(info.interlace_mode, GST_VIDEO_INTERLACE_MODE_INTERLEAVED);
  fail_unless_equals_int(GST_VIDEO_INFO_FIELD_ORDER(&info), order);
  for (int i = 0; i < frame_count; ++i) {
    fail_unless_equals_clocktime(GST_BUFFER_PTS(outputs[i].get()), i * kFrameDuration);
    fail_unless(read_samples(outputs[i].get(), info) == make_noise(info, i));
  }
}

GST_START_TEST(a_buffer_holds_both_fields_in_temporal_order) {
  const bool is_boxed = __i__ >= 2;
  const int first_parity = __i__ % 2;
  ElementHarness harness(kSeparateFieldEncoder);
  harness.set_downstream_caps(is_boxed ? "image/x-j2c" : "image/x-jpc");
  harness.set_input_caps(make_interlaced_info(kFieldOrders[first_parity]));
  const Bytes output = copy_buffer_bytes(harness.push_and_pull(make_frame(make_interlaced_info())).get());
  auto start = output.begin();
  for (const int parity : {first_parity, 1 - first_parity}) {
    const auto end = std::ranges::search(std::ranges::subrange(start, output.end()), Bytes{0xFF, 0xD9}).end();
    fail_unless(end - start > 8);
    const Bytes codestream(start + (is_boxed ? 8 : 0), end);
    fail_unless(Bytes(start, end) == (is_boxed ? make_jp2_box("jp2c", codestream) : codestream));
    fail_unless(remove_comments(codestream) == copy_buffer_bytes(encode_field(0, parity).get()));
    start = end;
  }
  fail_unless(start == output.end());
  expect_fields(harness.get_output_caps(), is_boxed ? "image/x-j2c, fields=2, height=36, interlace-mode=interleaved"
                                                    : "image/x-jpc, fields=2, height=36");
}
GST_END_TEST

GST_START_TEST(interlaced_video_round_trips) {
  const std::array pipeline_fragments = {" field-coding=frame", " field-coding=frame ! jpeg2000parse", "",
                                         " ! image/x-j2c", " ! jpeg2000parse"};
  for (const char* fragment : pipeline_fragments) {
    if (g_str_has_suffix(fragment, "parse") &&
        !gst_registry_check_feature_version(gst_registry_get(), "jpeg2000parse", 1, 0, 0))
      continue;
    for (const GstVideoFormat format : {GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_I422_10LE, GST_VIDEO_FORMAT_RGB}) {
      const GstVideoInfo info = make_interlaced_info(kFieldOrders[__i__], format);
      ElementHarness harness(std::string(kSeparateFieldEncoder) + fragment + " ! cudaj2kdec");
      harness.set_input_caps(info);
      for (int i = 0; i < 3; ++i) harness.push(make_frame(info, i));
      expect_interleaved_frames(harness, 3, kFieldOrders[__i__]);
    }
  }
}
GST_END_TEST

GST_START_TEST(the_first_frame_sets_the_field_order_if_the_caps_do_not) {
  const GstVideoInfo info = make_interlaced_info(GST_VIDEO_FIELD_ORDER_UNKNOWN);
  ElementHarness harness(std::string(kSeparateFieldEncoder) + " ! cudaj2kdec");
  harness.set_input_caps(info);
  BufferPtr frame = make_frame(info);
  if (__i__ == 0) GST_BUFFER_FLAG_SET(frame.get(), GST_VIDEO_BUFFER_FLAG_TFF);
  harness.push(std::move(frame));
  expect_interleaved_frames(harness, 1, kFieldOrders[__i__]);
}
GST_END_TEST

GST_START_TEST(each_field_may_have_a_separate_buffer) {
  struct FieldCase {
    const char *properties, *caps_fields;
    bool has_all_timestamps, has_field_flags;
    int first_parity;
  };
  for (const FieldCase& test_case :
       {FieldCase{"", "fields=2, width=66, height=36, field-order=bottom-field-first", true, false, 1},
        FieldCase{"", "interlaced=true, width=66, height=36", false, false, 0},
        FieldCase{"", "width=66, height=36", false, false, 0}, FieldCase{"", "interlace-mode=alternate", true, true, 1},
        FieldCase{"field-coding=separate", "parsed=true", false, false, 0}}) {
    ElementHarness harness(std::string("cudaj2kdec ") + test_case.properties);
    harness.set_input_caps((std::string("image/x-jpc, framerate=25/1, ") + test_case.caps_fields).c_str());
    for (int i = 0; i < 6; ++i) {
      const int parity = (i + test_case.first_parity) % 2;
      BufferPtr field = encode_field(i / 2, parity);
      if (test_case.has_all_timestamps || i % 2 == 0) GST_BUFFER_PTS(field.get()) = i * kFrameDuration / 2;
      if (test_case.has_field_flags)
        GST_BUFFER_FLAG_SET(field.get(),
                            parity == 0 ? GST_VIDEO_BUFFER_FLAG_TOP_FIELD : GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);
      harness.push(std::move(field));
    }
    expect_interleaved_frames(harness, 3, kFieldOrders[test_case.first_parity]);
  }
}
GST_END_TEST

GST_START_TEST(a_lost_field_damages_only_its_frame) {
  ElementHarness harness("cudaj2kdec");
  harness.set_input_caps("image/x-jpc, framerate=25/1, fields=2, width=66, height=36");
  for (const int i : {0, 2, 3}) {
    BufferPtr field = encode_field(i / 2, i % 2);
    GST_BUFFER_PTS(field.get()) = i * kFrameDuration / 2;
    harness.push(std::move(field));
  }
  fail_unless(GST_BUFFER_FLAG_IS_SET(harness.pull().get(), GST_BUFFER_FLAG_CORRUPTED));
  fail_unless(harness.pull_samples() == make_noise(make_interlaced_info(), 1));
  fail_unless(harness.has_posted(GST_MESSAGE_WARNING, "fields is missing"));
}
GST_END_TEST

GST_START_TEST(a_region_is_in_frame_rows) {
  ElementHarness harness(std::string(kSeparateFieldEncoder) + " ! cudaj2kdec region=<0,4,66,8>");
  harness.set_input_caps(make_interlaced_info());
  harness.push(make_frame(make_interlaced_info()));
  const Samples region = harness.pull_samples();
  fail_unless(std::ranges::equal(
      region[0], std::span<const int>(make_noise(make_interlaced_info(), 0)[0]).subspan(66UL * 4, 66UL * 8)));
}
GST_END_TEST

GST_START_TEST(the_size_limit_includes_both_fields_and_their_boxes) {
  ElementHarness harness(std::string(kSeparateFieldEncoder) + " max-frame-bytes=2001");
  harness.set_downstream_caps("image/x-j2c");
  harness.set_input_caps(make_interlaced_info());
  const gsize size = gst_buffer_get_size(harness.push_and_pull(make_frame(make_interlaced_info())).get());
  fail_unless(size > 1500 && size <= 2001, "%zu bytes", size);
}
GST_END_TEST

GST_START_TEST(progressive_video_is_not_split_into_fields) {
  ElementHarness harness(kSeparateFieldEncoder);
  harness.set_input_caps(make_video_info());
  fail_unless(copy_buffer_bytes(harness.push_and_pull(make_frame(make_video_info())).get()) ==
              copy_buffer_bytes(encode_test_frame(make_video_info()).get()));
}
GST_END_TEST

GST_START_TEST(fields_of_unequal_height_are_rejected) {
  ElementHarness harness(kSeparateFieldEncoder);
  harness.set_input_caps(make_interlaced_info(kFieldOrders[0], GST_VIDEO_FORMAT_I420, 35));
  harness.expect_error("frame height");
}
GST_END_TEST

GST_START_TEST(muxers_receive_only_a_field_coding_that_they_support) {
  for (const char* name : {"mpegtsmux", "mxfmux", "rtpj2kpay"}) {
    if (!gst_registry_check_feature_version(gst_registry_get(), name, 1, 0, 0)) return;
  }
  const std::string source =
      "videotestsrc num-buffers=3 ! "
      "video/x-raw,format=Y42B,width=64,height=48,interlace-mode=interleaved,field-order=top-field-first";
  const std::vector<Samples> original = play_pipeline(source).frames;
  fail_unless_equals_int(original.size(), 3);
  fail_unless(play_pipeline(source + " ! cudaj2kenc ! queue ! mpegtsmux ! tsdemux ! cudaj2kdec").frames == original);
  for (const char* muxer : {"mpegtsmux", "rtpj2kpay"})
    expect_substring(play_pipeline(source + " ! " + kSeparateFieldEncoder + " ! queue ! " + muxer).error,
                     "cannot carry separate fields");
  const TemporaryFile file({});
  fail_unless(run_until_eos(parse_pipeline(source + " ! " + kSeparateFieldEncoder +
                                           " ! mxfmux ! filesink location=" + file.get_path())
                                .get())
                  .empty());
  fail_unless(play_pipeline("filesrc location=" + file.get_path() + " ! mxfdemux ! cudaj2kdec").frames == original);
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_loop_test(tests, a_buffer_holds_both_fields_in_temporal_order, 0, 4);
  tcase_add_loop_test(tests, interlaced_video_round_trips, 0, 2);
  tcase_add_loop_test(tests, the_first_frame_sets_the_field_order_if_the_caps_do_not, 0, 2);
  tcase_add_test(tests, each_field_may_have_a_separate_buffer);
  tcase_add_test(tests, a_lost_field_damages_only_its_frame);
  tcase_add_test(tests, a_region_is_in_frame_rows);
  tcase_add_test(tests, the_size_limit_includes_both_fields_and_their_boxes);
  tcase_add_test(tests, progressive_video_is_not_split_into_fields);
  tcase_add_test(tests, fields_of_unequal_height_are_rejected);
  tcase_add_test(tests, muxers_receive_only_a_field_coding_that_they_support);
}

}  // namespace j2k::test
