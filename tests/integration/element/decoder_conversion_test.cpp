// The decoder converts and scales to the raw video that downstream requires or prefers.
#include <algorithm>
#include <cstdlib>

#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

using Pixel = std::vector<int>;

// BT.709 Y'CbCr and full-range R'G'B' of one colour, from the equations of that standard.
const Pixel kOrangeYcbcr = {120, 90, 170}, kOrangeRgb = {196, 107, 41}, kBlackYcbcr = {16, 128, 128};
constexpr const char* kYcbcrFields = "format=I420, width=64, height=32, colorimetry=bt709";
constexpr const char* kHdrFields =
    "format=I420_10LE, width=64, height=32, colorimetry=bt2100-pq, content-light-level=(string)1000:400";

struct TestStream {
  BufferPtr frame;
  CapsPtr caps;
};

CapsPtr make_raw_test_caps(const std::string& fields) {
  return CapsPtr(gst_caps_from_string(("video/x-raw, framerate=25/1, " + fields).c_str()));
}

GstVideoInfo parse_video_info(const std::string& fields) {
  GstVideoInfo info;
  fail_unless(gst_video_info_from_caps(&info, make_raw_test_caps(fields).get()));
  return info;
}

TestStream encode_samples(const std::string& fields, const Samples& samples, const std::string& properties = "") {
  const GstVideoInfo info = parse_video_info(fields);
  BufferPtr frame = make_frame(info);
  write_samples(frame.get(), info, samples);
  ElementHarness harness("cudaj2kenc " + properties);
  harness.set_input_caps(make_raw_test_caps(fields));
  BufferPtr coded = harness.push_and_pull(std::move(frame));
  return {std::move(coded), harness.get_output_caps()};
}

// The even rows have `pixel`, and the odd rows `odd_pixel` if that is given.
TestStream encode_flat(const std::string& fields, const Pixel& pixel, const std::string& properties = "",
                       const Pixel& odd_pixel = {}) {
  const GstVideoInfo info = parse_video_info(fields);
  Samples samples = make_noise(info, 0);
  for (size_t c = 0; c < samples.size(); ++c) {
    const size_t width = GST_VIDEO_INFO_COMP_WIDTH(&info, c);
    for (size_t i = 0; i < samples[c].size(); ++i)
      samples[c][i] = (i / width % 2 == 1 && !odd_pixel.empty() ? odd_pixel : pixel)[c];
  }
  return encode_samples(fields, samples, properties);
}

struct DecodedFrame {
  Samples samples;
  GstVideoInfo info;
  CapsPtr caps;  // Those of the decoder's source pad.

  void expect_pixel(int x, int y, const Pixel& expected) const {
    fail_unless_equals_int(samples.size(), expected.size());
    for (size_t c = 0; c < samples.size(); ++c) {
      const int index = (y >> info.finfo->h_sub[c]) * GST_VIDEO_INFO_COMP_WIDTH(&info, c) + (x >> info.finfo->w_sub[c]);
      fail_unless(std::abs(samples[c][index] - expected[c]) <= 1, "%s component %zu at %d,%d is %d, expected %d",
                  GST_VIDEO_INFO_NAME(&info), c, x, y, samples[c][index], expected[c]);
    }
  }
  void expect_flat(const Pixel& expected) const {
    for (int i = 0; i < info.width * info.height; ++i) expect_pixel(i % info.width, i / info.width, expected);
  }
  void expect_caps(const std::string& fields) const { expect_fields(caps, ("video/x-raw, " + fields).c_str()); }
};

DecodedFrame pull_frame(ElementHarness& harness) {
  Samples samples = harness.pull_samples();
  const ObjectPtr<GstPad> source(gst_element_get_static_pad(harness.get_element("cudaj2kdec"), "src"));
  return {std::move(samples), harness.get_output_info(), CapsPtr(gst_pad_get_current_caps(source.get()))};
}

void push_stream(ElementHarness& harness, const TestStream& stream) {
  harness.set_input_caps(CapsPtr(gst_caps_copy(stream.caps.get())));
  harness.push(BufferPtr(gst_buffer_copy(stream.frame.get())));
}

