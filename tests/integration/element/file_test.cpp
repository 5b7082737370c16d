// JP2 and JPH files from the encoder, and the frames and files of the transcoder.
#include <algorithm>

#include "tests/support/gst/element_harness.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

Bytes encode_file(const GstVideoInfo& info, const std::string& properties = "") {
  ElementHarness harness("cudaj2kenc " + properties);
  harness.set_downstream_caps("image/jp2");
  harness.set_input_caps(info);
  return copy_buffer_bytes(harness.push_and_pull(make_frame(info)).get());
}

bool contains_bytes(const Bytes& bytes, const Bytes& pattern) { return !std::ranges::search(bytes, pattern).empty(); }

GST_START_TEST(openjpeg_reads_the_files) {
  const bool is_ht = __i__ == 1;
  for (const GstVideoFormat format :
       {GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_BGRA, GST_VIDEO_FORMAT_GBR_12LE, GST_VIDEO_FORMAT_A444_10LE}) {
    const Bytes bytes = encode_file(make_video_info(format), is_ht ? "coder=ht" : "coder=classic");
    fail_unless(contains_bytes(bytes, {'f', 't', 'y', 'p', 'j', 'p', static_cast<uint8_t>(is_ht ? 'h' : '2'), ' '}));
    const GstVideoInfo info = make_video_info(format);
    const Bytes alpha_cdef_box =
        make_jp2_box("cdef", {0, 4, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 2, 0, 2, 0, 0, 0, 3, 0, 3, 0, 1, 0, 0});
    fail_unless_equals_int(contains_bytes(bytes, alpha_cdef_box), GST_VIDEO_INFO_HAS_ALPHA(&info));
    fail_unless(decode_file_with_openjpeg(TemporaryFile(bytes, ".jp2").get_path()).samples == make_noise(info, 0));
  }
}
GST_END_TEST

GST_START_TEST(colr_follows_the_colorimetry) {
  GstVideoInfo hdr_info = make_video_info(GST_VIDEO_FORMAT_I422_10LE);
  gst_video_colorimetry_from_string(&hdr_info.colorimetry, "bt2100-pq");
  fail_unless(contains_bytes(encode_file(hdr_info), make_jp2_box("colr", {5, 0, 0, 0, 9, 0, 16, 0, 9, 0})));
  fail_unless(contains_bytes(encode_file(hdr_info, "coder=classic"), make_jp2_box("colr", kSyccColrBody)));
  fail_unless(contains_bytes(encode_file(make_video_info(GST_VIDEO_FORMAT_RGB)), make_jp2_box("colr", kSrgbColrBody)));
}
GST_END_TEST

GST_START_TEST(the_size_limit_includes_the_boxes) {
  for (size_t size_limit = 600; size_limit < 1500; size_limit += 97)
    fail_unless(encode_file(make_video_info(), "max-frame-bytes=" + std::to_string(size_limit)).size() <= size_limit);
}
GST_END_TEST

GST_START_TEST(a_raw_codestream_is_preferred_to_a_file) {
  ElementHarness harness("cudaj2kenc");
  harness.set_downstream_caps("image/jp2; image/x-jpc");
  harness.set_input_caps(make_video_info());
  harness.push_and_pull(make_frame(make_video_info()));
  expect_fields(harness.get_output_caps(), "image/x-jpc");
}
GST_END_TEST

GST_START_TEST(a_jph_round_trip_preserves_colorimetry) {
  ElementHarness harness("cudaj2kenc ! image/jp2 ! cudaj2kdec");
  const GstVideoInfo info = make_video_info();
  harness.set_input_caps(info);
  harness.push(make_frame(info));
  fail_unless(harness.pull_samples() == make_noise(info, 0));
  const GstVideoInfo output = harness.get_output_info();
  fail_unless(gst_video_colorimetry_is_equal(&output.colorimetry, &info.colorimetry));
}
GST_END_TEST

