// Profiles in the caps on either side of the encoder, and X'Y'Z' in both elements.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

using Pixel = std::array<int, 3>;

GstVideoInfo make_picture_info(GstVideoFormat format, const char* colorimetry = nullptr) {
  GstVideoInfo info = make_video_info(format, 96, 64);
  if (colorimetry) fail_unless(gst_video_colorimetry_from_string(&info.colorimetry, colorimetry));
  return info;
}

BufferPtr make_flat_frame(const GstVideoInfo& info, Pixel pixel) {
  Samples samples = make_noise(info, 0);
  for (size_t c = 0; c < std::min(pixel.size(), samples.size()); ++c) std::ranges::fill(samples[c], pixel[c]);
  BufferPtr frame = make_frame(info);
  write_samples(frame.get(), info, samples);
  return frame;
}

void expect_flat_frame(const Samples& samples, Pixel pixel, int tolerance) {
  for (size_t c = 0; c < pixel.size(); ++c) {
    for (const int sample : samples[c]) {
      if (std::abs(sample - pixel[c]) > tolerance)
        ck_abort_msg("component %zu is %d, expected %d", c, sample, pixel[c]);
    }
  }
}

// Encodes a constant-colour DCI frame with the X'Y'Z' values `codes`.
BufferPtr encode_cinema_frame(Pixel codes) {
  ElementHarness harness("cudaj2kenc profile=dci xyz=passthrough");
  const GstVideoInfo info = make_picture_info(GST_VIDEO_FORMAT_GBR_12LE);
  harness.set_input_caps(info);
  return harness.push_and_pull(make_flat_frame(info, codes));
}

// Returns the X'Y'Z' code values of SMPTE ST 428-1, for tristimulus values where white has Y = 1.
Pixel compute_xyz_codes(const std::array<double, 3>& tristimulus, double scale = 1) {
  Pixel codes{};
  std::ranges::transform(tristimulus, codes.begin(), [&](double value) {
    return static_cast<int>(std::lround(4095 * std::pow(scale * value * 48 / 52.37, 1 / 2.6)));
  });
  return codes;
}

constexpr std::array kD65 = {0.95046, 1.0, 1.08906};
constexpr std::array kBt709Red = {0.41239, 0.21264, 0.01933};
constexpr std::array kBt2020Green = {0.14462, 0.67800, 0.02807};
constexpr const char* kCinemaCaps = "image/x-jpc, parsed=true, framerate=24/1";

int read_rsiz(const BufferPtr& codestream) {
  const Bytes bytes = copy_buffer_bytes(codestream.get());
  return bytes[6] << 8 | bytes[7];
}

GST_START_TEST(one_property_is_sufficient_to_select_a_profile) {
  const std::pair<const char*, const char*> cases[] = {{"profile=dci", "profile=3, sampling=RGB"},
                                                       {"profile=broadcast", "profile=0x101"},
                                                       {"profile=imf", "profile=0x701"},
                                                       {"bitrate=200000", "profile=0"}};
  for (const auto& [properties, fields] : cases) {
    const PipelineResult result = play_pipeline(std::string("videotestsrc num-buffers=1 ! cudaj2kenc ") + properties);
    fail_unless_equals_string(result.error.c_str(), "");
    expect_fields(result.caps, (std::string("image/x-jpc, ") + fields).c_str());
  }
}
GST_END_TEST

GST_START_TEST(the_caps_have_the_profile_and_the_levels) {
  const struct {
    const char* properties;
    int rsiz;
    const char* fields;
    int level_field_count;
  } cases[] = {
      {"coder=classic", 0, "profile=0", 0},
      {"profile=dci", 3, "profile=3, colorimetry=1:1:0:9", 0},
      {"profile=broadcast bitrate=300000", 0x0104, "profile=0x104, main-level=(uint)4", 1},
      {"profile=broadcast wavelet=5-3", 0x0307, "profile=0x307, main-level=(uint)7", 1},
      {"profile=imf bitrate=300000", 0x0424, "profile=0x424, main-level=(uint)4, sub-level=(int)2", 2},
      {"profile=imf coder=ht", 0x4000, "profile=0", 0},
  };
  const GstVideoInfo info = make_picture_info(GST_VIDEO_FORMAT_RGB);
  for (const auto& [properties, rsiz, fields, level_field_count] : cases) {
    ElementHarness harness(std::string("cudaj2kenc ") + properties);
    harness.set_input_caps(info);
    fail_unless_equals_int(read_rsiz(harness.push_and_pull(make_frame(info))), rsiz);
    const CapsPtr caps = harness.get_output_caps();
    expect_fields(caps, (std::string("image/x-jpc, ") + fields).c_str());
    const GstStructure* structure = gst_caps_get_structure(caps.get(), 0);
    fail_unless_equals_int(
        gst_structure_has_field(structure, "main-level") + gst_structure_has_field(structure, "sub-level"),
        level_field_count);
  }
}
GST_END_TEST

