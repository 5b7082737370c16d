// The elements with GStreamer's muxers, demuxers, payloaders and autopluggers. The argument names a group of tests,
// which is skipped if a required element is not installed.
#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "tests/support/gst/pipeline_helpers.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

constexpr int kFrameCount = 3;
constexpr const char* kEncoders[] = {"cudaj2kenc coder=ht", "cudaj2kenc coder=classic"};
constexpr const char* kDecoder = "cudaj2kdec strict=true";

std::string make_source_description(const std::string& format, int width = 132) {
  return "videotestsrc horizontal-speed=3 num-buffers=" + std::to_string(kFrameCount) +
         " ! video/x-raw,width=" + std::to_string(width) + ",height=70,framerate=25/1,format=" + format;
}

void expect_same_frames(const std::string& description, const PipelineResult& original) {
  fail_unless(play_frames(description, kFrameCount).frames == original.frames, "%s differs", description.c_str());
}

// Each pipeline in `readers` must output the frames that `writer` received, in the same colour model.
void expect_lossless_transport(const std::string& writer, const std::vector<std::string>& readers,
                               const std::vector<std::string>& formats = {"I420", "I422_10LE", "Y444", "RGB",
                                                                          "GBR_12LE"}) {
  for (const std::string& format : formats) {
    const PipelineResult original = play_frames(make_source_description(format), kFrameCount);
    const std::string same_format = " ! video/x-raw,format=" + format;
    for (const char* encoder : kEncoders) {
      run_pipeline(make_source_description(format).append(" ! ").append(encoder).append(" ! ").append(writer));
      for (const std::string& reader : readers) expect_same_frames(reader + same_format, original);
    }
  }
}

void expect_converted_transport(const std::string& muxer, const std::string& demuxer) {
  const std::string encoder = make_source_description("I420") + " ! cudaj2kenc profile=imf ! capsfilter caps=\"" +
                              "image/x-j2c,width=64;image/x-jpc,width=64\" ! ";
  run_pipeline(encoder + muxer + " ! filesink location=file");
  const PipelineResult expected = play_frames(encoder + kDecoder, kFrameCount);
  expect_fields(expected.caps, "video/x-raw, format=Y42B, width=64, height=34");
  expect_same_frames("filesrc location=file ! " + demuxer + " ! " + kDecoder, expected);
}

void expect_lossless_container(const std::string& muxer, const std::string& demuxer) {
  expect_lossless_transport(
      muxer + " ! filesink location=file",
      {"filesrc location=file ! " + demuxer + " ! " + kDecoder, "filesrc location=file ! decodebin3"});
}

GST_START_TEST(mxf_is_exact) { expect_lossless_container("mxfmux", "mxfdemux"); }
GST_END_TEST

GST_START_TEST(mxf_carries_converted_video) { expect_converted_transport("mxfmux", "mxfdemux"); }
GST_END_TEST

GST_START_TEST(mj2_is_exact) { expect_lossless_container("mj2mux", "qtdemux"); }
GST_END_TEST

GST_START_TEST(mj2_carries_converted_video) { expect_converted_transport("mj2mux", "qtdemux"); }
GST_END_TEST

GST_START_TEST(ts_is_exact) { expect_lossless_container("mpegtsmux", "tsdemux"); }
GST_END_TEST

GST_START_TEST(ts_carries_converted_video) { expect_converted_transport("mpegtsmux", "tsdemux"); }
GST_END_TEST

GST_START_TEST(image_sequences_are_exact) {
  const std::string writer = "multifilesink location=%d.j2c", sequence = "imagesequencesrc location=%d.j2c ! ";
  expect_lossless_transport(writer,
                            {sequence + kDecoder, sequence + "decodebin3",
                             std::string("multifilesrc location=%d.j2c caps=image/x-jpc,framerate=25/1 ! ") + kDecoder},
                            {"I420", "I422_10LE", "Y444", "RGB", "GBR_12LE", "GRAY8"});
}
GST_END_TEST