// `chain` follows the decoder's name, and `fields` restricts the caps at the end of the chain.
DecodedFrame decode_stream(const TestStream& stream, const std::string& fields, const std::string& chain = "") {
  ElementHarness harness("cudaj2kdec strict=true " + chain);
  harness.set_downstream_caps(("video/x-raw, " + fields).c_str());
  push_stream(harness, stream);
  return pull_frame(harness);
}

void expect_refusal(const TestStream& stream, const std::string& fields, const std::string& chain,
                    const char* message) {
  ElementHarness harness("cudaj2kdec " + chain);
  harness.set_downstream_caps(("video/x-raw, " + fields).c_str());
  push_stream(harness, stream);
  fail_unless(harness.finish_stream().empty());
  harness.expect_error(message);
}

GST_START_TEST(any_colour_model_is_converted_to_the_downstream_caps) {
  const TestStream ycbcr = encode_flat(kYcbcrFields, kOrangeYcbcr);
  const TestStream rgba = encode_flat("format=RGBA, width=64, height=32, colorimetry=1:1:5:1", {196, 107, 41, 77});
  const TestStream gray = encode_flat("format=GRAY8, width=64, height=32", {255});
  const struct {
    const TestStream& stream;
    const char *downstream_fields, *expected_fields;
    Pixel pixel;
  } cases[] = {
      {ycbcr, "format=BGRx", "colorimetry=1:1:5:1", kOrangeRgb},
      {ycbcr, "format=RGBA", "colorimetry=1:1:5:1", {196, 107, 41, 255}},
      {ycbcr, "format=RGB, colorimetry=sRGB", "colorimetry=sRGB", {193, 99, 29}},
      {ycbcr, "format={GRAY8, RGB}", "format=RGB", kOrangeRgb},
      {ycbcr, "format=GRAY8", "colorimetry=1:3:5:1", {121}},
      {ycbcr, "colorimetry=1:3:5:1", "format=I420", {121, 85, 176}},
      {ycbcr, "colorimetry={bt601, bt709}", "format=I420, colorimetry=bt709", kOrangeYcbcr},
      {rgba, "format=NV12", "colorimetry=bt709, chroma-site=mpeg2", kOrangeYcbcr},
      {rgba, "format={NV12, Y444}", "format=Y444", kOrangeYcbcr},
      {rgba, "format={RGB, A444}", "format=A444", {120, 90, 170, 77}},
      {rgba, "format=RGB", "colorimetry=1:1:5:1", kOrangeRgb},
      {gray, "format=I420, colorimetry=1:4:7:1", "chroma-site=jpeg", {255, 128, 128}},
      {gray, "format=I420", "colorimetry=2:3:7:1", {235, 128, 128}},
  };
  for (const auto& [stream, downstream_fields, expected_fields, pixel] : cases) {
    for (const char* chain : {"", "! videoconvert ! queue"}) {
      const DecodedFrame frame = decode_stream(stream, downstream_fields, chain);
      frame.expect_caps(expected_fields);
      frame.expect_flat(pixel);
      GstVideoInfo decoder_info;
      fail_unless(gst_video_info_from_caps(&decoder_info, frame.caps.get()));
      fail_unless(gst_video_info_is_equal(&decoder_info, &frame.info), "%s is converted again", downstream_fields);
    }
  }
}
GST_END_TEST

GST_START_TEST(a_chain_of_converters_is_followed_as_far_as_it_can_pass_through) {
  const TestStream stream = encode_flat(kYcbcrFields, kOrangeYcbcr);
  const std::pair<const char*, const char*> cases[] = {
      {"! videoconvert ! videobalance ! videoconvert ! videoscale", "format=BGRx, width=64"},
      {"! videoconvert ! video/x-raw,format=UYVY ! videoconvertscale", "format=UYVY, width=64"},
      {"! videoconvert ! video/x-raw,format={GRAY8,RGB16} ! videoconvertscale", "format=I420, width=64"},
  };
  for (const auto& [chain, fields] : cases) decode_stream(stream, "format=BGRx, width=32", chain).expect_caps(fields);
}
GST_END_TEST

