// The decoder's colour model, colorimetry, field order and alpha, from each source of labels.
#include <algorithm>

#include "tests/support/gst/element_harness.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

const std::vector<ComponentSpec> k444Specs(3), k420Specs = {{}, {8, 2, 2}, {8, 2, 2}}, kCinemaSpecs(3, {12});

// `labels` is the text of the COM segment after its prefix.
Bytes encode_with_labels(const PlainImage& image, const std::string& labels, bool has_mct = false) {
  std::string comment = labels.empty() ? "other" : "cudaj2k:1 " + labels;
  return encode_with_openjpeg(image, [&](opj_cparameters_t& parameters) {
    parameters.cp_comment = comment.data();
    parameters.tcp_mct = has_mct ? 1 : 0;
  });
}

Bytes make_labelled_stream(const std::vector<ComponentSpec>& specs, const std::string& labels = "") {
  return encode_with_labels(make_noise_image(specs), labels);
}

Bytes wrap_in_file(const Bytes& codestream, const Bytes& colr) {
  return join({make_file_header("jp2 ", colr), make_jp2_box("jp2c", codestream)});
}

Bytes set_rsiz(Bytes codestream, uint16_t rsiz) {
  GST_WRITE_UINT16_BE(&codestream[6], rsiz);
  return codestream;
}

void expect_output_fields(const std::string& properties, const char* input_caps, const Bytes& stream,
                          const std::string& expected) {
  ElementHarness harness("cudaj2kdec strict=true " + properties);
  harness.set_input_caps(input_caps);
  harness.push_and_pull(make_buffer(stream));
  expect_fields(harness.get_output_caps(), ("video/x-raw, " + expected).c_str());
}

GST_START_TEST(the_com_segment_outranks_the_container) {
  const Bytes stream =
      make_labelled_stream(k444Specs,
                           "model=ycbcr primaries=9 transfer=16 matrix=9 range=limited chroma=top-left "
                           "scan=bff unit=frame mastering=1:2:3:4:5:6:7:8:9000:10 light=1000:400");
  for (const char* caps : {"image/x-jpc", "image/x-jpc, colorspace=sRGB, colorimetry=sRGB, interlace-mode=progressive",
                           "image/x-jpc, colorspace=sYUV, colorimetry=bt709, width=67, height=70"}) {
    expect_output_fields(
        "", caps, stream,
        "format=Y444, height=35, colorimetry=bt2100-pq, chroma-site=cosited, "
        "interlace-mode=interleaved, field-order=bottom-field-first, content-light-level=(string)1000:400, "
        "mastering-display-info=(string)1:2:3:4:5:6:7:8:9000:10");
  }
}
GST_END_TEST

GST_START_TEST(the_properties_outrank_the_com_segment) {
  const Bytes stream = make_labelled_stream(k444Specs, "model=rgb primaries=1 transfer=13 range=full scan=bff");
  expect_output_fields("colorspace=yuv input-colorimetry=bt2100-hlg field-order=top-field-first", "image/x-jpc", stream,
                       "format=Y444, colorimetry=bt2100-hlg, interlace-mode=interleaved, field-order=top-field-first");
  expect_output_fields("input-colorimetry=dci-p3", "image/x-jpc", stream, "format=RGB, colorimetry=1:1:0:10");

  ElementHarness harness("cudaj2kdec input-colorimetry=unknown-name");
  harness.set_input_caps("image/x-jpc");
  fail_unless_equals_int(harness.try_push(make_buffer(stream)), GST_FLOW_ERROR);
  harness.expect_error("input-colorimetry");
}
GST_END_TEST

GST_START_TEST(the_boxes_give_the_colorimetry_only_of_a_still_file) {
  const Bytes file = wrap_in_file(encode_with_labels(make_noise_image(k420Specs, 0, 16, 720), ""), kSyccColrBody);
  const std::pair<const char*, const char*> cases[] = {
      {"image/jp2, width=16, height=720", "1:4:7:1"},
      {"image/x-jpc, framerate=25/1", "1:4:7:1"},
      {"image/x-j2c, width=16, height=720, colorimetry=2:3:0:0", "bt709"},  // From qtdemux.
      {"image/x-jpc, colorspace=sYUV, width=16, height=720", "bt709"},      // From mxfdemux.
      {"video/x-unknown, codec-id=V_MS/VFW/FOURCC, fourcc=mjp2", "bt709"},
  };
  for (const auto& [caps, colorimetry] : cases)
    expect_output_fields("", caps, file, std::string("format=I420, colorimetry=") + colorimetry);
}
GST_END_TEST

GST_START_TEST(a_wrong_model_in_the_caps_does_not_discard_their_colorimetry) {
  expect_output_fields("", "image/x-jpc, colorspace=sRGB, colorimetry=bt2020", make_labelled_stream(k420Specs),
                       "format=I420, colorimetry=bt2020");
  expect_output_fields("", "image/x-jpc, colorimetry=bt709", make_labelled_stream(k444Specs),
                       "format=RGB, colorimetry=sRGB");
}
GST_END_TEST