GST_START_TEST(rtp_is_exact) {
  for (const char* format : {"I420", "I422_10LE", "Y444", "A444", "AYUV", "RGB", "RGBA", "GBR_12LE", "GRAY8"}) {
    const PipelineResult original = play_frames(make_source_description(format), kFrameCount);
    for (const char* encoder : kEncoders) {
      for (const char* tiles : {"", " tile-width=64 tile-height=64"}) {
        expect_same_frames(make_source_description(format) + " ! " + encoder + tiles + " ! rtpj2kpay ! rtpj2kdepay ! " +
                               kDecoder + " ! video/x-raw,format=" + format,
                           original);
      }
    }
  }
}
GST_END_TEST

// Each MTU would start a packet with FF 4F, which the depayloader takes for SOC.
GST_START_TEST(rtp_carries_coded_data_that_resembles_soc) {
  constexpr size_t kRtpHeaderBytes = 20, kMaxMtu = 60000;
  const std::string source = "videotestsrc pattern=snow num-buffers=1 ! video/x-raw,format=GRAY8,width=640,height=480";
  const PipelineResult original = play_frames(source, 1);
  run_pipeline(source + " ! cudaj2kenc coder=classic tile-height=64 ! image/x-jpc ! filesink location=noise.j2c");
  const Bytes stream = read_file("noise.j2c");
  size_t tested_count = 0;
  for (size_t index = find_sot(stream), tile_part_start = 0; index + 1 < stream.size(); ++index) {
    if (stream[index] == 0xFF && stream[index + 1] == 0x90) tile_part_start = index;
    const size_t mtu = kRtpHeaderBytes + index - tile_part_start;
    if (stream[index] != 0xFF || stream[index + 1] != 0x4F || mtu < 300 || mtu > kMaxMtu) continue;
    const std::string transport =
        " ! cudaj2kenc coder=classic tile-height=64 ! queue ! rtpj2kpay mtu=" + std::to_string(mtu) +
        " ! rtpj2kdepay ! cudaj2kdec strict=true";
    fail_unless(play_frames(source + transport, 1).frames == original.frames);
    ++tested_count;
  }
  fail_unless(tested_count >= 2);
}
GST_END_TEST

GST_START_TEST(rtp_rejects_a_frame_over_16_mib) {
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_GRAY16_LE, 4096, 2048);
  ElementHarness sender("cudaj2kenc decomposition-levels=0 ! queue ! rtpj2kpay");
  sender.set_input_caps(info);
  sender.try_push(make_frame(info));
  sender.drain();
  sender.expect_error("rtpj2kpay can send at most 16777216");
  fail_unless_equals_int(gst_harness_buffers_received(sender.get_gst_harness()), 0);
}
GST_END_TEST

void expect_recovery_from_packet_loss(const std::string& encoder) {
  constexpr int kSentFrameCount = 150, kLossPercent = 2;
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_I422_10LE);
  ElementHarness sender(encoder + " ! rtpj2kpay mtu=400");
  sender.set_input_caps(info);
  for (int i = 0; i < kSentFrameCount; ++i) sender.push(make_frame(info, i));
  std::vector<BufferPtr> packets = sender.finish_stream();

  ElementHarness receiver("rtpj2kdepay ! cudaj2kdec");
  receiver.set_input_caps(sender.get_output_caps());
  std::mt19937 random(1);
  std::set<int> damaged_indices;
  for (BufferPtr& packet : packets) {
    if (random() % 100 < kLossPercent) {
      damaged_indices.insert(GST_BUFFER_PTS(packet.get()) / kFrameDuration);
    } else {
      receiver.push(std::move(packet));
    }
  }
  fail_unless(damaged_indices.size() > kSentFrameCount / 10 && damaged_indices.size() < kSentFrameCount * 2 / 3);

  std::set<int> exact_indices;
  for (const BufferPtr& frame : receiver.finish_stream()) {
    const int frame_index = GST_BUFFER_PTS(frame.get()) / kFrameDuration;
    if (read_samples(frame.get(), receiver.get_output_info()) == make_noise(info, frame_index))
      exact_indices.insert(frame_index);
  }
  for (int i = 0; i < kSentFrameCount; ++i)
    fail_unless(damaged_indices.contains(i) || exact_indices.contains(i), "%s: frame %d is missing or differs",
                encoder.c_str(), i);
  fail_if(receiver.has_posted(GST_MESSAGE_ERROR));
}