// The files are pushed consecutively, with no caps event between them.
GST_START_TEST(h273_codes_give_the_colorimetry) {
  const std::vector<ComponentSpec> specs_422 = {{10}, {10, 2}, {10, 2}}, specs_444(3);
  const struct {
    std::vector<ComponentSpec> component_specs;
    Bytes h273_codes;
    const char* expected;
  } cases[] = {
      {specs_422, {0, 9, 0, 16, 0, 9, 0}, "format=I422_10LE, colorimetry=bt2100-pq"},
      {specs_422, {0, 9, 0, 18, 0, 9, 0}, "format=I422_10LE, colorimetry=bt2100-hlg"},
      {specs_444, {0, 1, 0, 1, 0, 1, 0x80}, "format=Y444, colorimetry=1:3:5:1"},
      {specs_444, {0, 9, 0, 2, 0, 9, 0}, "format=Y444, colorimetry=2:6:16:7"},
      {specs_444, {0, 12, 0, 13, 0, 0, 0x80}, "format=RGB, colorimetry=1:1:7:11"},
      {specs_444, {0, 9, 0, 16, 0, 2, 0x80}, "format=RGB, colorimetry=1:1:14:7"},
  };
  ElementHarness harness("cudaj2kdec strict=true");
  harness.set_input_caps("image/jp2");
  for (const auto& [component_specs, h273_codes, expected] : cases) {
    harness.push_and_pull(
        make_buffer(join({make_file_header("jph ", join({{5, 0, 0}, h273_codes})),
                          make_jp2_box("jp2c", encode_with_openjpeg(make_noise_image(component_specs)))})));
    expect_fields(harness.get_output_caps(), (std::string("video/x-raw, ") + expected).c_str());
  }
}
GST_END_TEST

// Returns the Rsiz of a raw codestream.
int read_rsiz(const BufferPtr& buffer) {
  const Bytes bytes = copy_buffer_bytes(buffer.get());
  return bytes[6] << 8 | bytes[7];
}

GST_START_TEST(transcoding_keeps_samples_timestamps_and_caps) {
  GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_I422_10LE, 64, 36);
  gst_video_colorimetry_from_string(&info.colorimetry, "bt2100-pq");
  const bool is_interlaced = __i__ == 1;
  if (is_interlaced) {
    info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
    GST_VIDEO_INFO_FIELD_ORDER(&info) = GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
  }
  ElementHarness harness(std::string("cudaj2kenc coder=classic field-coding=separate ! ") +
                         (is_interlaced ? "image/x-j2c ! " : "") +
                         "cudaj2ktranscode ! cudaj2ktranscode coder=classic ! cudaj2kdec strict=true");
  harness.set_input_caps(info);
  constexpr int kFrameCount = 12;
  for (int i = 0; i < kFrameCount; ++i) harness.push(make_frame(info, i));
  const std::vector<BufferPtr> frames = harness.finish_stream();
  fail_unless_equals_int(frames.size(), kFrameCount);
  for (int i = 0; i < kFrameCount; ++i) {
    fail_unless(read_samples(frames[i].get(), harness.get_output_info()) == make_noise(info, i));
    fail_unless_equals_uint64(frames[i]->pts, i * kFrameDuration);
    fail_unless_equals_uint64(frames[i]->duration, kFrameDuration);
  }
  expect_fields(harness.get_output_caps(), "video/x-raw, height=36, framerate=25/1, colorimetry=bt2100-pq");
  fail_unless_equals_uint64(harness.get_counter("cudaj2ktranscode", "frames"), kFrameCount * (is_interlaced ? 2 : 1));
}
GST_END_TEST