GST_START_TEST(samples_are_unchanged_if_any_consumer_accepts_them) {
  const std::string fields = "format=I422_10LE, width=64, height=32";
  const Samples samples = make_noise(parse_video_info(fields), 0);
  const TestStream stream = encode_samples(fields, samples);
  for (const char* chain : {"", "! videoconvert"})
    fail_unless(decode_stream(stream, "format=NV12; video/x-raw, format=I422_10LE", chain).samples == samples);

  const TemporaryFile file(copy_buffer_bytes(stream.frame.get()));
  const std::string preview = " ! queue ! videoconvert ! video/x-raw,format=BGRx";
  const std::string source = "filesrc location=" + file.get_path() +
                             " ! image/x-jpc,framerate=25/1 ! cudaj2kdec ! tee name=split" + preview +
                             " ! fakesink split.";
  const PipelineResult archive = play_pipeline(source + " ! queue ! videoconvert ! cudaj2kenc ! cudaj2kdec");
  fail_unless(archive.frames == std::vector(1, samples), "%s", archive.error.c_str());
  fail_unless(play_pipeline(source + preview).frames == std::vector(1, decode_stream(stream, "format=BGRx").samples));
}
GST_END_TEST

GST_START_TEST(chroma_is_resampled_to_the_downstream_site) {
  const std::string fields = "format=Y42B, width=32, height=4";
  Samples samples = make_noise(parse_video_info(fields), 0);
  for (size_t i = 0; i < samples[1].size(); ++i) samples[1][i] = static_cast<int>(60 + 8 * (i % 16));
  const TestStream stream = encode_samples(fields + ", chroma-site=mpeg2", samples);
  fail_unless(decode_stream(stream, "chroma-site={jpeg, mpeg2}").samples == samples);
  const DecodedFrame centered = decode_stream(stream, "chroma-site=jpeg");
  centered.expect_caps("format=Y42B, chroma-site=jpeg");
  fail_unless(centered.samples[0] == samples[0]);
  fail_unless_equals_int(centered.samples[1][8], samples[1][8] + 2);  // A quarter of a chroma sample to the right.
  const Samples upsampled = decode_stream(stream, "format=Y444").samples;
  for (const int x : {16, 17}) fail_unless_equals_int(upsampled[1][x], 60 + 4 * x);
}
GST_END_TEST

GST_START_TEST(hdr_keeps_its_labels_and_is_never_converted_to_sdr) {
  const TestStream stream = encode_flat(kHdrFields, {502, 512, 512});
  const DecodedFrame frame = decode_stream(stream, "format=BGRx", "! videoconvert");
  frame.expect_caps("format=BGRx, colorimetry=1:1:14:7, content-light-level=(string)1000:400");
  frame.expect_flat({128, 128, 128});
  for (const char* chain : {"", "! videoconvert", "! tee ! videoconvert"})
    expect_refusal(stream, "colorimetry=bt709", chain, "downstream requires colorimetry=bt709");
}
GST_END_TEST

GST_START_TEST(hdr_fields_are_removed_with_their_colour_space) {
  const TestStream stream = encode_flat(
      "format=I420, width=64, height=32, colorimetry=bt2020, content-light-level=(string)100:40", {126, 128, 128});
  ElementHarness harness("cudaj2kdec strict=true");
  for (const std::string colorimetry : {"bt709", "bt2020"}) {
    harness.set_downstream_caps(("video/x-raw, colorimetry=" + colorimetry).c_str());
    push_stream(harness, stream);
    const DecodedFrame frame = pull_frame(harness);
    frame.expect_flat({126, 128, 128});
    fail_unless_equals_int(gst_structure_has_field(gst_caps_get_structure(frame.caps.get(), 0), "content-light-level"),
                           colorimetry == "bt2020");
  }
}
GST_END_TEST