GST_START_TEST(rtp_packet_loss_leaves_the_other_frames_intact) {
  for (const std::string encoder : kEncoders) {
    expect_recovery_from_packet_loss(encoder);
    expect_recovery_from_packet_loss(encoder + " tile-width=32 tile-height=32 decomposition-levels=2");
  }
}
GST_END_TEST

// The parser discards the data after the EOC bytes in the COM segment, so that frame is unrecoverable.
GST_START_TEST(a_frame_truncated_by_the_parser_leaves_the_others_intact) {
  const auto make_codestream = [](int frame_index) {
    return copy_buffer_bytes(encode_test_frame(make_video_info(), frame_index).get());
  };
  const Bytes comment = {0xFF, 0x64, 0, 6, 0, 0, 0xFF, 0xD9};
  Bytes with_false_eoc = make_codestream(1);
  with_false_eoc.insert(with_false_eoc.begin() + find_sot(with_false_eoc), comment.begin(), comment.end());
  const TemporaryFile file(join({make_codestream(0), with_false_eoc, make_codestream(2)}));
  const std::string source = "filesrc location=\"" + file.get_path() + "\" ! ";

  fail_unless(play_frames(source + kDecoder, 3).frames[1] == make_noise(make_video_info(), 1));
  const PipelineResult parsed = play_pipeline(source + "jpeg2000parse ! cudaj2kdec");
  fail_unless(parsed.error.empty() && parsed.frames.size() >= 2);
  fail_unless(parsed.frames.front() == make_noise(make_video_info(), 0) &&
              parsed.frames.back() == make_noise(make_video_info(), 2));
}
GST_END_TEST

void write_cinema_track() {
  run_pipeline(
      "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xFFC08040 ! "
      "video/x-raw,format=RGB,colorimetry=1:1:5:1,width=256,height=128,framerate=24/1 ! "
      "cudaj2kenc profile=dci ! mxfmux ! filesink location=file");
}

void expect_cinema_colour(const std::string& file) {
  constexpr int kColour[] = {0xC0, 0x80, 0x40};
  const StringPtr uri(gst_filename_to_uri(file.c_str(), nullptr));
  for (const std::string& player :
       {std::string("playbin3 uri=\"") + uri.get() +
            R"(" video-sink="capsfilter caps=video/x-raw,format=RGB ! filesink location=shown")",
        "filesrc location=" + file +
            " ! decodebin3 ! videoconvert ! video/x-raw,format=RGB ! filesink location=shown"}) {
    run_pipeline(player);
    const PipelineResult displayed =
        play_frames("filesrc location=shown ! rawvideoparse format=rgb width=256 height=128", 1);
    for (int c = 0; c < 3; ++c) {
      const auto [min_sample, max_sample] = std::ranges::minmax(displayed.frames[0][c]);
      fail_unless(min_sample >= kColour[c] - 2 && max_sample <= kColour[c] + 2, "component %d is %d to %d", c,
                  min_sample, max_sample);
    }
  }
}

// mxfmux marks the track as sRGB, which mxfdemux also reports for a real DCP track.
GST_START_TEST(autopluggers_display_cinema_in_the_correct_colours) {
  write_cinema_track();
  expect_cinema_colour("file");
}
GST_END_TEST

GST_START_TEST(an_archive_of_a_cinema_track_keeps_its_samples) {
  write_cinema_track();
  const std::string reader = " ! mxfdemux ! cudaj2kdec xyz=passthrough";
  const PipelineResult original = play_frames("filesrc location=file" + reader, 1);
  run_pipeline("filesrc location=file ! decodebin3 ! cudaj2kenc coder=classic ! mxfmux ! filesink location=archive");
  const PipelineResult archived = play_frames("filesrc location=archive" + reader, 1);
  fail_unless(archived.frames == original.frames);
  expect_fields(archived.caps, "video/x-raw, xyz=true");
  expect_cinema_colour("archive");
}
GST_END_TEST

// mxfdemux reports this track as sYUV.
GST_START_TEST(cinema_remuxed_by_ffmpeg_has_the_correct_colours) {
  write_cinema_track();
  run_ffmpeg("-i file -c copy -f mxf wrapped");
  expect_cinema_colour("wrapped");
}
GST_END_TEST

