// dcpsink and imfsink, with ClairMeta, Python's XML parser and FFmpeg as references.
#include <sys/resource.h>

#include <csignal>
#include <format>

#include "tests/integration/package/package_support.h"

namespace j2k::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMarkupTitle = "<b>R&D</b> \"Ü\" 'я' 映画 🎬 ]]> &amp; %s";

void clear_output_directory() {
  fs::remove_all("out");
  fs::create_directory("out");
}

// Returns a frame that the encoder has fitted to the container that dcpsink asked for.
std::string encode_cinema_frame(const char* size, const char* encoder_properties, const char* expected_caps) {
  clear_output_directory();
  RecordingPipeline pipeline(
      std::format("videotestsrc pattern=black num-buffers=1 ! video/x-raw,framerate=24/1,{} ! "
                  "cudaj2kenc {} ! identity name=video ! dcpsink location=out/film",
                  size, encoder_properties));
  expect_substring(pipeline.play_to_end(), "has 1 frames, but a DCP must last at least one second");
  expect_fields(pipeline.streams["video"].caps, expected_caps);
  return pipeline.streams["video"].buffers.at(0);
}

const std::string& get_flat_frame() {
  static const std::string frame =
      encode_cinema_frame("width=320,height=180", "profile=dci", "image/x-jpc, width=1998, height=1080");
  return frame;
}

// Inserts COM segments of 64 KiB after the SIZ segment of three components.
std::string insert_comments(std::string frame, int segment_count) {
  const std::string segment = std::string("\xFF\x64\xFF\xFE\x00\x01", 6) + std::string(65530, 'c');
  for (int index = 0; index < segment_count; ++index) frame.insert(51, segment);
  return frame;
}

std::string make_frame_source(const std::string& frame, int frame_count, const char* frame_rate = "24/1") {
  write_text("frame.j2c", frame);
  return std::format("multifilesrc location=frame.j2c num-buffers={} caps=image/x-jpc,framerate={}", frame_count,
                     frame_rate);
}

std::string make_imf_pipeline(int frame_count, const char* frame_rate = "24/1") {
  return make_video_source(frame_count, frame_rate) +
         " ! cudaj2kenc profile=imf ! imfsink name=sink location=out/film ";
}

std::string find_playlist() {
  for (const fs::path& path : fs::directory_iterator("out/film")) {
    if (path.filename().string().starts_with("CPL_")) return path;
  }
  ck_abort_msg("the package has no CPL");
  return "";
}

std::string play_package_sound() {
  RecordingPipeline pipeline("compositionsrc location=out/film ! audio/x-raw ! fakesink name=audio");
  pipeline.expect_success();
  return pipeline.streams["audio"].join_buffers();
}

void expect_error_and_no_output(const std::string& description, const char* expected_text) {
  clear_output_directory();
  expect_substring(RecordingPipeline(description).play_to_end(), expected_text);
  fail_unless(fs::is_empty("out"));
}

GST_START_TEST(sound_is_padded_or_cut_to_the_picture) {
  for (const int sample_count : {1000, 60000, 200000}) {
    clear_output_directory();
    run_pipeline(make_imf_pipeline(30) + make_sound_source(make_sound(1, 0, sample_count)) + " ! sink.audio");
    fail_unless(play_package_sound() == (make_sound(1, 0, sample_count) + make_silence(60000)).substr(0, 6 * 60000));
  }
  clear_output_directory();
  run_pipeline(make_imf_pipeline(3) + "audiotestsrc wave=silence ! audio/x-raw,rate=48000,channels=2 ! sink.audio");
  fail_unless(play_package_sound() == make_silence(6000));
}
GST_END_TEST

GST_START_TEST(sound_keeps_its_offset_from_the_picture) {
  clear_output_directory();
  run_pipeline(
      "videotestsrc num-buffers=6 timestamp-offset=250000000 ! video/x-raw,format=I422_10LE,width=64,"
      "height=32,colorimetry=bt709,framerate=24/1 ! cudaj2kenc ! imfsink name=sink location=out/film " +
      make_sound_source(make_sound(1, 0, 48000)) + " ! sink.audio");
  fail_unless(play_package_sound() == make_sound(1, 12000, 12000));
}
GST_END_TEST

GST_START_TEST(a_stereoscopic_dcp_has_both_eyes) {
  const std::string& left = get_flat_frame();
  const std::string right = insert_comments(left, 1);
  write_text("right.j2c", right);
  clear_output_directory();
  run_pipeline(make_frame_source(left, 24) +
               " ! dcpsink name=sink location=out/film multifilesrc location=right.j2c "
               "num-buffers=24 caps=image/x-jpc,framerate=24/1 ! sink.video_right");
  RecordingPipeline pipeline(
      "compositionsrc name=source location=out/film source.video ! fakesink name=video "
      "source.video_right ! fakesink name=video_right source.audio_0 ! fakesink name=audio");
  pipeline.expect_success();
  fail_unless(pipeline.streams["video"].buffers == std::vector(24, left));
  fail_unless(pipeline.streams["video_right"].buffers == std::vector(24, right));
  fail_unless(pipeline.streams["audio"].join_buffers() == make_silence(3 * 48000));
}
GST_END_TEST