GST_START_TEST(an_unlabelled_imf_stream_is_bt709) {
  constexpr uint16_t kImfRsiz = 0x0702;
  expect_output_fields("", "image/x-jpc, colorspace=sRGB", set_rsiz(make_labelled_stream(k444Specs), kImfRsiz),
                       "format=RGB, colorimetry=1:1:5:1");
  expect_output_fields("", "image/x-jpc", set_rsiz(make_labelled_stream(k420Specs), kImfRsiz),
                       "format=I420, colorimetry=bt709");
}
GST_END_TEST

GST_START_TEST(labelled_fields_are_paired_in_their_order) {
  const std::vector<ComponentSpec> gray(1);
  const PlainImage fields[] = {make_noise_image(gray, 0, 8, 4), make_noise_image(gray, 1, 8, 4)};
  const std::string labels = "scan=bff unit=field";
  const Bytes frame = join({encode_with_labels(fields[0], labels), encode_with_labels(fields[1], labels)});
  const bool is_overridden = __i__ == 1;
  Samples expected(1);
  for (int y = 0; y < 8; ++y) {
    const auto row = fields[(y % 2 == 0) != is_overridden ? 1 : 0].samples[0].begin() + y / 2 * 8;
    expected[0].insert(expected[0].end(), row, row + 8);
  }
  for (const char* caps : {"image/x-jpc", "image/x-jpc, framerate=25/1, width=8, height=8"}) {
    ElementHarness harness(is_overridden ? "cudaj2kdec field-order=top-field-first" : "cudaj2kdec");
    harness.set_input_caps(caps);
    const BufferPtr output = harness.push_and_pull(make_buffer(frame));
    fail_unless(read_samples(output.get(), harness.get_output_info()) == expected);
    fail_unless_equals_int(GST_BUFFER_FLAG_IS_SET(output.get(), GST_VIDEO_BUFFER_FLAG_TFF), is_overridden);
    expect_fields(harness.get_output_caps(), is_overridden ? "video/x-raw, field-order=top-field-first"
                                                           : "video/x-raw, field-order=bottom-field-first");
  }
}
GST_END_TEST

GST_START_TEST(labelled_xyz_is_treated_as_that_of_a_cinema_stream) {
  const PlainImage image = make_noise_image(kCinemaSpecs);
  const auto decode_samples = [](const Bytes& stream, const char* properties, const char* downstream_caps) {
    ElementHarness harness(std::string("cudaj2kdec ") + properties);
    harness.set_downstream_caps(downstream_caps);
    harness.set_input_caps("image/x-jpc");
    harness.push(make_buffer(stream));
    return harness.pull_samples();
  };
  const Bytes unlabelled = encode_with_labels(image, "", true), labelled = encode_with_labels(image, "model=xyz", true);
  const Bytes cinema = set_rsiz(unlabelled, 3);
  const Samples rgb = decode_samples(cinema, "", "video/x-raw");
  fail_if(rgb == image.samples);
  fail_unless(decode_samples(labelled, "", "video/x-raw") == rgb);
  fail_unless(decode_samples(unlabelled, "input-colorimetry=xyz", "video/x-raw") == rgb);
  fail_unless(decode_samples(cinema, "colorspace=rgb", "video/x-raw") == rgb);
  fail_unless(decode_samples(cinema, "input-colorimetry=sRGB", "video/x-raw") == image.samples);
  fail_unless(decode_samples(labelled, "", "video/x-raw, xyz=true") == image.samples);
}
GST_END_TEST

GST_START_TEST(a_tee_receives_xyz_only_if_every_branch_accepts_it) {
  const TemporaryFile file(set_rsiz(encode_with_labels(make_noise_image(kCinemaSpecs, 0, 64, 64), "", true), 3));
  const std::string source = "filesrc location=" + file.get_path() +
                             " ! image/x-jpc,framerate=24/1 ! cudaj2kdec ! queue ! tee name=split ! queue ! "
                             "cudaj2kenc profile=dci ! fakesink split. ! queue";
  const PipelineResult preview = play_pipeline(source);
  fail_unless(preview.frames.size() == 1, "%s", preview.error.c_str());
  expect_fields(preview.caps, "video/x-raw, colorimetry=1:1:5:1");
  const PipelineResult transcode = play_pipeline(source + " ! video/x-raw,xyz=true");
  fail_unless(transcode.frames.size() == 1, "%s", transcode.error.c_str());
  expect_fields(transcode.caps, "video/x-raw, colorimetry=1:1:0:9");
}
GST_END_TEST