GST_START_TEST(transcoded_caps_follow_the_profile) {
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_I422_10LE, 64, 36);
  ElementHarness to_ht("cudaj2kenc profile=imf ! cudaj2ktranscode");
  to_ht.set_input_caps(info);
  BufferPtr ht = to_ht.push_and_pull(make_frame(info));
  fail_unless_equals_int(read_rsiz(ht), 0x4000);
  expect_fields(to_ht.get_output_caps(), "image/x-jpc, profile=0, parsed=true, sampling=YCbCr-4:2:2");
  fail_if(gst_structure_has_field(gst_caps_get_structure(to_ht.get_output_caps().get(), 0), "main-level"));

  ElementHarness to_part1("cudaj2ktranscode coder=classic");
  to_part1.set_input_caps(to_ht.get_output_caps());
  fail_unless_equals_int(read_rsiz(to_part1.push_and_pull(std::move(ht))), 0x0701);
  expect_fields(to_part1.get_output_caps(), "image/x-jpc, profile=1793, main-level=(uint)1, sub-level=0");
}
GST_END_TEST

GST_START_TEST(the_transcoder_splits_a_byte_stream_and_writes_files) {
  const std::vector<PlainImage> images = {make_noise_image({{}, {}, {}}), make_noise_image({{12}}, 1, 30, 90)};
  const Bytes stream = join({encode_with_openjpeg(images[0]), encode_with_openjpeg(images[1])});
  ElementHarness harness("cudaj2ktranscode");
  harness.set_downstream_caps("image/jp2");
  harness.set_input_caps("image/x-jpc");
  for (size_t offset = 0; offset < stream.size(); offset += 1000)
    harness.push(make_buffer({stream.begin() + offset, stream.begin() + std::min(offset + 1000, stream.size())}));
  const std::vector<BufferPtr> files = harness.finish_stream();
  fail_unless_equals_int(files.size(), 2);
  for (size_t i = 0; i < files.size(); ++i)
    fail_unless(
        decode_file_with_openjpeg(TemporaryFile(copy_buffer_bytes(files[i].get()), ".jp2").get_path()).samples ==
        images[i].samples);
  expect_fields(harness.get_output_caps(), "image/jp2, width=30, height=90, colorspace=GRAY");
}
GST_END_TEST

GST_START_TEST(a_damaged_frame_stops_the_transcoder_until_a_flush) {
  const Bytes frame = encode_with_openjpeg(make_noise_image({{}}));
  ElementHarness harness("cudaj2ktranscode");
  harness.set_input_caps("image/x-jpc, parsed=true, framerate=25/1");
  const auto make_input = [&](int frame_index, size_t size) {
    BufferPtr buffer = make_buffer({frame.begin(), frame.begin() + size});
    set_timestamps(buffer.get(), frame_index);
    return buffer;
  };
  const Bytes expected = copy_buffer_bytes(harness.push_and_pull(make_input(0, frame.size())).get());
  harness.try_push(make_input(1, frame.size() - 100));
  harness.drain();
  fail_unless_equals_int(harness.try_push(make_input(2, frame.size())), GST_FLOW_ERROR);
  harness.expect_error("frame 1: truncated");
  fail_unless_equals_uint64(harness.get_counter("cudaj2ktranscode", "damaged-frames"), 1);
  harness.flush();
  const BufferPtr output = harness.push_and_pull(make_input(3, frame.size()));
  fail_unless(output->pts == 3 * kFrameDuration && copy_buffer_bytes(output.get()) == expected);
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_loop_test(tests, transcoding_keeps_samples_timestamps_and_caps, 0, 2);
  tcase_add_test(tests, transcoded_caps_follow_the_profile);
  tcase_add_test(tests, the_transcoder_splits_a_byte_stream_and_writes_files);
  tcase_add_test(tests, a_damaged_frame_stops_the_transcoder_until_a_flush);
  tcase_add_loop_test(tests, openjpeg_reads_the_files, 0, 2);
  tcase_add_test(tests, colr_follows_the_colorimetry);
  tcase_add_test(tests, the_size_limit_includes_the_boxes);
  tcase_add_test(tests, a_raw_codestream_is_preferred_to_a_file);
  tcase_add_test(tests, a_jph_round_trip_preserves_colorimetry);
  tcase_add_test(tests, h273_codes_give_the_colorimetry);
}

}  // namespace j2k::test
