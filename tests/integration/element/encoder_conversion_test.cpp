// The encoder converts to the format that its profile allows, and scales to the size that downstream demands.
#include <algorithm>
#include <string>
#include <utility>

#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

CapsPtr make_input_caps(const std::string& fields) {
  return CapsPtr(gst_caps_from_string(("video/x-raw, framerate=25/1, width=64, height=48, " + fields).c_str()));
}

GstVideoInfo make_input_info(const std::string& fields) {
  GstVideoInfo info;
  fail_unless(gst_video_info_from_caps(&info, make_input_caps(fields).get()));
  return info;
}

CapsPtr get_encoder_caps(const ElementHarness& harness, const char* pad_name) {
  const ObjectPtr<GstPad> pad(gst_element_get_static_pad(harness.get_element("cudaj2kenc"), pad_name));
  return CapsPtr(gst_pad_get_current_caps(pad.get()));
}

// Returns a frame whose first component is `even_value` and `odd_value` in alternate rows. The others are 128.
BufferPtr make_striped_frame(const GstVideoInfo& info, int even_value, int odd_value) {
  Samples samples = make_noise(info, 0);
  for (auto& component : samples) std::ranges::fill(component, 128);
  for (size_t i = 0; i < samples[0].size(); ++i) samples[0][i] = i / info.width % 2 == 0 ? even_value : odd_value;
  BufferPtr frame = make_frame(info);
  write_samples(frame.get(), info, samples);
  return frame;
}

struct ExpectedLuma {
  int width, height, bar_width, bar_height;  // The bars are limited-range black, on both sides.
  int even_value, odd_value;
};

void expect_luma(const Samples& samples, const ExpectedLuma& expected) {
  fail_unless_equals_int(samples[0].size(), expected.width * expected.height);
  for (int i = 0; i < expected.width * expected.height; ++i) {
    const int x = i % expected.width, y = i / expected.width;
    const bool is_bar = std::min(x, expected.width - 1 - x) < expected.bar_width ||
                        std::min(y, expected.height - 1 - y) < expected.bar_height;
    const int value = is_bar ? 16 : y % 2 == 0 ? expected.even_value : expected.odd_value;
    if (samples[0][i] != value) ck_abort_msg("luma at %d,%d is %d, expected %d", x, y, samples[0][i], value);
  }
}

GST_START_TEST(a_converter_passes_through_and_the_output_follows_the_coded_picture) {
  const struct {
    std::string profile, format, coded_fields, decoded_format;
  } cases[] = {
      {"dci", "I420", "colorspace=sRGB, sampling=RGB, colorimetry=1:1:0:9", "GBR_12LE"},
      {"dci", "GRAY16_LE", "colorspace=sRGB, num-components=3", "GBR_12LE"},
      {"dci xyz=passthrough", "GBR_16LE", "sampling=RGB", "GBR_12LE"},
      {"broadcast", "Y444_16LE", "sampling=YCbCr-4:4:4", "Y444_12LE"},
      {"broadcast", "NV12", "sampling=YCbCr-4:2:2", "Y42B"},
      {"imf", "P010_10LE", "sampling=YCbCr-4:2:2", "I422_10LE"},
      {"imf", "Y41B", "sampling=YCbCr-4:2:2", "Y42B"},
      {"imf", "RGBA64_LE", "sampling=RGB, num-components=3", "GBR_16LE"},
  };
  for (const auto& [profile, format, coded_fields, decoded_format] : cases) {
    for (const char* media_type : {"image/x-jpc", "image/jp2"}) {
      ElementHarness harness("videoconvertscale ! cudaj2kenc profile=" + profile + " ! " + media_type +
                             " ! cudaj2kdec strict=true");
      harness.set_input_caps(make_input_caps("format=" + format));
      harness.push_and_pull(make_frame(make_input_info("format=" + format)));
      expect_fields(get_encoder_caps(harness, "sink"), ("video/x-raw, format=" + format).c_str());
      expect_fields(get_encoder_caps(harness, "src"), (media_type + (", " + coded_fields)).c_str());
      expect_fields(harness.get_output_caps(), ("video/x-raw, format=" + decoded_format).c_str());
    }
  }
}
GST_END_TEST

