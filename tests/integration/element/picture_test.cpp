// The pixels, codestreams and caps that the elements output.
#include <algorithm>
#include <cmath>

#include "gst/common/caps/video_format.h"
#include "tests/support/gst/element_harness.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

constexpr uint8_t kSiz = 0x51, kCod = 0x52, kTlm = 0x55, kSot = 0x90;

// Returns the body of a marker segment of the main header, or no bytes if `marker` is absent (T.800 A.1).
Bytes find_marker_segment(const Bytes& stream, uint8_t marker) {
  for (size_t offset = 2; stream.at(offset + 1) != kSot;) {
    const size_t end = offset + 2 + GST_READ_UINT16_BE(&stream.at(offset + 2));
    if (stream[offset + 1] == marker) return {stream.begin() + offset + 4, stream.begin() + end};
    offset = end;
  }
  return {};
}

double compute_rms_error(const Samples& a, const Samples& b) {
  double sum = 0;
  for (size_t i = 0; i < a[0].size(); ++i) sum += std::pow(a[0][i] - b[0].at(i), 2);
  return std::sqrt(sum / a[0].size());
}

void expect_round_trip(const GstVideoInfo& info, BufferPtr frame) {
  ElementHarness harness(kRoundTripPipeline);
  harness.set_input_caps(info);
  harness.push(std::move(frame));
  fail_unless(harness.pull_samples() == make_noise(info, 0), "%s differs", GST_VIDEO_INFO_NAME(&info));
}

BufferPtr make_padded_frame(const GstVideoInfo& layout) {
  BufferPtr frame = make_frame(layout);
  add_video_meta(frame.get(), layout);
  return frame;
}

// Copies `source` into separate memories that start at `offsets`.
BufferPtr split_into_memories(const BufferPtr& source, const GstVideoInfo& layout, std::vector<gsize> offsets) {
  const Bytes bytes = copy_buffer_bytes(source.get());
  offsets.push_back(bytes.size());
  GstBuffer* result = gst_buffer_new();
  for (size_t i = 0; i + 1 < offsets.size(); ++i) {
    result = gst_buffer_append(result, gst_buffer_new_memdup(&bytes[offsets[i]], offsets[i + 1] - offsets[i]));
  }
  add_video_meta(result, layout);
  set_timestamps(result, 0);
  return BufferPtr(result);
}

// Returns a pool whose buffers have the layout of make_padded_info.
GstBufferPool* make_padded_pool() {
  const auto init_class = [](gpointer klass, gpointer) {
    GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = [](GstBufferPool*, GstBuffer** buffer, GstBufferPoolAcquireParams*) {
      const GstVideoInfo layout = make_padded_info(make_video_info());
      *buffer = make_buffer(Bytes(layout.size, kPoison)).release();
      add_video_meta(*buffer, layout);
      return GST_FLOW_OK;
    };
  };
  static const GType type =
      g_type_register_static_simple(GST_TYPE_BUFFER_POOL, "PaddedPool", sizeof(GstBufferPoolClass), init_class,
                                    sizeof(GstBufferPool), nullptr, GTypeFlags{});
  return GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(type, nullptr)));
}

GST_START_TEST(every_format_round_trips_losslessly) {
  for (const auto& [width, height] : {std::pair(1, 1), std::pair(7, 9), std::pair(130, 67)}) {
    const GstVideoInfo info = make_video_info(kVideoFormats[__i__], width, height);
    expect_round_trip(info, make_frame(info));
  }
}
GST_END_TEST

GST_START_TEST(openjpeg_decodes_the_components_of_every_format_in_order) {
  const GstVideoInfo info = make_video_info(kVideoFormats[__i__]);
  const TemporaryFile file(copy_buffer_bytes(encode_test_frame(info).get()));
  fail_unless(decode_file_with_openjpeg(file.get_path()).samples == make_noise(info, 0));
}
GST_END_TEST