GST_START_TEST(the_package_appears_only_when_whole) {
  clear_output_directory();
  RecordingPipeline pipeline(make_imf_pipeline(3));
  pipeline.preroll();
  fail_if(fs::is_empty("out") || fs::exists("out/film"));
  gst_element_set_state(pipeline.get_pipeline(), GST_STATE_READY);
  fail_unless(fs::is_empty("out"));
  pipeline.expect_success();
  fail_unless_equals_int(std::ranges::distance(fs::directory_iterator("out")), 1);
  fail_unless_equals_int(std::ranges::distance(fs::directory_iterator("out/film")), 4);
  const uintmax_t size = fs::file_size("out/film/picture.mxf");
  expect_fields(pipeline.element_messages.back().get(),
                std::format("package-progress, hashed-bytes=(guint64){0}, total-bytes=(guint64){0}", size).c_str());
  gst_element_seek_simple(pipeline.get_pipeline(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0);
  gst_element_set_state(pipeline.get_pipeline(), GST_STATE_NULL);
  fail_unless_equals_uint64(fs::file_size("out/film/picture.mxf"), size);
}
GST_END_TEST

GST_START_TEST(nothing_is_overwritten) {
  for (const bool exists_at_start : {true, false}) {
    clear_output_directory();
    {
      RecordingPipeline pipeline(make_imf_pipeline(1));
      if (!exists_at_start) pipeline.preroll();
      fs::create_directory("out/film");
      expect_substring(pipeline.play_to_end(), "File exists");
    }
    fail_unless(fs::remove("out/film") && fs::is_empty("out"));
  }
}
GST_END_TEST

// A source sends EOS after an error.
GST_START_TEST(an_upstream_error_leaves_no_package) {
  clear_output_directory();
  {
    RecordingPipeline pipeline(make_video_source(9) +
                               " ! identity error-after=5 ! cudaj2kenc ! imfsink location=out/film");
    for (std::string error; !error.contains("was not written");) fail_if((error = pipeline.play_to_end()).empty());
  }
  fail_unless(fs::is_empty("out"));
}
GST_END_TEST

GST_START_TEST(a_write_error_leaves_no_package) {
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit original_limit{};
  getrlimit(RLIMIT_FSIZE, &original_limit);
  const rlimit limit{100000, original_limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &limit);
  expect_error_and_no_output(make_imf_pipeline(24) + "audiotestsrc ! audio/x-raw,channels=2 ! sink.audio",
                             "cannot write out/film");
  setrlimit(RLIMIT_FSIZE, &original_limit);
}
GST_END_TEST

GST_START_TEST(invalid_input_is_an_error_that_names_the_cause) {
  const std::string& frame = get_flat_frame();
  const std::string sink = " ! dcpsink name=sink location=out/film ";
  expect_error_and_no_output(make_frame_source(frame, 24, "24000/1001") + sink, "the frame rate is 24000/1001");
  expect_error_and_no_output(
      make_frame_source(frame, 24) + sink + "filesrc location=frame.j2c ! rawaudioparse sample-rate=96000 ! sink.audio",
      "the sample rate is 96000 Hz");
  expect_error_and_no_output(make_frame_source(frame, 24) + sink + "content-kind=episode", "content-kind is episode");
  expect_error_and_no_output(make_frame_source(frame, 24) + " ! imfsink location=out/film",
                             "frame 0 cannot be in an IMF");
  expect_error_and_no_output(make_frame_source(frame, 24) + " ! dcpsink location=out/absent/film", "No such file");
  expect_error_and_no_output(make_frame_source(insert_comments(frame, 22), 24) + sink, "frame 0 cannot be in a DCP");
  run_pipeline(make_video_source(1) + " ! cudaj2kenc profile=dci ! filesink location=small.j2c");
  expect_error_and_no_output(make_frame_source(read_text("small.j2c"), 24) + sink, "the picture size is 128x32");
  expect_error_and_no_output(make_imf_pipeline(1) + "language=en_US", "RFC 5646");
  expect_error_and_no_output(make_imf_pipeline(1, "15/1"), "the frame rate is 15");
  expect_error_and_no_output(make_imf_pipeline(0), "ended before its first frame");
  for (const char* title : {"a\x01z", "a\xFFz", "a\xED\xA0\x80z", "a\xEF\xBF\xBEz", "a\xC0\xAFz"}) {
    RecordingPipeline pipeline(make_imf_pipeline(1));
    g_object_set(pipeline.get_element("sink").get(), "title", title, nullptr);
    expect_substring(pipeline.play_to_end(), "which XML cannot hold");
  }
}
GST_END_TEST

// Returns whether the script succeeded.
bool run_python_script(const char* script, const char* argument) {
  const char* python = g_getenv("CUDAJ2K_PYTHON");
  const char* arguments[] = {python ? python : "python3", "-X", "utf8", "-c", script, argument, nullptr};
  gint status = 0;
  return g_spawn_sync(nullptr, const_cast<gchar**>(arguments), nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, nullptr,
                      nullptr, &status, nullptr) &&
         status == 0;
}

constexpr const char* kClairMetaScript = R"(
import glob, sys, xml.etree.ElementTree as tree
from clairmeta import DCP, logger
logger.disable_log()
for directory in glob.glob("out/*"):
    is_valid, report = DCP(directory).check()
    assert is_valid and report.checks_count() > 60, report.pretty_str()
    playlist = tree.parse(glob.glob(directory + "/CPL_*")[0])
    assert playlist.findtext("{*}ContentTitleText") == playlist.findtext("{*}AnnotationText") == sys.argv[1]
    markers = {marker[0].text: marker[1].text for marker in playlist.iterfind(".//{*}Marker")}
    assert markers == {"FFOC": "1", "FFEC": "24", "FFMC": "24", "LFOC": "24"}, markers
    assert playlist.findtext(".//{*}Value") == "SMPTE-RDD-52:2020-Bv2.1"
assert len(glob.glob("out/*")) == 3
)";

