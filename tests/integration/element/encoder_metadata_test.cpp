// What the encoder requests from upstream, and how it labels the samples in the COM segment, the boxes and the caps.
#include <algorithm>
#include <cmath>

#include "tests/support/gst/element_harness.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

constexpr const char* kMasteringField =
    "mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:50";

std::string make_caps_text(const std::string& fields) {
  return "video/x-raw, width=64, height=36, framerate=25/1, " + fields;
}

BufferPtr make_frame_for_caps(const std::string& fields) {
  GstVideoInfo info;
  fail_unless(gst_video_info_from_caps(&info, CapsPtr(gst_caps_from_string(make_caps_text(fields).c_str())).get()));
  return make_frame(info);
}

Bytes encode_frame(ElementHarness& harness, const std::string& fields) {
  harness.set_input_caps(make_caps_text(fields).c_str());
  return copy_buffer_bytes(harness.push_and_pull(make_frame_for_caps(fields)).get());
}

Bytes encode_frame(const std::string& properties, const std::string& fields) {
  ElementHarness harness("cudaj2kenc " + properties);
  return encode_frame(harness, fields);
}

// Returns the fields of the first metadata segment.
std::string read_segment_text(const Bytes& bytes) {
  constexpr std::string_view kPrefix = "cudaj2k:1 ";
  const auto start = std::ranges::search(bytes, kPrefix).end();
  fail_if(start == bytes.end(), "no metadata segment");
  return {start, std::find(start, bytes.end(), 0xFF)};
}

GST_START_TEST(the_segment_states_the_caps_and_the_defaults_of_the_format) {
  const std::string srgb = "primaries=1 transfer=13 matrix=0 range=full", frame = " scan=progressive unit=frame";
  const std::string bt709 = "model=ycbcr primaries=1 transfer=1 matrix=1 range=limited";
  const struct {
    std::string properties, fields, expected;
  } cases[] = {
      {"", "format=RGB", "model=rgb " + srgb + frame},
      {"", "format=RGB, colorimetry=0:1:0:0", "model=rgb " + srgb + frame},
      {"", "format=RGB, colorimetry=bt709", "model=rgb primaries=1 transfer=1 matrix=0 range=limited" + frame},
      {"", "format=GRAY8", "model=gray primaries=1 transfer=13 matrix=6 range=full" + frame},
      {"", "format=Y444, colorimetry=0:3:0:0", "model=ycbcr primaries=6 transfer=6 matrix=1 range=limited" + frame},
      {"", "format=Y444, colorimetry=1:4:0:0", "model=ycbcr primaries=1 transfer=13 matrix=6 range=full" + frame},
      {"", "format=GBR_12LE, xyz=true", "model=xyz primaries=10 transfer=17 matrix=0 range=full" + frame},
      {"", "format=I420, colorimetry=bt709, chroma-site=mpeg2, interlace-mode=mixed",
       bt709 + " chroma=left scan=mixed unit=frame"},
      {"field-coding=separate", "format=Y444, colorimetry=bt709, interlace-mode=interleaved",
       bt709 + " scan=bff unit=field"},
      {"", "format=Y444, colorimetry=2:0:14:7", "model=ycbcr primaries=9 transfer=16 matrix=9 range=limited" + frame},
      {"input-colorimetry=bt709", "format=Y444, colorimetry=bt2100-pq", bt709 + frame},
      {"input-colorimetry=1:0:0:0", "format=Y444, colorimetry=bt709",
       "model=ycbcr primaries=1 transfer=1 matrix=1 range=full" + frame},
      {"input-colorimetry=dci-p3", "format=RGB", "model=rgb primaries=11 transfer=259 matrix=0 range=full" + frame},
      {"input-colorimetry=xyz", "format=GBR_12LE", "model=xyz primaries=10 transfer=17 matrix=0 range=full" + frame},
      {"input-colorimetry=sRGB", "format=GBR_12LE, xyz=true", "model=rgb " + srgb + frame},
  };
  for (const auto& [properties, fields, expected] : cases) {
    const std::string text = read_segment_text(encode_frame(properties, fields));
    fail_unless(text == expected, "%s, %s: %s", properties.c_str(), fields.c_str(), text.c_str());
  }
}
GST_END_TEST