GST_START_TEST(unaligned_strides_and_offsets_give_the_same_codestream) {
  const GstVideoInfo info = make_video_info(kVideoFormats[__i__]);
  ElementHarness harness("cudaj2kenc");
  harness.set_input_caps(info);
  fail_unless(copy_buffer_bytes(harness.push_and_pull(make_padded_frame(make_padded_info(info))).get()) ==
              copy_buffer_bytes(encode_test_frame(info).get()));
}
GST_END_TEST

// The bottom field ends in a chroma row that a progressive frame of the same height does not have.
GST_START_TEST(interlaced_video_keeps_its_last_chroma_row) {
  const auto play_as_444 = [](const std::string& description) {
    const PipelineResult result = play_pipeline(description + " ! videoconvert ! video/x-raw,format=A444_16LE");
    fail_unless(result.frames.size() == 1, "%s: %s", description.c_str(), result.error.c_str());
    return result.frames[0];
  };
  const std::pair<std::string, int> cases[] = {
      {"I420", 486}, {"NV12", 6}, {"A420_10LE", 10}, {"A420_12LE", 2}, {"YUV9", 12}};
  for (const auto& [format, height] : cases) {
    const std::string caps =
        " ! video/x-raw,width=32,interlace-mode=interleaved,field-order=top-field-first,format=" + format +
        ",height=" + std::to_string(height);
    // videotestsrc does not write that row, but videoconvert does.
    const std::string source =
        "videotestsrc num-buffers=1 pattern=colors ! video/x-raw,format=Y444 ! videoconvert" + caps;
    for (const char* codec : {" ! cudaj2kenc ! cudaj2kdec", " ! cudaj2kenc field-coding=separate ! cudaj2kdec"}) {
      fail_unless(play_as_444(std::string(source).append(codec).append(caps)) == play_as_444(source), "%s%s differs",
                  source.c_str(), codec);
    }
  }
}
GST_END_TEST

GST_START_TEST(the_size_limit_includes_the_last_chroma_row) {
  GstVideoInfo info = make_video_info();
  gst_video_info_set_interlaced_format(&info, GST_VIDEO_FORMAT_I420, GST_VIDEO_INTERLACE_MODE_INTERLEAVED, 256, 34);
  fail_unless(gst_buffer_get_size(encode_test_frame(info, 0, "wavelet=5-3 max-frame-bytes=5000").get()) <= 5000);
}
GST_END_TEST

GST_START_TEST(a_frame_may_span_several_memories) {
  const GstVideoInfo layout = make_padded_info(make_video_info());
  const BufferPtr source = make_frame(layout);
  expect_round_trip(make_video_info(),
                    split_into_memories(source, layout, {0, layout.offset[1] - 1, layout.offset[2]}));
  expect_round_trip(make_video_info(), split_into_memories(source, layout, {0, 100, layout.offset[1] + 50}));
}
GST_END_TEST

GST_START_TEST(the_decoder_follows_the_layout_of_a_downstream_pool) {
  ElementHarness harness("cudaj2kdec");
  harness.propose_pool(ObjectPtr<GstBufferPool>(make_padded_pool()).get(), 0, 0);
  harness.set_input_caps("image/x-jpc");
  // The comparison includes the padding, which must be unmodified.
  fail_unless(copy_buffer_bytes(harness.push_and_pull(encode_test_frame(make_video_info())).get()) ==
              copy_buffer_bytes(make_frame(make_padded_info(make_video_info())).get()));
}
GST_END_TEST