GST_START_TEST(clairmeta_passes_each_kind_of_dcp) {
  const std::string frame =
      encode_cinema_frame("width=240,height=100", "", "image/x-jpc, width=2048, height=858, profile=3");
  const std::string source = make_frame_source(frame, 25);
  clear_output_directory();
  for (const std::string& inputs : {std::string("silent"), "stereoscopic " + source + " ! sink.video_right",
                                    "sound " + make_sound_source(make_sound(1, 0, 30000)) + " ! sink.audio"}) {
    RecordingPipeline pipeline(std::format("{} ! dcpsink name=sink location=out/{}", source, inputs));
    g_object_set(pipeline.get_element("sink").get(), "title", kMarkupTitle, nullptr);
    pipeline.expect_success();
  }
  fail_unless(run_python_script(kClairMetaScript, kMarkupTitle));
}
GST_END_TEST

GST_START_TEST(ffmpeg_reads_the_imf_timeline_exactly) {
  const struct {
    const char *frame_rate, *coder;
    int held_frame_count, sample_count;
  } cases[] = {{"24/1", "classic", 0, 14000}, {"30000/1001", "ht", 3, 16016}};
  for (const auto& [frame_rate, coder, held_frame_count, sample_count] : cases) {
    clear_output_directory();
    RecordingPipeline pipeline(
        std::format("{} ! identity name=video ! cudaj2kenc profile=imf coder={} ! imfsink name=sink location=out/film "
                    "{} ! sink.audio",
                    make_video_source(7, frame_rate), coder, make_sound_source(make_sound(1, 0, 20000))));
    g_object_set(pipeline.get_element("sink").get(), "title", kMarkupTitle, nullptr);
    pipeline.expect_success();
    run_ffmpeg("-f imf -i " + find_playlist() +
               " -map 0:v -fps_mode passthrough -f rawvideo video.raw -map 0:a -f s24le audio.raw");
    RecordedStream& input = pipeline.streams["video"];
    input.buffers.resize(7 + held_frame_count, std::string(input.buffers.back()));
    fail_unless(read_text("video.raw") == input.join_buffers());
    fail_unless(read_text("audio.raw") == make_sound(1, 0, sample_count));
  }
}
GST_END_TEST

}  // namespace

void add_sink_tests(TCase* tests) {
  tcase_add_test(tests, sound_is_padded_or_cut_to_the_picture);
  tcase_add_test(tests, sound_keeps_its_offset_from_the_picture);
  tcase_add_test(tests, a_stereoscopic_dcp_has_both_eyes);
  tcase_add_test(tests, the_package_appears_only_when_whole);
  tcase_add_test(tests, nothing_is_overwritten);
  tcase_add_test(tests, an_upstream_error_leaves_no_package);
  tcase_add_test(tests, a_write_error_leaves_no_package);
  tcase_add_test(tests, invalid_input_is_an_error_that_names_the_cause);
}

void add_clairmeta_tests(TCase* tests) {
  if (!run_python_script("import clairmeta", nullptr))
    skip_program("ClairMeta is not installed; set CUDAJ2K_PYTHON to a Python that has it");
  tcase_add_test(tests, clairmeta_passes_each_kind_of_dcp);
}

void add_ffmpeg_tests(TCase* tests) {
  require_ffmpeg();
  tcase_add_test(tests, ffmpeg_reads_the_imf_timeline_exactly);
}

}  // namespace j2k::test
