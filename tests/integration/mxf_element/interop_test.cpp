// FFmpeg and MediaInfo read the muxer's files, and the demuxer reads FFmpeg's.
#include <algorithm>
#include <filesystem>
#include <format>

#include "tests/integration/mxf_element/test_pipeline.h"

namespace j2k::test {
namespace {

Bytes extract_with_ffmpeg(const std::string& arguments) {
  run_ffmpeg("-i file.mxf " + arguments + " output.raw");
  return read_file("output.raw");
}

std::string run_mediainfo(const std::string& arguments) {
  const char* path = g_getenv("CUDAJ2K_MEDIAINFO");
  const std::string command = StringPtr(g_shell_quote(path ? path : "mediainfo")).get() + (" " + arguments);
  gchar* output = nullptr;
  if (!g_spawn_command_line_sync(command.c_str(), &output, nullptr, nullptr, nullptr))
    skip_program("mediainfo is not installed");
  return g_strchomp(StringPtr(output).get());
}

void expect_mediainfo(const std::string& inform_template, const std::string& expected) {
  expect_text(run_mediainfo(std::format("'--Inform={}' file.mxf", inform_template)), expected);
}

constexpr const char* kPictureTemplate =
    "Video;%BitDepth%|%ColorSpace%|%ChromaSubsampling%|%ScanType%|%ScanOrder%|%colour_primaries%|%transfer_"
    "characteristics%";

GST_START_TEST(lossless_pictures_are_exact_and_labelled) {
  const struct {
    const char *flavor, *format, *caps_fields, *encoder_properties, *pixel_format, *expected_description;
  } cases[] = {
      {"op1a", "I422_10LE", "framerate=25/1,colorimetry=bt709", "coder=classic", "yuv422p10le",
       "10|YUV|4:2:2|Progressive||BT.709|BT.709"},
      {"op1a", "I420", "framerate=30000/1001,colorimetry=bt709", "", "yuv420p",
       "8|YUV|4:2:0|Progressive||BT.709|BT.709"},
      {"op1a", "I422_10LE",
       "framerate=25/1,colorimetry=bt709,interlace-mode=interleaved,field-order=bottom-field-first", "coder=classic",
       "yuv422p10le", "10|YUV|4:2:2|Interlaced|BFF|BT.709|BT.709"},
      {"op1a", "RGB", "framerate=24/1,colorimetry=1:1:5:1", "", "rgb24", "8|RGB||Progressive||BT.709|BT.709"},
      {"imf", "I422_10LE", "framerate=25/1,colorimetry=bt709", "", "yuv422p10le",
       "10|YUV|4:2:2|Progressive||BT.709|BT.709"},
      {"imf", "I422_12LE", "framerate=50/1,colorimetry=bt2100-hlg", "coder=ht", "yuv422p12le",
       "12|YUV|4:2:2|Progressive||BT.2020|HLG"},
      {"imf", "GBR_12LE", "framerate=24000/1001,colorimetry=1:1:14:7", "coder=ht", "gbrp12le",
       "12|RGB||Progressive||BT.2020|PQ"},
  };
  const auto& [flavor, format, caps_fields, encoder_properties, pixel_format, expected_description] = cases[__i__];
  const TestInput video = make_test_video(format, 3, caps_fields);
  write_mxf("file.mxf", std::string("flavor=") + flavor, {video.source + " ! cudaj2kenc " + encoder_properties});
  fail_unless(extract_with_ffmpeg(std::string("-f rawvideo -pix_fmt ") + pixel_format) == video.bytes);
  expect_mediainfo(kPictureTemplate, expected_description);
}
GST_END_TEST

// FFmpeg does not weave fields, so the codestreams are compared.
GST_START_TEST(fields_and_cinema_frames_are_the_encoders_codestreams) {
  const struct {
    const char *flavor, *caps_fields, *equivalent_properties, *expected_description;
  } cases[] = {
      {"imf", "framerate=25/1,colorimetry=bt709,interlace-mode=interleaved,field-order=top-field-first",
       "profile=imf field-coding=separate", "10|YUV|4:2:2|Interlaced|TFF|BT.709|BT.709"},
      {"dcp", "framerate=24/1", "profile=dci", "12|XYZ|4:4:4|Progressive|||"},
      {"dcp", "framerate=24/1,width=2112", "profile=dci", "12|XYZ|4:4:4|Progressive|||"},
  };
  const auto& [flavor, caps_fields, equivalent_properties, expected_description] = cases[__i__];
  const TestInput video = make_test_video("I422_10LE", 2, caps_fields);
  write_mxf("file.mxf", std::string("flavor=") + flavor, {video.source + " ! cudaj2kenc"});
  TestPipeline reference(std::format("{} ! cudaj2kenc {} ! fakesink name=video", video.source, equivalent_properties));
  reference.play();
  fail_unless(extract_with_ffmpeg("-c copy -f rawvideo") == reference.get_recording("video").join_buffers());
  expect_mediainfo(kPictureTemplate, expected_description);
}
GST_END_TEST

GST_START_TEST(sound_is_exact_and_labelled) {
  const TestInput sound = make_test_sound("S24LE", 6, 0x3F, 12000);
  for (const std::string flavor : {"dcp", "imf", "op1a"}) {
    std::vector<std::string> branches = {sound.source};
    if (flavor == "op1a") branches.push_back(make_test_video("Y42B", 6, "framerate=24/1").source + " ! cudaj2kenc");
    write_mxf("file.mxf", "timecode=10:00:00:05 flavor=" + flavor, branches);
    fail_unless(extract_with_ffmpeg("-vn -f s24le") == sound.bytes);
    expect_mediainfo("Audio;%Channel(s)%|%ChannelLayout%|%BitDepth%|%SamplingCount%", "6|L R C LFE Ls Rs|24|12000");
  }
  expect_substring(run_mediainfo("'--Inform=Other;%TimeCode_FirstFrame% ' file.mxf"), "10:00:00:05");
}
GST_END_TEST

GST_START_TEST(cinema_channels_are_at_their_fixed_indices) {
  const struct {
    guint64 channel_mask;
    std::vector<size_t> file_indices;
    size_t file_channel_count;
  } cases[] = {{0, {2}, 6}, {0xC3F, {0, 1, 2, 3, 10, 11, 4, 5}, 12}};
  for (const auto& [channel_mask, file_indices, file_channel_count] : cases) {
    const TestInput sound = make_test_sound("S24LE", file_indices.size(), channel_mask, 2000);
    write_mxf("file.mxf", "flavor=dcp", {sound.source});
    Bytes expected(2000 * file_channel_count * 3);
    for (size_t index = 0; index < sound.bytes.size() / 3; ++index) {
      const size_t file_index =
          index / file_indices.size() * file_channel_count + file_indices[index % file_indices.size()];
      std::copy_n(&sound.bytes[index * 3], 3, &expected[file_index * 3]);
    }
    fail_unless(extract_with_ffmpeg("-c copy -f s24le") == expected);
    // A copy has the same channels.
    std::filesystem::rename("file.mxf", "source.mxf");
    write_mxf("file.mxf", "flavor=dcp", {"filesrc location=source.mxf ! j2kmxfdemux ! audio/x-raw"});
    fail_unless(extract_with_ffmpeg("-c copy -f s24le") == expected);
  }
}
GST_END_TEST

GST_START_TEST(hdr_metadata_reaches_the_descriptor_and_the_caps) {
  const std::string labels =
      "colorimetry=bt2100-pq,mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:50";
  write_mxf("file.mxf", "flavor=imf",
            {make_test_video("I422_10LE", 1, "framerate=24/1," + labels).source + " ! cudaj2kenc"});
  expect_mediainfo("Video;%MasteringDisplay_ColorPrimaries%|%MasteringDisplay_Luminance%",
                   "BT.2020|min: 0.0050 cd/m2, max: 1000 cd/m2");
  TestPipeline pipeline("filesrc location=file.mxf ! j2kmxfdemux ! fakesink name=video");
  pipeline.play();
  expect_fields(pipeline.get_recording("video").caps,
                ("image/x-jpc,width=96,height=64,sampling=YCbCr-4:2:2," + labels).c_str());
}
GST_END_TEST

GST_START_TEST(ffmpegs_files_are_exact) {
  run_ffmpeg(
      "-f lavfi -i testsrc2=s=96x64:r=25:d=0.2 -f lavfi -i sine=r=48000:d=0.2 -ac 2 -pix_fmt yuv422p10le -c:v jpeg2000 "
      "-pred 1 "
      "-c:a pcm_s24le -timecode 09:59:59:24 file.mxf");
  const Bytes frames = extract_with_ffmpeg("-f rawvideo"), sound = extract_with_ffmpeg("-f s24le");
  for (const char* mode : {"", "queue !"}) {
    TestPipeline pipeline(describe_playback("file.mxf", true, true, mode));
    pipeline.play();
    fail_unless(pipeline.get_recording("video").join_buffers() == frames);
    fail_unless(pipeline.get_recording("audio").join_buffers() == sound);
    fail_unless_equals_int(
        gst_buffer_get_video_time_code_meta(pipeline.get_recording("video").buffers[1].get())->tc.hours, 10);
  }
}
GST_END_TEST

}  // namespace

void add_interop_tests(TCase* tests) {
  require_ffmpeg();
  run_mediainfo("--Version");
  tcase_add_loop_test(tests, lossless_pictures_are_exact_and_labelled, 0, 7);
  tcase_add_loop_test(tests, fields_and_cinema_frames_are_the_encoders_codestreams, 0, 3);
  tcase_add_test(tests, sound_is_exact_and_labelled);
  tcase_add_test(tests, cinema_channels_are_at_their_fixed_indices);
  tcase_add_test(tests, hdr_metadata_reaches_the_descriptor_and_the_caps);
  tcase_add_test(tests, ffmpegs_files_are_exact);
}

}  // namespace j2k::test
