// j2kmxfmux, read back with j2kmxfdemux.
#include <algorithm>
#include <format>

#include "gst/common/memory/buffer_map.h"
#include "tests/integration/mxf_element/test_pipeline.h"

namespace j2k::test {
namespace {

std::string format_timecode(const BufferPtr& buffer) {
  const GstVideoTimeCodeMeta* meta = gst_buffer_get_video_time_code_meta(buffer.get());
  return meta ? StringPtr(gst_video_time_code_to_string(&meta->tc)).get() : "";
}

// Drops the buffers that start from `start` to before `stop` at the element named `name`.
void drop_buffers(const TestPipeline& pipeline, const char* name, GstClockTime start, GstClockTime stop) {
  using Range = std::pair<GstClockTime, GstClockTime>;
  const ObjectPtr<GstElement> element(gst_bin_get_by_name(GST_BIN(pipeline.get_element()), name));
  const auto drop_buffer = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
    const GstClockTime time = GST_PAD_PROBE_INFO_BUFFER(info)->pts;
    return time >= static_cast<Range*>(data)->first && time < static_cast<Range*>(data)->second ? GST_PAD_PROBE_DROP
                                                                                                : GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(GST_PAD(element->srcpads->data), GST_PAD_PROBE_TYPE_BUFFER, drop_buffer, new Range(start, stop),
                    [](gpointer range) { delete static_cast<Range*>(range); });
}

GST_START_TEST(bottom_field_first_v210_with_sound_and_timecode_is_exact) {
  const std::string labels =
      "framerate=30000/"
      "1001,interlace-mode=interleaved,field-order=bottom-field-first,colorimetry=bt601,pixel-aspect-ratio=10/11";
  const TestInput video = make_test_video("v210", 4, labels);
  const TestInput sound = make_test_sound("S24LE", 6, 0x3F, 6400);  // The last frame lacks a few samples.
  const std::string encoder = std::string(" ! cudaj2kenc field-coding=") + (__i__ == 0 ? "frame" : "separate");
  expect_text(write_mxf("file.mxf", "timecode=\"01:00:59;28\"", {video.source + encoder, sound.source}), "");
  // The timecode meta carries the timecode to a second file.
  write_mxf("copy.mxf", "",
            {"filesrc location=file.mxf ! j2kmxfdemux name=demux demux.video_0 ! queue ! mux.video",
             "demux.audio_0 ! queue ! mux.audio_0"});
  for (const char* mode : {"", "queue !"}) {
    TestPipeline pipeline(
        std::format("filesrc location=copy.mxf ! {} j2kmxfdemux name=demux demux.video_0 ! queue ! cudaj2kdec ! "
                    "video/x-raw,format=v210 ! fakesink name=video demux.audio_0 ! queue ! fakesink name=audio",
                    mode));
    pipeline.play();
    const Recording& frames = pipeline.get_recording("video");
    fail_unless(frames.join_buffers() == video.bytes);
    expect_fields(frames.caps, ("video/x-raw," + labels).c_str());
    expect_text(format_timecode(frames.buffers[0]), "01:00:59;28");
    expect_text(format_timecode(frames.buffers[2]), "01:01:00;02");
    fail_unless(pipeline.get_recording("audio").join_buffers() == sound.bytes);
    expect_fields(pipeline.get_recording("audio").caps,
                  "audio/x-raw,format=S24LE,rate=48000,channels=6,channel-mask=(bitmask)0x3f");
    expect_text(pipeline.get_warnings(), "");
  }
}
GST_END_TEST

GST_START_TEST(sound_keeps_its_samples_and_positions) {
  const struct {
    const char *flavor, *format, *expected_format;
    int channel_count;
    guint64 channel_mask;
  } cases[] = {{"op1a", "S16BE", "S16LE", 2, 0x3}, {"op1a", "S32LE", "S32LE", 8, 0xC3F},
               {"op1a", "S24LE", "S24LE", 4, 0},   {"imf", "S16LE", "S24LE", 8, 0xC3F},
               {"dcp", "S24BE", "S24LE", 6, 0x3F}, {"dcp", "S24LE", "S24LE", 2, 0x3}};
  for (const auto& [flavor, format, expected_format, channel_count, channel_mask] : cases) {
    const TestInput sound = make_test_sound(format, channel_count, channel_mask, 4000);
    write_mxf("file.mxf", std::string("flavor=") + flavor, {sound.source});
    TestPipeline pipeline(describe_playback("file.mxf", false, true));
    pipeline.play();
    TestPipeline reference(
        std::format("{} ! audioconvert ! audio/x-raw,format={} ! fakesink name=audio", sound.source, expected_format));
    reference.play();
    fail_unless(pipeline.get_recording("audio").join_buffers() == reference.get_recording("audio").join_buffers(),
                "%s %s", flavor, format);
    fail_unless(
        gst_caps_is_equal(pipeline.get_recording("audio").caps.get(), reference.get_recording("audio").caps.get()),
        "%s %s", flavor, format);
  }
}
GST_END_TEST

GST_START_TEST(missing_frames_and_samples_are_filled_with_a_warning) {
  const TestInput video = make_test_video("GRAY8", 6);
  const TestInput sound = make_test_sound("S16LE", 2, 0x3, 6 * 1920);
  TestPipeline writer(
      std::format("j2kmxfmux name=mux ! filesink location=file.mxf {} ! cudaj2kenc name=encoder ! mux. "
                  "{} ! audiobuffersplit output-buffer-duration=1/25 name=splitter ! mux.",
                  video.source, sound.source));
  drop_buffers(writer, "encoder", 2 * kFrameDuration, 4 * kFrameDuration);
  drop_buffers(writer, "splitter", 0, kFrameDuration);
  drop_buffers(writer, "splitter", 4 * kFrameDuration, 5 * kFrameDuration);
  writer.play();
  expect_substring(writer.get_warnings(), "no input for 2 frame(s) from frame 2");
  expect_substring(writer.get_warnings(), "no input for 1920 samples at 0.000 s");
  expect_substring(writer.get_warnings(), "no input for 1920 samples at 0.160 s");

  TestPipeline pipeline(describe_playback("file.mxf", true, true));
  pipeline.play();
  Bytes expected_frames = video.bytes, expected_sound = sound.bytes;
  constexpr size_t kFrameBytes = 96 * 64, kPacketBytes = 1920 * 4;
  for (const size_t index : {2, 3})
    std::copy_n(&video.bytes[kFrameBytes], kFrameBytes, &expected_frames[index * kFrameBytes]);
  for (const size_t index : {0, 4}) std::fill_n(&expected_sound[index * kPacketBytes], kPacketBytes, 0);
  fail_unless(pipeline.get_recording("video").join_buffers() == expected_frames);
  fail_unless(pipeline.get_recording("audio").join_buffers() == expected_sound);
}
GST_END_TEST

GST_START_TEST(sound_outside_the_pictures_is_dropped_with_a_warning) {
  const TestInput sound = make_test_sound("S16LE", 2, 0x3, 5 * 1920);
  const std::string warnings = write_mxf("file.mxf", "",
                                         {"videotestsrc num-buffers=2 timestamp-offset=80000000 ! "
                                          "video/x-raw,width=32,height=32,framerate=25/1 ! cudaj2kenc",
                                          sound.source});
  expect_substring(warnings, "dropping 3840 samples that precede the first frame");
  expect_substring(warnings, "dropping the sound after the last frame");
  TestPipeline pipeline(describe_playback("file.mxf", false, true));
  pipeline.play();
  fail_unless(pipeline.get_recording("audio").join_buffers() == slice_bytes(sound.bytes, 3840 * 4, 3840 * 4));
}
GST_END_TEST

GST_START_TEST(frame_count_cuts_or_pads_sound) {
  const TestInput sound = make_test_sound("S24LE", 2, 0x3, 5000);
  for (const char* flavor : {"dcp", "imf"}) {
    for (const size_t frame_count : {2, 8}) {
      const std::string warnings =
          write_mxf("file.mxf", std::format("flavor={} frame-count={}", flavor, frame_count), {sound.source});
      fail_unless_equals_int(warnings.contains("padding it with silence"), frame_count == 8);
      TestPipeline pipeline(describe_playback("file.mxf", false, true));
      pipeline.play();
      Bytes expected = sound.bytes;
      expected.resize(frame_count * 2000 * 6);
      fail_unless(pipeline.get_recording("audio").join_buffers() == expected);
    }
  }
}
GST_END_TEST

GST_START_TEST(each_eye_is_a_stream_with_half_of_the_size_limit) {
  constexpr const char* kFields = "width=256,height=256,framerate=96/1";
  const TestInput left = make_test_video("RGB", 2, kFields), right = make_test_video("RGB", 2, kFields);
  write_mxf("file.mxf", "flavor=dcp",
            {left.source + " ! cudaj2kenc ! mux.video", right.source + " ! cudaj2kenc ! mux.video_right"});
  TestPipeline pipeline(
      "filesrc location=file.mxf ! j2kmxfdemux name=demux demux.video_0 ! queue ! fakesink name=left demux.video_1 ! "
      "queue ! fakesink name=right");
  pipeline.play();
  for (const auto& [name, input] : {std::pair("left", &left), std::pair("right", &right)}) {
    const Recording& eye = pipeline.get_recording(name);
    TestPipeline reference(input->source + " ! cudaj2kenc profile=dci eyes=2 ! fakesink name=video");
    reference.play();
    fail_unless(eye.join_buffers() == reference.get_recording("video").join_buffers());
    fail_unless(gst_buffer_get_size(eye.buffers.at(1).get()) <= 230'000'000 / 8 / 96 / 2);
    fail_unless_equals_uint64(eye.buffers[1]->pts, GST_SECOND / 96);
    expect_fields(eye.caps, std::format("image/x-jpc,profile=3,framerate=96/1,multiview-mode={}", name).c_str());
  }
  TestPipeline player(std::format("playbin3 uri=file://{}/file.mxf", StringPtr(g_get_current_dir()).get()));
  player.play();
  fail_unless_equals_int(player.get_recording("video").buffers.size(), 2);
  expect_fields(player.get_recording("video").caps, "video/x-raw,multiview-mode=left");
}
GST_END_TEST

GST_START_TEST(op1a_needs_no_seekable_sink_and_copies_no_codestream) {
  const TestInput video = make_test_video("Y42B", 3);
  TestPipeline writer(video.source + " ! cudaj2kenc name=encoder ! j2kmxfmux name=mux ! fakesink name=file");
  // The references keep each address unique.
  std::vector<BufferPtr> inputs, outputs;
  const auto keep_buffers = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
    auto& buffers = *static_cast<std::vector<BufferPtr>*>(data);
    if (GST_IS_BUFFER(info->data)) buffers.emplace_back(gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info)));
    for (guint i = 0;
         GST_IS_BUFFER_LIST(info->data) && i < gst_buffer_list_length(GST_PAD_PROBE_INFO_BUFFER_LIST(info)); ++i)
      buffers.emplace_back(gst_buffer_ref(gst_buffer_list_get(GST_PAD_PROBE_INFO_BUFFER_LIST(info), i)));
    return GST_PAD_PROBE_OK;
  };
  for (const auto& [name, buffers] : {std::pair("encoder", &inputs), std::pair("mux", &outputs)}) {
    const ObjectPtr<GstElement> element(gst_bin_get_by_name(GST_BIN(writer.get_element()), name));
    gst_pad_add_probe(GST_PAD(element->srcpads->data),
                      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST),
                      keep_buffers, buffers, nullptr);
  }
  writer.play();
  const auto get_address = [](const BufferPtr& buffer) {
    return BufferMap(buffer.get(), GST_MAP_READ).get_bytes().data();
  };
  fail_unless_equals_int(inputs.size(), 3);
  for (const BufferPtr& input : inputs)
    fail_unless_equals_int(std::ranges::count(outputs, get_address(input), get_address), 1);

  write_file("file.mxf", writer.get_recording("file").join_buffers());
  for (const char* mode : {"", "queue !"}) {
    TestPipeline pipeline(describe_playback("file.mxf", true, false, mode));
    pipeline.play();
    fail_unless(pipeline.get_recording("video").join_buffers() == video.bytes);
  }
}
GST_END_TEST