GST_START_TEST(a_converter_keeps_the_depth_of_every_format) {
  for (const std::string profile : {"none", "dci", "broadcast", "imf"}) {
    ElementHarness harness("videoconvert ! cudaj2kenc profile=" + profile);
    const ObjectPtr<GstPad> pad(gst_element_get_static_pad(harness.get_element("videoconvert"), "sink"));
    const CapsPtr converter_caps(gst_pad_get_pad_template_caps(pad.get()));
    const GValue* formats = gst_structure_get_value(gst_caps_get_structure(converter_caps.get(), 0), "format");
    for (guint i = 0; i < gst_value_list_get_size(formats); ++i) {
      const std::string name = g_value_get_string(gst_value_list_get_value(formats, i));
      const guint depth = make_input_info("format=" + name).finfo->depth[0];
      if (depth <= 8) continue;
      harness.set_input_caps(make_input_caps("format=" + name));
      GstVideoInfo info;
      fail_unless(gst_video_info_from_caps(&info, get_encoder_caps(harness, "sink").get()));
      fail_unless(info.finfo->depth[0] >= depth, "profile=%s: %s became %s", profile.c_str(), name.c_str(),
                  info.finfo->name);
    }
    fail_if(harness.has_posted(GST_MESSAGE_ERROR));
  }
}
GST_END_TEST

GST_START_TEST(lossless_imf_keeps_the_luma_of_420) {
  ElementHarness harness("cudaj2kenc profile=imf ! cudaj2kdec");
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_I420_10LE);
  harness.set_input_caps(info);
  harness.push(make_frame(info));
  fail_unless(harness.pull_samples()[0] == make_noise(info, 0)[0]);
}
GST_END_TEST

// The frame has the extra chroma row of interlaced 4:2:0, but the coded picture does not.
GST_START_TEST(a_converted_frame_has_no_chroma_segment) {
  const std::string fields = "format=I420, height=50, interlace-mode=interleaved";
  const std::pair<std::string, bool> cases[] = {
      {"", true}, {"profile=imf", false}, {"! image/x-jpc, width=32, height=50 ! identity", false}};
  for (const auto& [description, has_segment] : cases) {
    ElementHarness harness("cudaj2kenc " + description);
    harness.set_input_caps(make_input_caps(fields));
    const Bytes bytes = copy_buffer_bytes(harness.push_and_pull(make_frame(make_input_info(fields))).get());
    fail_unless_equals_int(std::string(bytes.begin(), bytes.end()).contains("cudaj2k-chroma"), has_segment);
  }
}
GST_END_TEST

GST_START_TEST(the_extra_chroma_row_gains_depth_like_the_others) {
  for (const auto& [colorimetry, expected] : {std::pair("bt601", 1020), std::pair("1:4:7:1", 1023)}) {
    const std::string fields =
        std::string("format=I420, height=6, interlace-mode=interleaved, colorimetry=") + colorimetry;
    ElementHarness harness("cudaj2kenc ! cudaj2kdec ! video/x-raw, format=I420_10LE ! identity");
    harness.set_input_caps(make_input_caps(fields));
    BufferPtr frame = make_frame(make_input_info(fields));
    gst_buffer_memset(frame.get(), 0, UINT8_MAX, gst_buffer_get_size(frame.get()));
    harness.push(std::move(frame));
    const Bytes bytes = copy_buffer_bytes(harness.pull().get());
    const GstVideoInfo info = harness.get_output_info();
    for (size_t row = 0; row < 4; ++row)
      fail_unless_equals_int(GST_READ_UINT16_LE(&bytes.at(info.offset[1] + row * info.stride[1])), expected);
  }
}
GST_END_TEST