GST_START_TEST(the_decoder_selects_the_lowest_bit_depth_that_downstream_accepts) {
  const struct {
    GstVideoFormat input;
    const char* accepted_formats;
    GstVideoFormat output;
  } cases[] = {
      {GST_VIDEO_FORMAT_NV12, "{P010_10LE, NV12, I420}", GST_VIDEO_FORMAT_I420},
      {GST_VIDEO_FORMAT_I420, "{P010_10LE, NV12}", GST_VIDEO_FORMAT_NV12},
      {GST_VIDEO_FORMAT_I420, "{P010_10LE, Y444}", GST_VIDEO_FORMAT_P010_10LE},
      {GST_VIDEO_FORMAT_Y42B, "I422_10LE", GST_VIDEO_FORMAT_I422_10LE},
      {GST_VIDEO_FORMAT_RGB, "{GBR_12LE, BGRx}", GST_VIDEO_FORMAT_BGRx},
      {GST_VIDEO_FORMAT_BGRx, "GBR_12LE", GST_VIDEO_FORMAT_GBR_12LE},
      {GST_VIDEO_FORMAT_GRAY8, "GRAY16_LE", GST_VIDEO_FORMAT_GRAY16_LE},
  };
  for (const auto& [input, accepted_formats, output] : cases) {
    ElementHarness harness(kRoundTripPipeline);
    harness.set_downstream_caps((std::string("video/x-raw, format=") + accepted_formats).c_str());
    harness.set_input_caps(make_video_info(input));
    harness.push(make_frame(make_video_info(input)));

    Samples expected = make_noise(make_video_info(input), 0);
    const int shift = make_video_info(output).finfo->depth[0] - make_video_info(input).finfo->depth[0];
    const bool repeats_bits = make_video_info(input).colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
    for (auto& component : expected) {
      for (int& sample : component) sample = sample << shift | (repeats_bits ? sample >> (8 - shift) : 0);
    }
    fail_unless(harness.pull_samples() == expected, "%s differs", accepted_formats);
    fail_unless_equals_int(harness.get_output_info().finfo->format, output);
  }
}
GST_END_TEST

GST_START_TEST(a_sink_with_any_caps_receives_system_memory) {
  ElementHarness harness(kRoundTripPipeline);
  harness.set_input_caps(make_video_info());
  const BufferPtr output = harness.push_and_pull(make_frame(make_video_info()));
  fail_unless(gst_memory_is_type(gst_buffer_peek_memory(output.get(), 0), GST_ALLOCATOR_SYSMEM));
  fail_unless_equals_uint64(gst_buffer_get_size(output.get()), make_video_info().size);
}
GST_END_TEST

// OpenJPEG writes no metadata segment.
GST_START_TEST(the_colour_model_precedence_is_codestream_then_property_then_caps) {
  const PlainImage image = make_noise_image({{8}, {8}, {8}});
  const Bytes plain = encode_with_openjpeg(image);
  const Bytes with_mct = encode_with_openjpeg(image, [](opj_cparameters_t& parameters) { parameters.tcp_mct = 1; });
  const Bytes subsampled = encode_with_openjpeg(make_noise_image({{8}, {8, 2}, {8, 2}}));
  const struct {
    Bytes input;
    const char *property, *caps, *expected;
  } cases[] = {
      {plain, "auto", "image/x-jpc", "video/x-raw, format=RGB"},
      {plain, "auto", "image/x-jpc, colorspace=sYUV", "video/x-raw, format=Y444"},
      {plain, "auto", "image/x-jpc, sampling=YCbCr-4:4:4", "video/x-raw, format=Y444"},
      {plain, "yuv", "image/x-jpc, colorspace=sRGB", "video/x-raw, format=Y444"},
      {with_mct, "yuv", "image/x-jpc, colorimetry=bt709", "video/x-raw, format=RGB, colorimetry=sRGB"},
      {subsampled, "rgb", "image/x-jpc, colorimetry=sRGB", "video/x-raw, format=Y42B, colorimetry=bt601"},
  };
  for (const auto& [input, property, caps, expected] : cases) {
    ElementHarness harness(std::string("cudaj2kdec colorspace=") + property);
    harness.set_input_caps(caps);
    harness.push_and_pull(make_buffer(input));
    expect_fields(harness.get_output_caps(), expected);
  }
}
GST_END_TEST