GST_START_TEST(unsuitable_input_or_output_is_an_error_with_the_cause) {
  const auto make_source = [](int frame_count, const char* frame_rate = "24/1") {
    return std::format("videotestsrc num-buffers={} ! video/x-raw,width=64,height=64,framerate={} ! cudaj2kenc ! ",
                       frame_count, frame_rate);
  };
  const std::string source = make_source(1), file = " ! filesink location=file.mxf ";
  const std::pair<std::string, const char*> cases[] = {
      {source + "j2kmxfmux flavor=dcp ! fakesink", "requires a seekable sink"},
      {source + "j2kmxfmux flavor=imf ! fakesink", "requires a seekable sink"},
      {make_source(1, "0/1") + "j2kmxfmux" + file, "no frame rate"},
      {make_source(0) + "j2kmxfmux" + file, "ended before its first frame"},
      {source + "j2kmxfmux timecode=00:00:00:24" + file, "expected HH:MM:SS:FF"},
      {source + "j2kmxfmux asset-id=1" + file, "expected a UUID"},
      {"j2kmxfmux name=mux" + file + source + "mux.video_right", "requires flavor=dcp"},
      {"j2kmxfmux name=mux flavor=dcp" + file + source + "mux.video " + make_source(2) + "mux.video_right",
       "the left eye ends after 1 frames"},
      {make_test_sound("S24LE", 3, 0x103, 2000).source + " ! j2kmxfmux flavor=dcp" + file,
       "no channel for the position"},
      {"fakesrc num-buffers=1 sizetype=fixed filltype=zero ! image/x-jpc,framerate=24/1 ! j2kmxfmux" + file,
       "not a JPEG 2000 codestream"},
  };
  for (const auto& [description, expected_message] : cases)
    expect_substring(TestPipeline(description).try_play(), expected_message);
}
GST_END_TEST

}  // namespace

void add_mux_tests(TCase* tests) {
  require_elements("audioconvert audiobuffersplit videotestsrc");
  tcase_add_loop_test(tests, bottom_field_first_v210_with_sound_and_timecode_is_exact, 0, 2);
  tcase_add_test(tests, sound_keeps_its_samples_and_positions);
  tcase_add_test(tests, missing_frames_and_samples_are_filled_with_a_warning);
  tcase_add_test(tests, sound_outside_the_pictures_is_dropped_with_a_warning);
  tcase_add_test(tests, frame_count_cuts_or_pads_sound);
  tcase_add_test(tests, each_eye_is_a_stream_with_half_of_the_size_limit);
  tcase_add_test(tests, op1a_needs_no_seekable_sink_and_copies_no_codestream);
  tcase_add_test(tests, unsuitable_input_or_output_is_an_error_with_the_cause);
}

}  // namespace j2k::test