GST_START_TEST(the_coded_size_keeps_the_display_aspect_ratio) {
  const struct {
    std::string input_ratio, demand;
    int width, height, bar_width, bar_height;
    std::string output_ratio;
  } cases[] = {
      {"1/1", "width=128, height=96", 128, 96, 0, 0, "1/1"},
      {"1/1", "width=96, height=48", 96, 48, 16, 0, "1/1"},
      {"1/1", "width=32, height=40", 32, 40, 0, 8, "1/1"},
      {"1/1", "width=50", 50, 38, 0, 0, "1/1"},
      {"1/1", "height=25", 34, 25, 0, 0, "1/1"},
      {"1/1", "width=[1, 32], height=[1, 36]", 32, 24, 0, 0, "1/1"},
      {"1/1", "width=[1, 60], height=[1, 24]", 32, 24, 0, 0, "1/1"},
      {"1/1", "width=[80, 900]", 80, 60, 0, 0, "1/1"},
      {"1/1", "width={32, 128}, height={96, 24}", 32, 24, 0, 0, "1/1"},
      {"1/1", "width=32; image/x-jpc, width=64", 64, 48, 0, 0, "1/1"},
      {"1/1", "pixel-aspect-ratio=2/1", 32, 48, 0, 0, "2/1"},
      {"1/1", "width=64, height=48, pixel-aspect-ratio=2/1", 64, 48, 16, 0, "2/1"},
      {"3/2", "width=64, height=48", 64, 48, 0, 0, "3/2"},
      {"3/2", "pixel-aspect-ratio=1/1", 96, 48, 0, 0, "1/1"},
      {"3/2", "width=48", 48, 24, 0, 0, "1/1"},
  };
  for (const auto& [input_ratio, demand, width, height, bar_width, bar_height, output_ratio] : cases) {
    ElementHarness harness("videoconvertscale ! cudaj2kenc ! capsfilter caps=\"image/x-jpc, " + demand +
                           "\" ! cudaj2kdec");
    const std::string fields = "format=I420, pixel-aspect-ratio=" + input_ratio;
    harness.set_input_caps(make_input_caps(fields));
    harness.push(make_striped_frame(make_input_info(fields), 200, 200));
    expect_luma(harness.pull_samples(), {width, height, bar_width, bar_height, 200, 200});
    expect_fields(get_encoder_caps(harness, "sink"), "video/x-raw, width=64, height=48");
    expect_fields(get_encoder_caps(harness, "src"), ("image/x-jpc, width=" + std::to_string(width) + ", height=" +
                                                     std::to_string(height) + ", pixel-aspect-ratio=" + output_ratio)
                                                        .c_str());
  }
}
GST_END_TEST

GST_START_TEST(a_derived_dimension_fits_the_profile) {
  ElementHarness harness("cudaj2kenc profile=dci ! image/x-jpc, width=64 ! identity");
  harness.set_input_caps(make_input_caps("format=GRAY8, width=2, height=128"));
  expect_fields(get_encoder_caps(harness, "src"), "image/x-jpc, width=64, height=2160");
}
GST_END_TEST

GST_START_TEST(a_source_produces_the_demanded_size_and_the_coded_sampling) {
  const std::pair<std::string, std::string> cases[] = {
      {"cudaj2kenc", "I420"},
      {"videoconvertscale ! cudaj2kenc profile=dci", "RGB"},
      {"cudaj2kenc profile=broadcast", "Y42B"},
  };
  for (const auto& [description, format] : cases) {
    const ObjectPtr<GstElement> pipeline = parse_pipeline("videotestsrc name=source num-buffers=1 ! " + description +
                                                          " ! image/x-jpc, width=80, height=40 ! fakesink");
    gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
    fail_unless(gst_element_get_state(pipeline.get(), nullptr, nullptr, GST_CLOCK_TIME_NONE) ==
                GST_STATE_CHANGE_SUCCESS);
    const ObjectPtr<GstElement> source(gst_bin_get_by_name(GST_BIN(pipeline.get()), "source"));
    const ObjectPtr<GstPad> pad(gst_element_get_static_pad(source.get(), "src"));
    expect_fields(CapsPtr(gst_pad_get_current_caps(pad.get())),
                  ("video/x-raw, width=80, height=40, format=" + format).c_str());
    gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  }
}
GST_END_TEST