GST_START_TEST(the_caps_level_matches_rsiz_for_every_buffer) {
  ElementHarness harness("cudaj2kenc profile=broadcast frames-in-flight=8");
  std::vector<int> caps_profiles;
  const auto record_profile = [](GstPad* pad, GstPadProbeInfo*, gpointer data) {
    const CapsPtr caps(gst_pad_get_current_caps(pad));
    gst_structure_get_int(gst_caps_get_structure(caps.get(), 0), "profile",
                          &static_cast<std::vector<int>*>(data)->emplace_back());
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(harness.get_gst_harness()->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, record_profile, &caps_profiles,
                    nullptr);
  const GstVideoInfo info = make_picture_info(GST_VIDEO_FORMAT_I422_10LE);
  harness.set_input_caps(info);
  for (const guint bitrate : {100'000, 150'000, 300'000, 700'000, 100'000}) {
    g_object_set(harness.get_element("cudaj2kenc"), "bitrate", bitrate, nullptr);
    harness.push(make_frame(info));
  }
  std::vector<int> rsiz_values;
  for (const BufferPtr& buffer : harness.finish_stream()) rsiz_values.push_back(read_rsiz(buffer));
  fail_unless(rsiz_values == std::vector<int>({0x101, 0x101, 0x104, 0x105, 0x101}));
  fail_unless(caps_profiles == rsiz_values);
}
GST_END_TEST

GST_START_TEST(the_sink_caps_have_every_format_and_the_sizes_that_fit_the_profile) {
  const struct {
    const char *properties, *input;
    bool is_accepted;
  } cases[] = {
      {"profile=dci", "format=RGB, width=4096, height=2160", true},
      {"profile=dci", "width=4097", false},
      {"profile=dci", "height=2161", false},
      {"profile=dci ! image/x-jpc, width=3996 ! identity", "width=7680, height=4320", true},
      {"profile=dci ! image/x-jpc, width=[16, 9000] ! identity", "width=7680, height=4320", false},
      {"profile=dci", "format=NV12", true},
      {"profile=dci", "format=RGBA", true},
      {"profile=dci", "format=GRAY8", true},
      {"profile=dci xyz=passthrough", "format=GBR_16LE", true},
      {"profile=dci xyz=passthrough", "format=Y444_12LE", true},
      {"profile=broadcast", "format=I420", true},
      {"profile=broadcast", "format=Y444_16LE", true},
      {"profile=imf", "format=RGBA, width=8192, height=6224", true},
      {"profile=imf", "height=6225", false},
      {"profile=imf coder=ht", "format=RGBA, height=8192", true},
      {"profile=none", "format=I420, width=9000", true},
  };
  for (const auto& [properties, input, is_accepted] : cases) {
    const ElementHarness harness(std::string("cudaj2kenc ") + properties);
    const CapsPtr all_caps(gst_pad_peer_query_caps(harness.get_gst_harness()->srcpad, nullptr));
    fail_unless(gst_caps_features_contains(gst_caps_get_features(all_caps.get(), 0), "memory:CUDAMemory"));
    const CapsPtr filter(gst_caps_from_string((std::string("video/x-raw, ") + input).c_str()));
    const CapsPtr caps(gst_pad_peer_query_caps(harness.get_gst_harness()->srcpad, filter.get()));
    fail_unless(!gst_caps_is_empty(caps.get()) == is_accepted, "%s, %s", properties, input);
  }
}
GST_END_TEST

GST_START_TEST(profile_violations_are_rejected_with_a_message) {
  const GstVideoInfo rgb = make_picture_info(GST_VIDEO_FORMAT_RGB);
  GstVideoInfo zero_framerate_info = rgb;
  zero_framerate_info.fps_n = 0;
  const struct {
    const char* properties;
    GstVideoInfo input;
    const char* expected_message;
  } cases[] = {
      {"profile=dci ! image/x-jpc, width=4100 ! identity", rgb, "at most 4096x2160"},
      {"profile=dci", make_picture_info(GST_VIDEO_FORMAT_P010_10LE, "bt2100-pq"), "not PQ, HLG"},
      {"profile=dci", make_video_info(GST_VIDEO_FORMAT_RGB, 4100, 64), "at most 4096x2160"},
      {"profile=dci", zero_framerate_info, "requires a frame rate"},
      {"profile=dci", make_picture_info(GST_VIDEO_FORMAT_RGB, "bt2100-pq"), "not PQ, HLG"},
      {"profile=dci", make_picture_info(GST_VIDEO_FORMAT_RGB, "bt2100-hlg"), "not PQ, HLG"},
      {"profile=dci coder=ht", rgb, "Part 1 coder"},
      {"profile=dci wavelet=5-3", rgb, "9/7"},
      {"profile=dci bitrate=300000", rgb, "a size limit of 16384 to 1250000"},
      {"profile=dci block-width=64", rgb, "32x32"},
      {"profile=broadcast progression-order=rpcl", rgb, "CPRL"},
      {"profile=imf ! image/x-jpc, profile=3 ! identity", rgb, "downstream accepts none"},
  };
  for (const auto& [properties, input, expected_message] : cases) {
    ElementHarness harness(std::string("cudaj2kenc ") + properties);
    harness.set_input_caps(input);
    fail_unless_equals_int(harness.try_push(make_frame(input)), GST_FLOW_NOT_NEGOTIATED);
    harness.expect_error(expected_message);
  }
}
GST_END_TEST

GST_START_TEST(rgb_is_converted_by_its_colorimetry) {
  const double grey = 128 / 255.0;
  const struct {
    const char* colorimetry;
    Pixel rgb, codes;
  } cases[] = {
      {"sRGB", {255, 255, 255}, {3883, 3960, 4092}},
      {"sRGB", {255, 0, 0}, compute_xyz_codes(kBt709Red)},
      {"sRGB", {128, 128, 128}, compute_xyz_codes(kD65, std::pow((grey + 0.055) / 1.055, 2.4))},
      {"0:1:0:0", {128, 128, 128}, compute_xyz_codes(kD65, std::pow((grey + 0.055) / 1.055, 2.4))},
      {"1:1:5:1", {128, 128, 128}, compute_xyz_codes(kD65, std::pow(grey, 2.4))},  // BT.709.
      {"1:1:2:1", {128, 128, 128}, compute_xyz_codes(kD65, std::pow(grey, 1.8))},
      {"2:1:13:7", {16, 235, 16}, compute_xyz_codes(kBt2020Green)},   // Limited range.
      {"1:1:1:9", {255, 51, 102}, compute_xyz_codes({1, 0.2, 0.4})},  // Linear XYZ.
  };
  ElementHarness harness("cudaj2kenc profile=dci ! cudaj2kdec xyz=passthrough");
  for (const auto& [colorimetry, rgb, codes] : cases) {
    const GstVideoInfo info = make_picture_info(GST_VIDEO_FORMAT_RGB, colorimetry);
    harness.set_input_caps(info);
    harness.push(make_flat_frame(info, rgb));
    expect_flat_frame(harness.pull_samples(), codes, 2);
    expect_fields(harness.get_output_caps(), "video/x-raw, format=GBR_12LE, xyz=true");
  }
}
GST_END_TEST

GST_START_TEST(input_colorimetry_overrides_the_caps_in_the_conversion) {
  constexpr std::array kDciWhite = {0.314 / 0.351, 1.0, 0.335 / 0.351};
  const std::pair<std::string, Pixel> cases[] = {{"dci-p3", compute_xyz_codes(kDciWhite, std::pow(2048 / 4095.0, 2.6))},
                                                 {"1:1:5:1", compute_xyz_codes(kD65, std::pow(2048 / 4095.0, 2.4))},
                                                 {"xyz", {2048, 2048, 2048}}};
  const GstVideoInfo info = make_picture_info(GST_VIDEO_FORMAT_GBR_12LE, "sRGB");
  for (const auto& [colorimetry, codes] : cases) {
    ElementHarness harness("cudaj2kenc profile=dci input-colorimetry=" + colorimetry + " ! cudaj2kdec xyz=passthrough");
    harness.set_input_caps(info);
    harness.push(make_flat_frame(info, {2048, 2048, 2048}));
    expect_flat_frame(harness.pull_samples(), codes, 2);
  }
}
GST_END_TEST

GST_START_TEST(ycbcr_and_grey_are_converted_by_their_colorimetry) {
  constexpr std::array kDciWhite = {0.314 / 0.351, 1.0, 0.335 / 0.351};
  constexpr Pixel kWhite = {3883, 3960, 4092};
  const struct {
    std::string properties;
    GstVideoFormat format;
    const char* colorimetry;
    Pixel input, codes;
  } cases[] = {
      {"", GST_VIDEO_FORMAT_NV12, "bt709", {235, 128, 128}, kWhite},
      {"", GST_VIDEO_FORMAT_I420, "bt709", {38, 128, 128}, {466, 475, 491}},  // 10% grey.
      {"", GST_VIDEO_FORMAT_I420, "bt709", {16, 128, 128}, {0, 0, 0}},
      {"", GST_VIDEO_FORMAT_A444_10LE, "bt709", {940, 512, 512}, kWhite},
      {"", GST_VIDEO_FORMAT_Y444_16LE, "bt709", {16015, 26198, 61440}, compute_xyz_codes(kBt709Red)},
      {"", GST_VIDEO_FORMAT_I420, "1:4:7:1", {255, 128, 128}, kWhite},
      {"", GST_VIDEO_FORMAT_Y444_10LE, "2:3:0:9", {283, 512, 512}, {1024, 1024, 1024}},  // X'Y'Z' as YCbCr.
      {"xyz=passthrough", GST_VIDEO_FORMAT_Y444_10LE, "bt709", {283, 512, 512}, {1024, 1024, 1024}},
      {"", GST_VIDEO_FORMAT_GRAY8, nullptr, {255, 0, 0}, kWhite},
      {"input-colorimetry=dci-p3",
       GST_VIDEO_FORMAT_I422_10LE,
       "bt709",
       {502, 512, 512},
       compute_xyz_codes(kDciWhite, std::pow(0.5, 2.6))},
  };
  for (const auto& [properties, format, colorimetry, input, codes] : cases) {
    ElementHarness harness("videoconvert ! cudaj2kenc profile=dci " + properties + " ! cudaj2kdec xyz=passthrough");
    const GstVideoInfo info = make_picture_info(format, colorimetry);
    harness.set_input_caps(info);
    harness.push(make_flat_frame(info, input));
    expect_flat_frame(harness.pull_samples(), codes, 1);
  }
}
GST_END_TEST

GST_START_TEST(a_source_that_ignores_the_xyz_field_is_converted) {
  const PipelineResult result = play_pipeline(
      "videotestsrc num-buffers=1 pattern=red ! video/x-raw, format=GBR_12LE, width=64, height=64 ! cudaj2kenc "
      "profile=dci ! cudaj2kdec xyz=passthrough");
  fail_unless_equals_int(result.frames.size(), 1);
  expect_flat_frame(result.frames[0], compute_xyz_codes(kBt709Red), 2);
}
GST_END_TEST

// Unlike a source, a decoder or a parser does not copy the fields of downstream's caps into its output caps.
GST_START_TEST(rgb_frames_pass_elements_that_ignore_the_xyz_field) {
  for (const std::string intermediate : {"imagefreeze num-buffers=1", "output-selector", "overlaycomposition"}) {
    const PipelineResult result = play_pipeline(
        "videotestsrc num-buffers=1 pattern=red ! video/x-raw, format=RGB, width=64, height=64 ! cudaj2kenc ! "
        "cudaj2kdec ! " +
        intermediate + " ! cudaj2kenc profile=dci ! cudaj2kdec xyz=passthrough");
    fail_unless(result.frames.size() == 1, "%s: %s", intermediate.c_str(), result.error.c_str());
    expect_flat_frame(result.frames[0], compute_xyz_codes(kBt709Red), 2);
  }
}
GST_END_TEST

GST_START_TEST(a_cinema_stream_decodes_to_the_downstream_caps) {
  const Pixel codes = compute_xyz_codes(kD65, 0.2);
  const struct {
    const char *downstream_caps, *fields;
    Pixel pixel;
  } cases[] = {
      {"video/x-raw", "format=GBR_12LE, colorimetry=1:1:5:1", {2094, 2094, 2094}},
      {"video/x-raw, xyz=false", "format=GBR_12LE", {2094, 2094, 2094}},
      {"video/x-raw, format={RGB, GBR_10LE}", "format=GBR_10LE", {523, 523, 523}},
      {"video/x-raw, format=BGRx, colorimetry=sRGB", "colorimetry=sRGB", {124, 124, 124}},
      {"video/x-raw, format=RGB, colorimetry=bt709", "colorimetry=bt709", {128, 128, 128}},
      {"video/x-raw, xyz=true", "format=GBR_12LE, xyz=true, colorimetry=1:1:0:9", codes},
  };
  ElementHarness harness("cudaj2kdec");
  harness.set_input_caps(kCinemaCaps);
  for (const auto& [downstream_caps, fields, pixel] : cases) {
    harness.set_downstream_caps(downstream_caps);
    harness.push(encode_cinema_frame(codes));
    expect_flat_frame(harness.pull_samples(), pixel, pixel[0] < 256 ? 1 : 4);
    expect_fields(harness.get_output_caps(), (std::string("video/x-raw, ") + fields).c_str());
  }
  harness.set_downstream_caps("video/x-raw, colorimetry=bt2100-pq");
  harness.push(encode_cinema_frame(codes));
  fail_unless(harness.has_posted(GST_MESSAGE_WARNING, "not PQ, HLG"));
}
GST_END_TEST

GST_START_TEST(a_transcode_stays_in_xyz) {
  const Pixel codes = {500, 3500, 300};  // Far outside any RGB gamut.
  for (const std::string source :
       {"cudaj2kdec", "cudaj2kdec ! queue", "cudaj2kdec ! videoconvert ! videoscale ! video/x-raw, width=64",
        "cudaj2kdec xyz=passthrough ! cudaj2kenc ! cudaj2kdec"}) {
    ElementHarness harness(source + " ! cudaj2kenc profile=dci ! cudaj2kdec xyz=passthrough");
    harness.set_input_caps(kCinemaCaps);
    harness.push(encode_cinema_frame(codes));
    expect_flat_frame(harness.pull_samples(), codes, 2);
  }
}
GST_END_TEST

GST_START_TEST(an_autoplugged_transcode_stays_in_xyz_from_its_first_frame) {
  const Pixel codes = {500, 3500, 300};
  const TemporaryFile file(copy_buffer_bytes(encode_cinema_frame(codes).get()));
  const PipelineResult result =
      play_pipeline("multifilesrc num-buffers=1 caps=image/x-jpc,framerate=24/1 location=" + file.get_path() +
                    " ! decodebin ! cudaj2kenc profile=dci ! cudaj2kdec xyz=passthrough");
  fail_unless(result.frames.size() == 1, "%s", result.error.c_str());
  expect_flat_frame(result.frames[0], codes, 2);
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_test(tests, one_property_is_sufficient_to_select_a_profile);
  tcase_add_test(tests, the_caps_have_the_profile_and_the_levels);
  tcase_add_test(tests, the_caps_level_matches_rsiz_for_every_buffer);
  tcase_add_test(tests, the_sink_caps_have_every_format_and_the_sizes_that_fit_the_profile);
  tcase_add_test(tests, profile_violations_are_rejected_with_a_message);
  tcase_add_test(tests, rgb_is_converted_by_its_colorimetry);
  tcase_add_test(tests, input_colorimetry_overrides_the_caps_in_the_conversion);
  tcase_add_test(tests, ycbcr_and_grey_are_converted_by_their_colorimetry);
  tcase_add_test(tests, a_source_that_ignores_the_xyz_field_is_converted);
  tcase_add_test(tests, rgb_frames_pass_elements_that_ignore_the_xyz_field);
  tcase_add_test(tests, a_cinema_stream_decodes_to_the_downstream_caps);
  tcase_add_test(tests, a_transcode_stays_in_xyz);
  tcase_add_test(tests, an_autoplugged_transcode_stays_in_xyz_from_its_first_frame);
}

}  // namespace j2k::test