GST_START_TEST(ffmpeg_reads_a_444_file_as_ycbcr) {
  const std::string source = make_source_description("Y444", 136);
  run_pipeline(source + " ! filesink location=original");
  for (const char* encoder : kEncoders) {
    run_pipeline(source + " ! " + encoder + " ! image/jp2 ! multifilesink location=%d.jp2");
    run_ffmpeg("-f image2 -c:v jpeg2000 -i %d.jp2 -f rawvideo -pix_fmt yuv444p read");
    fail_unless(read_file("read") == read_file("original"), "%s differs", encoder);
  }
}
GST_END_TEST

GST_START_TEST(ffmpeg_decodes_muxed_files_exactly) {
  const std::pair<const char*, const char*> muxers[] = {
      {"mxfmux", ""}, {"mj2mux", ""}, {"mpegtsmux", "-fflags +noparse+nofillin"}};
  const std::pair<const char*, const char*> formats[] = {
      {"I420", "-pix_fmt yuv420p"},
      {"I422_10LE", "-pix_fmt yuv422p10le"},
      {"Y444", "-vf extractplanes=r+g+b,mergeplanes=0x001020:yuv444p"},  // FFmpeg assumes RGB components.
      {"RGB", "-pix_fmt rgb24"},
      {"GBR_12LE", "-pix_fmt gbrp12le"}};
  const auto& [muxer, input_options] = muxers[__i__];
  for (const auto& [format, output_options] : formats) {
    const std::string source = make_source_description(format, 136);  // GStreamer adds no row padding at this width.
    run_pipeline(source + " ! filesink location=original");
    for (const char* encoder : kEncoders) {
      run_pipeline(source + " ! " + encoder + " ! " + muxer + " ! filesink location=file");
      run_ffmpeg(std::string(input_options) + " -i file -fps_mode passthrough -f rawvideo " + output_options + " read");
      fail_unless(read_file("read") == read_file("original"), "%s from %s in %s differs", format, encoder, muxer);
    }
  }
}
GST_END_TEST

// Full-range edges produce coefficients in the highest bit-plane that the 9/7 wavelet can reach.
GST_START_TEST(ffmpeg_reads_lossy_frames_of_the_highest_contrast) {
  for (const std::string pattern : {"snow", "circular", "pinwheel", "spokes"}) {
    for (const char* encoder : kEncoders) {
      for (const char* rate_property : {" quality=95", " qstep=0.003", " max-frame-bytes=8000"}) {
        run_pipeline("videotestsrc num-buffers=1 pattern=" + pattern +
                     " ! video/x-raw,format=RGB,width=256,height=144 ! " + encoder + rate_property +
                     " ! filesink location=frame.j2c");
        run_pipeline(std::string("filesrc location=frame.j2c ! ") + kDecoder +
                     " ! video/x-raw,format=RGB ! filesink location=ours");
        run_ffmpeg("-f image2 -c:v jpeg2000 -i frame.j2c -f rawvideo -pix_fmt rgb24 read");
        const auto is_near = [](int actual, int expected) { return std::abs(actual - expected) <= 1; };
        fail_unless(std::ranges::equal(read_file("ours"), read_file("read"), is_near), "%s from %s%s differs",
                    pattern.c_str(), encoder, rate_property);
      }
    }
  }
}
GST_END_TEST

GST_START_TEST(an_overlay_after_a_crop_keeps_its_position) {
  for (const std::string filters : {" ! timeoverlay", " ! queue ! timeoverlay ! videoconvert", " ! queue"}) {
    const std::string source = make_source_description("I420") + " ! videocrop top=12 bottom=12" + filters;
    expect_same_frames(source + " ! cudaj2kenc ! " + kDecoder, play_frames(source, kFrameCount));
  }
}
GST_END_TEST