GST_START_TEST(fields_are_scaled_separately) {
  const std::pair<std::string, std::string> cases[] = {
      {"frame", "interleaved"}, {"separate", "interleaved"}, {"frame", "mixed"}};
  for (const auto& [field_coding, mode] : cases) {
    ElementHarness harness("cudaj2kenc field-coding=" + field_coding +
                           " ! image/x-jpc, width=32, height=40 ! cudaj2kdec");
    const std::string fields = "format=I420, interlace-mode=" + mode;
    harness.set_input_caps(make_input_caps(fields));
    BufferPtr frame = make_striped_frame(make_input_info(fields), 60, 200);
    if (mode == "mixed") GST_BUFFER_FLAG_SET(frame.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
    harness.push(std::move(frame));
    expect_luma(harness.pull_samples(), {32, 40, 0, 8, 60, 200});
  }
}
GST_END_TEST

GST_START_TEST(a_progressive_buffer_of_a_mixed_stream_is_scaled_as_a_frame) {
  Samples scaled_frames[2];
  for (const bool is_mixed : {false, true}) {
    ElementHarness harness("cudaj2kenc ! image/x-jpc, width=32 ! cudaj2kdec");
    const std::string fields = std::string("format=Y444, interlace-mode=") + (is_mixed ? "mixed" : "progressive");
    harness.set_input_caps(make_input_caps(fields));
    harness.push(make_frame(make_input_info(fields)));
    scaled_frames[is_mixed ? 1 : 0] = harness.pull_samples();
  }
  fail_unless(scaled_frames[0] == scaled_frames[1]);
}
GST_END_TEST

GST_START_TEST(separate_fields_reject_an_odd_demanded_height) {
  ElementHarness harness("cudaj2kenc field-coding=separate ! image/x-jpc, height=25 ! identity");
  harness.set_input_caps(make_input_caps("format=Y444, interlace-mode=interleaved"));
  harness.expect_error("even frame height, but downstream requires");
}
GST_END_TEST

GST_START_TEST(a_crop_is_scaled) {
  ElementHarness harness("cudaj2kenc ! image/x-jpc, width=64, height=48 ! cudaj2kdec");
  harness.set_input_caps(make_input_caps("format=I420"));
  BufferPtr frame = make_striped_frame(make_input_info("format=I420"), 200, 200);
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(frame.get());
  crop->width = crop->height = 24;
  harness.push(std::move(frame));
  expect_luma(harness.pull_samples(), {64, 48, 8, 0, 200, 200});
}
GST_END_TEST

GST_START_TEST(a_new_demand_applies_from_the_next_frame) {
  for (const std::string properties : {"", "max-frame-bytes=100000"}) {
    ElementHarness harness("cudaj2kenc frames-in-flight=8 " + properties + " ! capsfilter ! identity");
    harness.set_input_caps(make_input_caps("format=I420"));
    std::vector<guint32> expected_widths, widths;
    for (const guint32 width : {32, 64, 128, 40}) {
      gst_util_set_object_arg(G_OBJECT(harness.get_element("capsfilter")), "caps",
                              ("image/x-jpc, width=" + std::to_string(width)).c_str());
      for (int i = 0; i < 3; ++i) {
        harness.push(make_frame(make_input_info("format=I420"), static_cast<int>(expected_widths.size())));
        expected_widths.push_back(width);
      }
    }
    constexpr size_t kXsizOffset = 8;
    for (const BufferPtr& buffer : harness.finish_stream())
      widths.push_back(GST_READ_UINT32_BE(copy_buffer_bytes(buffer.get()).data() + kXsizOffset));
    fail_unless(widths == expected_widths);
    expect_fields(harness.get_output_caps(), "image/x-jpc, width=40, height=30");
  }
}
GST_END_TEST

GST_START_TEST(a_file_header_describes_the_coded_picture) {
  ElementHarness harness("cudaj2kenc profile=imf ! image/jp2, width=32 ! identity");
  harness.set_input_caps(make_input_caps("format=RGBA"));
  const Bytes bytes = copy_buffer_bytes(harness.push_and_pull(make_frame(make_input_info("format=RGBA"))).get());
  const std::string file(bytes.begin(), bytes.end());
  // The fields are the height, the width, the number of components and the depth minus 1.
  fail_unless(file.contains(std::string("ihdr\0\0\0\x18\0\0\0\x20\0\3\7", 15)));
  fail_if(file.substr(0, file.find("jp2c")).contains("cdef"));
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_test(tests, a_converter_passes_through_and_the_output_follows_the_coded_picture);
  tcase_add_test(tests, a_converter_keeps_the_depth_of_every_format);
  tcase_add_test(tests, lossless_imf_keeps_the_luma_of_420);
  tcase_add_test(tests, a_converted_frame_has_no_chroma_segment);
  tcase_add_test(tests, the_extra_chroma_row_gains_depth_like_the_others);
  tcase_add_test(tests, the_coded_size_keeps_the_display_aspect_ratio);
  tcase_add_test(tests, a_derived_dimension_fits_the_profile);
  tcase_add_test(tests, a_source_produces_the_demanded_size_and_the_coded_sampling);
  tcase_add_test(tests, fields_are_scaled_separately);
  tcase_add_test(tests, a_progressive_buffer_of_a_mixed_stream_is_scaled_as_a_frame);
  tcase_add_test(tests, separate_fields_reject_an_odd_demanded_height);
  tcase_add_test(tests, a_crop_is_scaled);
  tcase_add_test(tests, a_new_demand_applies_from_the_next_frame);
  tcase_add_test(tests, a_file_header_describes_the_coded_picture);
}

}  // namespace j2k::test