GST_START_TEST(a_refused_size_is_scaled_with_its_display_aspect_ratio) {
  const TestStream square = encode_flat(kYcbcrFields, kOrangeYcbcr);
  const TestStream wide = encode_flat(std::string(kYcbcrFields) + ", pixel-aspect-ratio=2/1", kOrangeYcbcr);
  const struct {
    const TestStream& stream;
    const char *downstream_fields, *expected_fields;
    int bar_width = 0, bar_height = 0;
  } cases[] = {
      {square, "width=32, height=32", "pixel-aspect-ratio=1/1", 0, 8},
      {square, "width=48, height=16", "pixel-aspect-ratio=1/1", 8, 0},
      {square, "width=32, height=32, pixel-aspect-ratio=2/1", "pixel-aspect-ratio=2/1"},
      {square, "width=20", "height=10"},
      {square, "height=50", "width=100"},
      {square, "width=[1, 40], height=[1, 30]", "width=40, height=20"},
      {square, "width=[100, 200], height=[10, 200]", "width=100, height=50"},
      {square, "width=[24, 240, 24]", "width=72, height=36"},
      {square, "width=16; video/x-raw, format=NV12", "format=NV12, width=64, height=32"},
      {wide, "width=64", "height=32, pixel-aspect-ratio=2/1"},
      {wide, "width=32", "height=8, pixel-aspect-ratio=1/1"},
      {wide, "pixel-aspect-ratio=1/1", "width=128, height=32"},
      {wide, "width=64, height=32, pixel-aspect-ratio=1/1", "format=I420", 0, 8},
  };
  for (const auto& [stream, downstream_fields, expected_fields, bar_width, bar_height] : cases) {
    const DecodedFrame frame = decode_stream(stream, downstream_fields);
    frame.expect_caps(expected_fields);
    for (int y = 0; y < frame.info.height; ++y) {
      for (int x = 0; x < frame.info.width; ++x) {
        const bool is_bar =
            std::min(x, frame.info.width - 1 - x) < bar_width || std::min(y, frame.info.height - 1 - y) < bar_height;
        frame.expect_pixel(x, y, is_bar ? kBlackYcbcr : kOrangeYcbcr);
      }
    }
  }
  expect_refusal(square, "width=128", "max-pixels=4096", "128x64, but max-pixels is 4096");
}
GST_END_TEST

GST_START_TEST(a_reduced_region_is_scaled) {
  const std::string fields = "format=GRAY8, width=128, height=64";
  Samples samples = make_noise(parse_video_info(fields), 0);
  for (size_t i = 0; i < samples[0].size(); ++i) samples[0][i] = i % 128 < 48 ? 30 : 200;
  const DecodedFrame frame = decode_stream(encode_samples(fields, samples), "width=12", "reduce=1 region=<80,0,48,32>");
  frame.expect_caps("width=12, height=8");
  frame.expect_flat({200});
}
GST_END_TEST

GST_START_TEST(fields_are_scaled_separately) {
  const std::string fields = std::string(kYcbcrFields) + ", interlace-mode=interleaved, field-order=top-field-first";
  const Pixel odd_pixel = {200, 90, 170};
  const TestStream stream =
      encode_flat(fields, kOrangeYcbcr, __i__ == 0 ? "field-coding=frame" : "field-coding=separate", odd_pixel);
  const DecodedFrame frame = decode_stream(stream, "format=Y42B, width=16, height=24");
  frame.expect_caps("interlace-mode=interleaved, field-order=top-field-first");
  for (int y = 0; y < 24; ++y)
    frame.expect_pixel(8, y, y < 8 || y >= 16 ? kBlackYcbcr : y % 2 == 0 ? kOrangeYcbcr : odd_pixel);
  if (__i__ == 1) expect_refusal(stream, "height=15", "", "at an even height");
}
GST_END_TEST