// GstVideoEncoder does not compare these fields.
GST_START_TEST(a_change_of_one_caps_field_applies_from_the_next_frame) {
  const std::string base = "format=GBR_12LE, colorimetry=1:1:14:7, interlace-mode=interleaved";
  ElementHarness harness("cudaj2kenc");
  Bytes previous_bytes;
  for (const std::string field :
       {"", ", content-light-level=(string)1000:400", ", content-light-level=(string)600:200", "",
        ", field-order=bottom-field-first", ", field-order=top-field-first", ", xyz=true"}) {
    ElementHarness reference("cudaj2kenc");
    const Bytes bytes = encode_frame(harness, base + field);
    fail_unless(bytes == encode_frame(reference, base + field) && bytes != previous_bytes, "%s", field.c_str());
    fail_unless(gst_caps_is_equal(harness.get_output_caps().get(), reference.get_output_caps().get()));
    previous_bytes = bytes;
  }
  expect_substring(read_segment_text(encode_frame(harness, base + ", " + kMasteringField)), "mastering=35400");
  expect_fields(harness.get_output_caps(), (std::string("image/x-jpc, ") + kMasteringField).c_str());
}
GST_END_TEST

GST_START_TEST(a_field_order_in_the_buffer_flags_is_recorded) {
  const std::string fields = "format=Y42B, interlace-mode=interleaved";
  ElementHarness harness("cudaj2kenc");
  expect_substring(read_segment_text(encode_frame(harness, fields)), "scan=interlaced");
  BufferPtr frame = make_frame_for_caps(fields);
  GST_BUFFER_FLAG_SET(frame.get(), GST_VIDEO_BUFFER_FLAG_TFF);
  expect_substring(read_segment_text(copy_buffer_bytes(harness.push_and_pull(std::move(frame)).get())), "scan=tff");
}
GST_END_TEST

GST_START_TEST(the_output_caps_have_the_resolved_colorimetry) {
  ElementHarness harness("cudaj2kenc");
  encode_frame(harness, "format=RGB, colorimetry=0:1:0:0");
  expect_fields(harness.get_output_caps(), "image/x-jpc, colorimetry=sRGB");
  g_object_set(harness.get_element("cudaj2kenc"), "input-colorimetry", "1:1:14:7", nullptr);
  harness.push_and_pull(make_frame_for_caps("format=RGB"));
  expect_fields(harness.get_output_caps(), "image/x-jpc, colorimetry=1:1:14:7");
  g_object_set(harness.get_element("cudaj2kenc"), "input-colorimetry", "p3", nullptr);
  fail_if(harness.try_push(make_frame_for_caps("format=RGB")) == GST_FLOW_OK);
  harness.expect_error("input-colorimetry is \"p3\"");
}
GST_END_TEST

GST_START_TEST(the_first_colr_box_is_exact) {
  const auto make_h273_box = [](uint8_t precedence, uint8_t primaries, uint8_t transfer, uint8_t matrix,
                                uint8_t range) {
    return make_jp2_box("colr", {5, precedence, 0, 0, primaries, 0, transfer, 0, matrix, range});
  };
  const Bytes srgb = make_jp2_box("colr", kSrgbColrBody), sycc = make_jp2_box("colr", kSyccColrBody);
  const struct {
    std::string properties, fields;
    Bytes expected;
  } cases[] = {
      {"coder=ht", "format=RGB, colorimetry=0:1:0:0", srgb},
      {"coder=ht", "format=Y444, colorimetry=bt709", join({make_h273_box(0, 1, 1, 1, 0), sycc})},
      {"coder=ht", "format=RGB, colorimetry=1:1:12:8", make_h273_box(0, 2, 2, 0, 0x80)},  // H.273 lacks Adobe RGB.
      {"coder=ht input-colorimetry=dci-p3", "format=RGB", make_h273_box(0, 11, 2, 0, 0x80)},
      {"coder=classic", "format=I420, colorimetry=1:4:7:1", sycc},
      {"coder=classic", "format=I420, colorimetry=bt709", join({make_h273_box(1, 1, 1, 1, 0), sycc})},
      {"coder=classic", "format=Y444, colorimetry=2:4:7:1", join({make_h273_box(1, 1, 13, 6, 0), sycc})},
      {"profile=dci", "format=RGB", join({make_h273_box(1, 10, 17, 0, 0x80), srgb})},
  };
  for (const auto& [properties, fields, expected] : cases) {
    const Bytes file = encode_frame(properties + " ! image/jp2 ! identity", fields);
    const auto find_box = [&](std::string_view type) { return std::ranges::search(file, type).begin() - 4; };
    fail_unless(Bytes(find_box("colr"), find_box("jp2c")) == expected, "%s, %s", properties.c_str(), fields.c_str());
  }
}
GST_END_TEST