GST_START_TEST(the_encoder_sets_the_caps_fields_that_muxers_need) {
  const std::pair<GstVideoFormat, const char*> cases[] = {
      {GST_VIDEO_FORMAT_NV12, "image/x-jpc, colorspace=sYUV, sampling=YCbCr-4:2:0, num-components=3"},
      {GST_VIDEO_FORMAT_I422_10LE, "image/x-jpc, colorspace=sYUV, sampling=YCbCr-4:2:2, num-components=3"},
      {GST_VIDEO_FORMAT_Y444, "image/x-jpc, colorspace=sYUV, sampling=YCbCr-4:4:4, colorimetry=bt601"},
      {GST_VIDEO_FORMAT_BGRx, "image/x-jpc, colorspace=sRGB, sampling=RGB, num-components=3, colorimetry=sRGB"},
      {GST_VIDEO_FORMAT_RGBA, "image/x-jpc, colorspace=sRGB, sampling=RGBA, num-components=4"},
      {GST_VIDEO_FORMAT_Y41B, "image/x-jpc, colorspace=sYUV, sampling=YCbCr-4:1:1"},
      {GST_VIDEO_FORMAT_A444, "image/x-jpc, colorspace=sYUV, sampling=YCbCrA-4:4:4:4, num-components=4"},
      {GST_VIDEO_FORMAT_GRAY8, "image/x-jpc, colorspace=GRAY, sampling=GRAYSCALE, num-components=1"},
  };
  for (const auto& [format, expected] : cases) {
    ElementHarness harness("cudaj2kenc");
    harness.set_input_caps(make_video_info(format));
    const CapsPtr caps = harness.get_output_caps();
    expect_fields(caps, expected);
    expect_fields(caps, "image/x-jpc, alignment=frame, parsed=true, profile=0, width=67, height=35, framerate=25/1");
    fail_unless(gst_structure_has_field(gst_caps_get_structure(caps.get(), 0), "colorimetry"));
  }
}
GST_END_TEST

GST_START_TEST(colorimetry_aspect_and_hdr_metadata_pass_through) {
  const char* caps =
      "video/x-raw, format=P010_10LE, width=67, height=35, framerate=25/1, pixel-aspect-ratio=4/3, "
      "colorimetry=bt2100-pq, content-light-level=(string)1000:400";
  ElementHarness harness(kRoundTripPipeline);
  harness.set_downstream_caps("video/x-raw, format=P010_10LE");
  harness.set_input_caps(caps);
  harness.push_and_pull(make_frame(make_video_info(GST_VIDEO_FORMAT_P010_10LE)));
  expect_fields(harness.get_output_caps(), caps);
}
GST_END_TEST

GST_START_TEST(the_jp2c_header_is_a_separate_memory_before_the_codestream) {
  ElementHarness encoder("cudaj2kenc");
  encoder.set_downstream_caps("image/x-j2c; image/x-jpc");
  encoder.set_input_caps(make_video_info());
  BufferPtr boxed = encoder.push_and_pull(make_frame(make_video_info()));
  fail_unless_equals_int(gst_buffer_n_memory(boxed.get()), 2);
  const Bytes bytes = copy_buffer_bytes(boxed.get());
  fail_unless_equals_uint64(GST_READ_UINT32_BE(bytes.data()), bytes.size());
  fail_unless(std::string(&bytes[4], &bytes[8]) == "jp2c");
  fail_unless(Bytes(bytes.begin() + 8, bytes.end()) == copy_buffer_bytes(encode_test_frame(make_video_info()).get()));

  ElementHarness decoder("cudaj2kdec");
  decoder.set_input_caps(encoder.get_output_caps());
  decoder.push(std::move(boxed));
  decoder.push(make_buffer(bytes));
  for (int i = 0; i < 2; ++i) fail_unless(decoder.pull_samples() == make_noise(make_video_info(), 0));
}
GST_END_TEST