GST_START_TEST(the_frames_of_a_mixed_stream_are_scaled_by_their_flags) {
  const TestStream stream = encode_flat("format=GRAY8, width=64, height=64, interlace-mode=mixed", {50}, "", {150});
  GST_BUFFER_FLAG_UNSET(stream.frame.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
  decode_stream(stream, "width=16").expect_pixel(8, 8, {100});
  GST_BUFFER_FLAG_SET(stream.frame.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
  decode_stream(stream, "width=16").expect_pixel(8, 8, {50});
}
GST_END_TEST

// A height of 2 modulo 4 gives interlaced 4:2:0 a chroma row beyond those of a progressive frame.
GST_START_TEST(the_extra_chroma_row_is_converted_too) {
  const std::string fields = "format=I420, width=16, height=10, colorimetry=bt709, interlace-mode=interleaved";
  ElementHarness harness("cudaj2kdec strict=true");
  harness.set_downstream_caps("video/x-raw, colorimetry=1:3:5:1");
  push_stream(harness, encode_flat(fields, kOrangeYcbcr));
  const Bytes bytes = copy_buffer_bytes(harness.pull().get());
  const GstVideoInfo info = harness.get_output_info();
  for (const size_t row_index : {3, 5}) fail_unless_equals_int(bytes[info.offset[1] + row_index * info.stride[1]], 85);
}
GST_END_TEST

GST_START_TEST(the_output_stays_constant_across_changes_and_lost_frames) {
  ElementHarness harness("cudaj2kdec");
  harness.set_downstream_caps("video/x-raw, format=RGB, width=16, height=8");
  harness.set_input_caps("image/x-jpc, framerate=25/1");
  const Bytes lost(100, 0);
  const auto encode_bytes = [](const std::string& fields, const Pixel& pixel, const char* properties = "") {
    return copy_buffer_bytes(encode_flat(fields, pixel, properties).frame.get());
  };
  const std::pair<Bytes, Pixel> frames[] = {
      {lost, {0, 0, 0}},
      {encode_bytes(kYcbcrFields, kOrangeYcbcr), kOrangeRgb},
      {lost, kOrangeRgb},
      {encode_bytes(kYcbcrFields, {235, 128, 128}, "decomposition-levels=1"),
       {255, 255, 255}},  // Only the level count differs.
      {encode_bytes("format=GRAY8, width=8, height=4", {90}), {90, 90, 90}},
      {encode_bytes("format=RGB, width=16, height=8", {1, 2, 3}), {1, 2, 3}},
  };
  for (int index = 0; const auto& [bytes, pixel] : frames) {
    BufferPtr buffer = make_buffer(bytes);
    set_timestamps(buffer.get(), index++);
    harness.push(std::move(buffer));
  }
  for (const auto& [bytes, pixel] : frames) pull_frame(harness).expect_flat(pixel);

  harness.set_downstream_caps("video/x-raw, format=NV12, width=40");
  harness.push(make_buffer(frames[1].first));
  const DecodedFrame renegotiated = pull_frame(harness);
  renegotiated.expect_caps("format=NV12, width=40, height=20");
  renegotiated.expect_flat(kOrangeYcbcr);
}
GST_END_TEST

GST_START_TEST(a_cinema_stream_becomes_a_bt709_proxy) {
  const TestStream stream =
      encode_flat("format=RGB, width=64, height=32, colorimetry=1:1:5:1", kOrangeRgb, "profile=dci");
  const DecodedFrame frame = decode_stream(stream, "format=NV12, width=16, height=8");
  frame.expect_caps("colorimetry=bt709");
  frame.expect_flat(kOrangeYcbcr);
  const DecodedFrame xyz = decode_stream(stream, "width=16", "xyz=passthrough");
  xyz.expect_caps("format=GBR_12LE, xyz=true, height=8");
  const Samples full_size = decode_stream(stream, "xyz=true").samples;
  xyz.expect_flat({full_size[0][0], full_size[1][0], full_size[2][0]});
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_test(tests, any_colour_model_is_converted_to_the_downstream_caps);
  tcase_add_test(tests, a_chain_of_converters_is_followed_as_far_as_it_can_pass_through);
  tcase_add_test(tests, samples_are_unchanged_if_any_consumer_accepts_them);
  tcase_add_test(tests, chroma_is_resampled_to_the_downstream_site);
  tcase_add_test(tests, hdr_keeps_its_labels_and_is_never_converted_to_sdr);
  tcase_add_test(tests, hdr_fields_are_removed_with_their_colour_space);
  tcase_add_test(tests, a_refused_size_is_scaled_with_its_display_aspect_ratio);
  tcase_add_test(tests, a_reduced_region_is_scaled);
  tcase_add_loop_test(tests, fields_are_scaled_separately, 0, 2);
  tcase_add_test(tests, the_frames_of_a_mixed_stream_are_scaled_by_their_flags);
  tcase_add_test(tests, the_extra_chroma_row_is_converted_too);
  tcase_add_test(tests, the_output_stays_constant_across_changes_and_lost_frames);
  tcase_add_test(tests, a_cinema_stream_becomes_a_bt709_proxy);
}

}  // namespace j2k::test