GST_START_TEST(colour_spaces_without_a_raw_format_are_rejected_by_name) {
  const std::pair<const char*, const char*> cases[] = {{"cmyk", "CMYK"}, {"ycck", "YCCK"}, {"cielab", "CIELab"}};
  for (const auto& [model, name] : cases) {
    ElementHarness harness("cudaj2kdec");
    harness.set_input_caps("image/x-jpc");
    harness.push(make_buffer(make_labelled_stream(std::vector<ComponentSpec>(4), std::string("model=") + model)));
    fail_unless(harness.finish_stream().empty());
    harness.expect_error(name);
  }
}
GST_END_TEST

GST_START_TEST(an_icc_profile_is_a_tag_while_it_applies) {
  Bytes profile(132);  // A header, and a table of no tags.
  GST_WRITE_UINT32_BE(profile.data(), profile.size());
  std::ranges::copy(std::string_view("mntrRGB XYZ "), &profile[12]);
  std::ranges::copy(std::string_view("acsp"), &profile[36]);
  ElementHarness harness("cudaj2kdec strict=true");
  harness.set_input_caps("image/jp2");
  const Bytes file = wrap_in_file(make_labelled_stream(k444Specs), join({{2, 0, 0}, profile}));
  harness.push_and_pull(make_buffer(file));
  expect_fields(harness.get_output_caps(), "video/x-raw, format=RGB, colorimetry=1:1:0:0");
  const MiniObjectPtr<GstEvent> event(gst_pad_get_sticky_event(harness.get_gst_harness()->sinkpad, GST_EVENT_TAG, 0));
  fail_unless(event != nullptr);
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event.get(), &tags);
  g_autoptr(GstSample) sample = nullptr;
  fail_unless(gst_tag_list_get_sample(tags, GST_TAG_ATTACHMENT, &sample));
  fail_unless(gst_structure_has_name(gst_sample_get_info(sample), "application/vnd.iccprofile"));
  fail_unless(copy_buffer_bytes(gst_sample_get_buffer(sample)) == profile);

  harness.set_downstream_caps("video/x-raw, colorimetry=bt709");
  harness.push_and_pull(make_buffer(file));
  const MiniObjectPtr<GstEvent> next(gst_pad_get_sticky_event(harness.get_gst_harness()->sinkpad, GST_EVENT_TAG, 0));
  gst_event_parse_tag(next.get(), &tags);
  fail_unless_equals_int(gst_tag_list_get_tag_size(tags, GST_TAG_ATTACHMENT), 0);
}
GST_END_TEST

// `channel_types` are the Typ values (T.800 table I.16) of the channels after R, G and B.
Bytes make_file_with_channels(const std::vector<uint16_t>& channel_types) {
  const auto channel_count = static_cast<uint8_t>(3 + channel_types.size());
  Bytes cdef = {0, channel_count, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 2, 0, 2, 0, 0, 0, 3};
  for (uint8_t index = 3; const uint16_t type : channel_types) {
    const auto high = static_cast<uint8_t>(type >> 8), low = static_cast<uint8_t>(type);
    cdef = join({cdef, {0, index++, high, low, high, high}});
  }
  const Bytes boxes = make_file_header();
  constexpr std::string_view kHeaderType = "jp2h";
  const auto header_type = std::ranges::search(boxes, kHeaderType).begin();
  return join({{boxes.begin(), header_type - 4},
               make_jp2_box("jp2h", join({{header_type + 4, boxes.end()}, make_jp2_box("cdef", cdef)})),
               make_jp2_box("jp2c", make_labelled_stream(std::vector<ComponentSpec>(channel_count)))});
}

GST_START_TEST(only_an_opacity_channel_becomes_alpha) {
  constexpr uint16_t kOpacity = 1, kPremultipliedOpacity = 2, kUnspecified = 0xFFFF;
  expect_output_fields("", "image/jp2", make_file_with_channels({kUnspecified}), "format=RGB");
  expect_output_fields("", "image/jp2", make_file_with_channels({kUnspecified, kOpacity}), "format=RGBA");
  expect_output_fields("", "image/jp2", make_file_with_channels({kPremultipliedOpacity}),
                       "format=RGBA, alpha-mode=premultiplied");
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_test(tests, the_com_segment_outranks_the_container);
  tcase_add_test(tests, the_properties_outrank_the_com_segment);
  tcase_add_test(tests, the_boxes_give_the_colorimetry_only_of_a_still_file);
  tcase_add_test(tests, a_wrong_model_in_the_caps_does_not_discard_their_colorimetry);
  tcase_add_test(tests, an_unlabelled_imf_stream_is_bt709);
  tcase_add_loop_test(tests, labelled_fields_are_paired_in_their_order, 0, 2);
  tcase_add_test(tests, labelled_xyz_is_treated_as_that_of_a_cinema_stream);
  tcase_add_test(tests, a_tee_receives_xyz_only_if_every_branch_accepts_it);
  tcase_add_test(tests, colour_spaces_without_a_raw_format_are_rejected_by_name);
  tcase_add_test(tests, an_icc_profile_is_a_tag_while_it_applies);
  tcase_add_test(tests, only_an_opacity_channel_becomes_alpha);
}

}  // namespace j2k::test