GST_START_TEST(coding_properties_are_written_to_the_header) {
  const GstVideoInfo rgb = make_video_info(GST_VIDEO_FORMAT_RGB);
  const Bytes default_stream = copy_buffer_bytes(encode_test_frame(rgb).get());
  // Table A.12: style, order, layers (two bytes), MCT, levels, block size (two), block style, wavelet, precincts.
  fail_unless(find_marker_segment(default_stream, kCod) == Bytes({0, 2, 0, 1, 1, 5, 4, 4, 0x40, 1}));
  fail_unless(find_marker_segment(default_stream, kTlm).empty());

  const Bytes custom_stream =
      copy_buffer_bytes(encode_test_frame(rgb, 0,
                                          "wavelet=9-7 qstep=0.01 decomposition-levels=2 block-width=32 block-height=8 "
                                          "progression-order=cprl precincts=128x64,32x32 tile-width=48 tile-height=32 "
                                          "mct=off tlm=true plt=true")
                            .get());
  fail_unless(find_marker_segment(custom_stream, kCod) == Bytes({1, 4, 0, 1, 0, 2, 3, 1, 0x40, 0, 0x55, 0x55, 0x67}));
  const Bytes siz = find_marker_segment(custom_stream, kSiz);
  fail_unless_equals_int(GST_READ_UINT32_BE(&siz.at(18)), 48);
  fail_unless_equals_int(GST_READ_UINT32_BE(&siz.at(22)), 32);
  fail_if(find_marker_segment(custom_stream, kTlm).empty());
  const auto read_marker_after_sot = [](const Bytes& stream) {
    return GST_READ_UINT16_BE(&stream.at(find_sot(stream) + 12));
  };
  fail_unless_equals_int_hex(read_marker_after_sot(default_stream), 0xFF93);  // SOD.
  fail_unless_equals_int_hex(read_marker_after_sot(custom_stream), 0xFF58);   // PLT.
}
GST_END_TEST

GST_START_TEST(layers_select_part1_and_lrcp) {
  const GstVideoInfo rgb = make_video_info(GST_VIDEO_FORMAT_RGB);
  const auto encode_with = [&](const char* properties) {
    return copy_buffer_bytes(encode_test_frame(rgb, 0, properties).get());
  };
  fail_unless(find_marker_segment(encode_with("layers=8"), kCod) == Bytes({0, 0, 0, 8, 1, 5, 4, 4, 0, 1}));
  fail_unless(find_marker_segment(encode_with("layers=500,900,0"), kCod) == Bytes({0, 0, 0, 3, 1, 5, 4, 4, 0, 1}));
  const Bytes limited_stream = encode_with("layers=500,2000");
  fail_unless(find_marker_segment(limited_stream, kCod) == Bytes({0, 0, 0, 2, 1, 5, 4, 4, 0, 0}));
  fail_unless(limited_stream.size() >= 1900 && limited_stream.size() <= 2000);
}
GST_END_TEST

GST_START_TEST(higher_quality_has_less_error) {
  double previous_error = INFINITY;
  for (const char* quality : {"20", "60", "90"}) {
    ElementHarness harness(std::string("cudaj2kenc quality=") + quality + " ! cudaj2kdec");
    harness.set_input_caps(make_video_info());
    harness.push(make_frame(make_video_info()));
    const double error = compute_rms_error(harness.pull_samples(), make_noise(make_video_info(), 0));
    fail_unless(error > 0 && error < previous_error, "quality %s: RMS error %f, expected above 0 and below %f", quality,
                error, previous_error);
    previous_error = error;
  }
  fail_unless(previous_error < 10);
}
GST_END_TEST