// The last three pipelines use the workarounds in docs/recipes.md for faults of the standard elements.
GST_START_TEST(third_party_container_files_play) {
  const auto expect_file_plays = [](const char* file, const std::string& reader, size_t frame_count, const char* caps) {
    const std::string path = std::string(g_getenv("CUDAJ2K_VECTORS")) + "/containers/" + file;
    const PipelineResult result = play_frames("filesrc location=\"" + path + "\" ! " + reader, frame_count);
    expect_fields(result.caps, (std::string("video/x-raw, ") + caps).c_str());
  };
  const std::string decoder = std::string(" ! ") + kDecoder;
  expect_file_plays("dcp_2k.mxf", "mxfdemux" + decoder + " reduce=3", 24, "format=GBR_12LE, width=250");
  expect_file_plays("dcp_2k.mxf", "decodebin3 ! videoscale ! video/x-raw,width=16,height=9", 24, "colorimetry=1:1:5:1");
  expect_file_plays("dcp_2k_stereo.mxf", "image/x-jpc,framerate=48/1" + decoder + " reduce=3", 48, "width=250");
  expect_file_plays("imf_countdown.mxf", "image/x-jpc,framerate=24/1" + decoder + " reduce=1", 24,
                    "format=GBR_16LE, width=320, framerate=24/1");
  expect_file_plays("quicktime_rgba.mov", "qtdemux" + decoder, 25, "format=RGBA, width=320");
}
GST_END_TEST

struct TransportGroup {
  const char* elements;
  void (*add_tests)(TCase*);
};

const std::map<std::string, TransportGroup> kGroups = {
    {"mxf",
     {"mxfmux mxfdemux decodebin3",
      [](TCase* tests) {
        tcase_add_test(tests, mxf_is_exact);
        tcase_add_test(tests, mxf_carries_converted_video);
      }}},
    {"mj2",
     {"mj2mux qtdemux decodebin3",
      [](TCase* tests) {
        tcase_add_test(tests, mj2_is_exact);
        tcase_add_test(tests, mj2_carries_converted_video);
      }}},
    {"ts",
     {"mpegtsmux tsdemux decodebin3",
      [](TCase* tests) {
        tcase_add_test(tests, ts_is_exact);
        tcase_add_test(tests, ts_carries_converted_video);
      }}},
    {"sequence",
     {"multifilesink multifilesrc imagesequencesrc decodebin3",
      [](TCase* tests) { tcase_add_test(tests, image_sequences_are_exact); }}},
    {"rtp",
     {"rtpj2kpay rtpj2kdepay",
      [](TCase* tests) {
        tcase_add_test(tests, rtp_is_exact);
        tcase_add_test(tests, rtp_carries_coded_data_that_resembles_soc);
        tcase_add_test(tests, rtp_rejects_a_frame_over_16_mib);
        tcase_add_test(tests, rtp_packet_loss_leaves_the_other_frames_intact);
      }}},
    {"parser",
     {"jpeg2000parse",
      [](TCase* tests) { tcase_add_test(tests, a_frame_truncated_by_the_parser_leaves_the_others_intact); }}},
    {"playbin",
     {"mxfmux mxfdemux playbin3 rawvideoparse",
      [](TCase* tests) {
        tcase_add_test(tests, autopluggers_display_cinema_in_the_correct_colours);
        tcase_add_test(tests, an_archive_of_a_cinema_track_keeps_its_samples);
      }}},
    {"overlay",
     {"videocrop timeoverlay",
      [](TCase* tests) { tcase_add_test(tests, an_overlay_after_a_crop_keeps_its_position); }}},
    {"ffmpeg",
     {"mxfmux mxfdemux mj2mux mpegtsmux playbin3 rawvideoparse",
      [](TCase* tests) {
        require_ffmpeg();
        tcase_add_loop_test(tests, ffmpeg_decodes_muxed_files_exactly, 0, 3);
        tcase_add_test(tests, ffmpeg_reads_lossy_frames_of_the_highest_contrast);
        tcase_add_test(tests, ffmpeg_reads_a_444_file_as_ycbcr);
        tcase_add_test(tests, cinema_remuxed_by_ffmpeg_has_the_correct_colours);
      }}},
    {"vectors",
     {"mxfdemux qtdemux decodebin3 videoscale",
      [](TCase* tests) { tcase_add_test(tests, third_party_container_files_play); }}},
};

}  // namespace

void add_tests(TCase* tests, Arguments arguments) {
  const std::string name = arguments.size() == 1 ? arguments[0] : "";
  if (!kGroups.contains(name)) g_error("usage: transport_test GROUP");
  if (name == "vectors" && !g_getenv("CUDAJ2K_VECTORS")) skip_program("CUDAJ2K_VECTORS is not set");
  const TransportGroup& group = kGroups.at(name);
  require_elements(std::string("videotestsrc ") + group.elements);
  enter_temporary_directory();
  group.add_tests(tests);
}

}  // namespace j2k::test
