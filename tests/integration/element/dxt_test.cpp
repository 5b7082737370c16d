// Tests of cudadxtenc. The argument `cuda` selects the CUDA memory tests, which are skipped on a machine with no GPU.
#include "codec/api/dxt_encoder.h"
#include "codec/runtime/cpu/cpu_device.h"
#include "gst/common/caps/video_format.h"
#include "tests/support/gst/gpu.h"
#include "tests/support/reference/dds_reader.h"

namespace j2k::test {
namespace {

const std::vector<GstVideoFormat> kFormats = filter_video_formats(dxt_accepts_format);
constexpr const char* kElement = "cudadxtenc";

// Returns the DDS file that DxtEncoder produces from `samples` on the CPU backend.
Bytes encode_reference_dds(const Samples& samples, int width, int height, const DxtSettings& settings = {}) {
  Bytes pixels(size_t{4} * width * height, 255);
  for (size_t c = 0; c < samples.size(); ++c) {
    for (size_t i = 0; i < samples[c].size(); ++i) pixels[4 * i + c] = samples[c][i];
  }
  DxtEncoder encoder(make_cpu_device(), to_picture_format(GST_VIDEO_FORMAT_RGBA, width, height));
  const EncodedFrame file = encoder.submit({{{pixels.data(), ptrdiff_t{4} * width, pixels.size()}}}, settings).get();
  return {file.data.get(), file.data.get() + file.size};
}

void expect_dds(const BufferPtr& buffer, const GstVideoInfo& info, int frame_index = 0,
                const DxtSettings& settings = {}) {
  fail_unless(copy_buffer_bytes(buffer.get()) ==
              encode_reference_dds(make_noise(info, frame_index), info.width, info.height, settings));
}

GST_START_TEST(every_format_and_pitch_matches_the_codec_output) {
  const GstVideoInfo info = make_video_info(kFormats[__i__]);
  ElementHarness harness("cudadxtenc format=dxt5");
  harness.set_input_caps(info);
  expect_dds(harness.push_and_pull(make_frame(info)), info, 0, {DxtFormat::dxt5});
  BufferPtr padded = make_frame(make_padded_info(info), 1);
  add_video_meta(padded.get(), make_padded_info(info));
  expect_dds(harness.push_and_pull(std::move(padded)), info, 1, {DxtFormat::dxt5});
  expect_fields(harness.get_output_caps(), "image/x-dds, width=67, height=35, framerate=25/1");
}
GST_END_TEST

GST_START_TEST(properties_apply_from_the_next_frame) {
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_BGRA);
  ElementHarness harness(kElement);
  harness.set_input_caps(info);
  const std::pair<const char*, const char*> changes[] = {
      {"format", "dxt3"}, {"effort", "fast"}, {"color-weights", "0.25, 1, 0.5"}, {"alpha-weighted", "true"}};
  int frame_index = 0;
  harness.push(make_frame(info, frame_index));
  for (const auto& [name, value] : changes) {
    gst_util_set_object_arg(G_OBJECT(harness.get_element(kElement)), name, value);
    harness.push(make_frame(info, ++frame_index));
  }
  const std::vector<BufferPtr> files = harness.finish_stream();
  fail_unless_equals_int(files.size(), 5);
  guint64 total_bytes = 0;
  for (int i = 0; i < 5; ++i) {
    DxtSettings settings{i < 1 ? DxtFormat::dxt1 : DxtFormat::dxt3, i < 2 ? DxtEffort::best : DxtEffort::fast};
    if (i >= 3) settings.color_weights = {0.25, 1, 0.5};
    settings.alpha_weighted = i >= 4;
    expect_dds(files[i], info, i, settings);
    fail_unless_equals_uint64(GST_BUFFER_PTS(files[i].get()), i * kFrameDuration);
    total_bytes += gst_buffer_get_size(files[i].get());
  }
  fail_unless_equals_uint64(harness.get_counter(kElement, "frames"), 5);
  fail_unless_equals_uint64(harness.get_counter(kElement, "bytes"), total_bytes);
}
GST_END_TEST

GST_START_TEST(new_caps_apply_after_the_frames_in_flight) {
  const GstVideoInfo infos[] = {make_video_info(GST_VIDEO_FORMAT_RGB, 200, 120),
                                make_video_info(GST_VIDEO_FORMAT_GBRA, 1, 1)};
  ElementHarness harness(kElement);
  for (int i = 0; i < 6; ++i) {
    if (i % 3 == 0) harness.set_input_caps(infos[i / 3]);
    harness.push(make_frame(infos[i / 3], i));
  }
  for (int i = 0; i < 6; ++i) expect_dds(harness.pull(), infos[i / 3], i);
  expect_fields(harness.get_output_caps(), "image/x-dds, width=1, height=1");
}
GST_END_TEST

GST_START_TEST(a_crop_is_applied) {
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_RGBA);
  ElementHarness harness("videocrop left=3 top=2 right=10 bottom=4 ! cudadxtenc");
  ElementHarness crop_only("videocrop left=3 top=2 right=10 bottom=4");
  ElementHarness encoder_only(kElement);
  for (ElementHarness* chain : {&harness, &crop_only, &encoder_only}) chain->set_input_caps(info);
  crop_only.push(make_frame(info));
  const Bytes expected = encode_reference_dds(crop_only.pull_samples(), 54, 29);
  fail_unless(copy_buffer_bytes(harness.push_and_pull(make_frame(info)).get()) == expected);