GST_START_TEST(a_new_quality_applies_from_the_next_frame) {
  const struct {
    guint quality;
    double qstep;
    const char* properties;
  } rate_settings[] = {{0, 0, ""}, {80, 0, "quality=80"}, {30, 0, "quality=30"}, {0, 0.25, "qstep=0.25"}, {0, 0, ""}};
  ElementHarness harness("cudaj2kenc frames-in-flight=8");
  harness.set_input_caps(make_video_info());
  for (const auto& setting : rate_settings) {
    g_object_set(harness.get_element("cudaj2kenc"), "qstep", setting.qstep, "quality", setting.quality, nullptr);
    harness.push(make_frame(make_video_info()));
  }
  for (const auto& setting : rate_settings) {
    fail_unless(copy_buffer_bytes(harness.pull().get()) ==
                    copy_buffer_bytes(encode_test_frame(make_video_info(), 0, setting.properties).get()),
                "%s", setting.properties);
  }
}
GST_END_TEST

GST_START_TEST(stats_count_frames_bytes_and_kernel_times) {
  ElementHarness harness(kRoundTripPipeline);
  harness.set_input_caps(make_video_info());
  const auto count_timings = [&](const char* factory) {
    const StructurePtr stats = harness.get_stats(factory);
    return gst_structure_n_fields(gst_value_get_structure(gst_structure_get_value(stats.get(), "timings")));
  };
  harness.push_and_pull(make_frame(make_video_info()));
  for (const char* factory : {"cudaj2kenc", "cudaj2kdec"}) {
    fail_unless_equals_int(count_timings(factory), 0);
    g_object_set(harness.get_element(factory), "collect-timings", TRUE, nullptr);
  }
  harness.push_and_pull(make_frame(make_video_info()));
  for (const char* factory : {"cudaj2kenc", "cudaj2kdec"}) {
    fail_unless_equals_uint64(harness.get_counter(factory, "frames"), 2);
    fail_unless_equals_uint64(harness.get_counter(factory, "bytes"),
                              2 * gst_buffer_get_size(encode_test_frame(make_video_info()).get()));
    fail_unless_equals_uint64(harness.get_counter(factory, "damaged-frames"), 0);
    fail_unless(count_timings(factory) > 0);
    const bool on_cuda = g_str_equal(gst_structure_get_string(harness.get_stats(factory).get(), "backend"), "cuda");
    fail_unless_equals_int(harness.get_counter(factory, "raw-bytes-copied") > 0, on_cuda);
  }
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_loop_test(tests, every_format_round_trips_losslessly, 0, kVideoFormats.size());
  tcase_add_loop_test(tests, openjpeg_decodes_the_components_of_every_format_in_order, 0, kVideoFormats.size());
  tcase_add_loop_test(tests, unaligned_strides_and_offsets_give_the_same_codestream, 0, kVideoFormats.size());
  tcase_add_test(tests, interlaced_video_keeps_its_last_chroma_row);
  tcase_add_test(tests, the_size_limit_includes_the_last_chroma_row);
  tcase_add_test(tests, a_frame_may_span_several_memories);
  tcase_add_test(tests, the_decoder_follows_the_layout_of_a_downstream_pool);
  tcase_add_test(tests, the_decoder_selects_the_lowest_bit_depth_that_downstream_accepts);
  tcase_add_test(tests, a_sink_with_any_caps_receives_system_memory);
  tcase_add_test(tests, the_colour_model_precedence_is_codestream_then_property_then_caps);
  tcase_add_test(tests, the_encoder_sets_the_caps_fields_that_muxers_need);
  tcase_add_test(tests, colorimetry_aspect_and_hdr_metadata_pass_through);
  tcase_add_test(tests, the_jp2c_header_is_a_separate_memory_before_the_codestream);
  tcase_add_test(tests, coding_properties_are_written_to_the_header);
  tcase_add_test(tests, layers_select_part1_and_lrcp);
  tcase_add_test(tests, higher_quality_has_less_error);
  tcase_add_test(tests, a_new_quality_applies_from_the_next_frame);
  tcase_add_test(tests, stats_count_frames_bytes_and_kernel_times);
}

}  // namespace j2k::test