GST_START_TEST(a_jp2_file_describes_other_rgb_with_an_icc_profile) {
  const Bytes file = encode_frame("coder=classic ! image/jp2 ! identity", "format=RGB, colorimetry=1:1:12:8");
  const uint8_t* colr_body = &*std::ranges::search(file, std::string_view("colr")).end();
  fail_unless_equals_int(colr_body[0], 2);
  const auto find_tag_data = [&](std::string_view signature) {
    return colr_body + 3 + GST_READ_UINT32_BE(&*std::ranges::search(file, signature).end());
  };
  // The values are those of the Adobe RGB (1998) specification.
  fail_unless_equals_int(GST_READ_UINT16_BE(find_tag_data("bTRC") + 12), 563);
  const uint8_t* green = find_tag_data("gXYZ") + 8;
  for (const double expected : {0.20528, 0.62567, 0.06087}) {
    fail_unless(std::abs(GST_READ_UINT32_BE(green) / 65536.0 - expected) < 0.0005);
    green += 4;
  }
}
GST_END_TEST

GST_START_TEST(a_file_requests_rgb_or_sycc_first) {
  const std::pair<std::string, const char*> cases[] = {
      {"video/x-raw", "image/jp2, colorspace=sRGB, colorimetry=sRGB"},
      {"video/x-raw,format=I420", "image/jp2, sampling=YCbCr-4:2:0, colorimetry=1:4:7:1"},
      {"video/x-raw,format=I420,colorimetry=bt709", "image/jp2, colorimetry=bt709"},
      {"video/x-raw,format=I420,colorimetry=bt709 ! videoconvert ! queue",
       "image/jp2, sampling=RGB, colorimetry=1:1:5:1"},
      {"video/x-raw,format=I422_10LE,colorimetry=bt709 ! videoconvert", "image/jp2, sampling=RGB, colorimetry=1:1:5:1"},
      {"video/x-raw,format=I420,colorimetry=bt2100-hlg ! videoconvert", "image/jp2, colorimetry=bt2100-hlg"},
      {"video/x-raw,format=Y444_10BE,colorimetry=bt2100-pq ! videoconvert", "image/jp2, colorimetry=bt2100-pq"}};
  for (const auto& [upstream, expected] : cases) {
    const PipelineResult result =
        play_pipeline("videotestsrc num-buffers=1 ! " + upstream + " ! cudaj2kenc coder=classic ! image/jp2");
    fail_unless_equals_string(result.error.c_str(), "");
    expect_fields(result.caps, expected);
  }
}
GST_END_TEST

GST_START_TEST(xyz_is_requested_only_if_the_output_can_carry_it) {
  const std::pair<std::string, bool> cases[] = {
      {"cudaj2kenc", true},
      {"videoconvert ! queue ! cudaj2kenc coder=classic", true},
      {"cudaj2kenc ! image/jp2", false},
      {"cudaj2kenc profile=broadcast", false},
      {"cudaj2kenc profile=imf", false},
      {"cudaj2kenc mct=off", false},
      {"videoconvert ! video/x-raw,format=I420 ! cudaj2kenc", false},
      {"videoconvert ! video/x-raw,format=I420 ! videoconvert ! cudaj2kenc", false},
      {"video/x-raw,format=RGB ! cudaj2kenc", false}};
  for (const auto& [chain, expects_xyz] : cases) {
    ElementHarness harness("cudaj2kenc profile=dci ! cudaj2kdec ! " + chain + " ! identity");
    const std::string text = read_segment_text(encode_frame(harness, "format=RGB"));
    fail_unless(text.contains("model=xyz") == expects_xyz && text.contains("primaries=10") == expects_xyz, "%s: %s",
                chain.c_str(), text.c_str());
  }
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_test(tests, the_segment_states_the_caps_and_the_defaults_of_the_format);
  tcase_add_test(tests, a_change_of_one_caps_field_applies_from_the_next_frame);
  tcase_add_test(tests, a_field_order_in_the_buffer_flags_is_recorded);
  tcase_add_test(tests, the_output_caps_have_the_resolved_colorimetry);
  tcase_add_test(tests, the_first_colr_box_is_exact);
  tcase_add_test(tests, a_jp2_file_describes_other_rgb_with_an_icc_profile);
  tcase_add_test(tests, a_file_requests_rgb_or_sycc_first);
  tcase_add_test(tests, xyz_is_requested_only_if_the_output_can_carry_it);
}

}  // namespace j2k::test