  BufferPtr frame = make_frame(info);
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(frame.get());
  crop->x = 3, crop->y = 2, crop->width = 54, crop->height = 29;
  const BufferPtr file = encoder_only.push_and_pull(std::move(frame));
  fail_unless(copy_buffer_bytes(file.get()) == expected && !gst_buffer_get_video_crop_meta(file.get()));
  expect_fields(encoder_only.get_output_caps(), "image/x-dds, width=54, height=29");
}
GST_END_TEST

// The decoder discards the low bits of samples with more than 8 bits.
GST_START_TEST(the_decoder_needs_no_converter_for_rgb) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_GBRA}) {
    ElementHarness harness("cudaj2kenc ! cudaj2kdec ! cudadxtenc format=dxt5");
    harness.set_input_caps(make_video_info(format));
    expect_dds(harness.push_and_pull(make_frame(make_video_info(format))), make_video_info(format), 0,
               {DxtFormat::dxt5});
  }
  const GstVideoInfo info_12bit = make_video_info(GST_VIDEO_FORMAT_GBR_12LE);
  ElementHarness harness("cudaj2kenc ! cudaj2kdec ! cudadxtenc");
  harness.set_input_caps(info_12bit);
  fail_unless_equals_int(read_dds(copy_buffer_bytes(harness.push_and_pull(make_frame(info_12bit)).get())).rgba[0].width,
                         info_12bit.width);
}
GST_END_TEST

GST_START_TEST(invalid_weights_are_an_error_after_the_valid_frames) {
  const std::pair<const char*, const char*> cases[] = {{"1,1", "three numbers"},      {"1,1,1,1", "three numbers"},
                                                       {"1 1 1", "three numbers"},    {nullptr, "three numbers"},
                                                       {"1,-1,1", "may be negative"}, {"0,0,0", "must be positive"}};
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_RGB);
  for (const auto& [weights, expected_message] : cases) {
    ElementHarness harness(kElement);
    harness.set_input_caps(info);
    harness.push(make_frame(info));
    g_object_set(harness.get_element(kElement), "color-weights", weights, nullptr);
    for (const int frame_index : {1, 2})
      fail_unless(harness.try_push(make_frame(info, frame_index)) <= GST_FLOW_NOT_NEGOTIATED);
    harness.expect_error(expected_message);
    expect_dds(harness.pull(), info);
  }
}
GST_END_TEST

GST_START_TEST(cuda_frames_are_not_copied_to_the_host) {
  const GstVideoInfo info = make_video_info(kFormats[__i__], 322, 181);
  if (info.finfo->format == GST_VIDEO_FORMAT_xRGB || info.finfo->format == GST_VIDEO_FORMAT_xBGR) return;
  ElementHarness harness("cudadxtenc backend=cuda format=dxt5", get_gpu().get_gst_context());
  harness.set_input_caps(make_cuda_caps(info));
  expect_dds(harness.push_and_pull(get_gpu().make_cuda_frame(info, 0)), info, 0, {DxtFormat::dxt5});
  fail_unless_equals_uint64(harness.get_counter(kElement, "raw-bytes-copied"), 0);
}
GST_END_TEST

GST_START_TEST(decoded_frames_stay_on_the_gpu) {
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_RGB, 322, 181);
  ElementHarness harness("cudaj2kenc backend=cuda ! cudaj2kdec backend=cuda ! cudadxtenc backend=cuda",
                         get_gpu().get_gst_context());
  harness.set_input_caps(info);
  expect_dds(harness.push_and_pull(make_frame(info)), info);
  for (const char* factory : {"cudaj2kdec", kElement})
    fail_unless_equals_uint64(harness.get_counter(factory, "raw-bytes-copied"), 0);
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments arguments) {
  const auto format_count = static_cast<int>(kFormats.size());
  if (!arguments.empty()) {
    require_gpus(1);
    tcase_add_loop_test(tests, cuda_frames_are_not_copied_to_the_host, 0, format_count);
    tcase_add_test(tests, decoded_frames_stay_on_the_gpu);
    return;
  }
  tcase_add_loop_test(tests, every_format_and_pitch_matches_the_codec_output, 0, format_count);
  tcase_add_test(tests, properties_apply_from_the_next_frame);
  tcase_add_test(tests, new_caps_apply_after_the_frames_in_flight);
  tcase_add_test(tests, a_crop_is_applied);
  tcase_add_test(tests, the_decoder_needs_no_converter_for_rgb);
  tcase_add_test(tests, invalid_weights_are_an_error_after_the_valid_frames);
}

}  // namespace j2k::test
