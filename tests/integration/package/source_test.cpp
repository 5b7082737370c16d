// compositionsrc on handwritten playlists.
#include <algorithm>
#include <format>

#include "tests/integration/package/package_support.h"

namespace j2k::test {
namespace {

namespace fs = std::filesystem;

constexpr int kSamplesPerFrame = 2000;
constexpr const char* kSourceSinks =
    " name=source source.video ! fakesink name=video source.audio_0 ! fakesink name=audio";
// Each is the last digit of a UUID.
enum AssetNumber : int { kPictureA = 1, kPictureB, kDcpSound, kImfSound, kFirstCpl, kSecondCpl, kAbsentAsset };

std::vector<std::string> frames_a, frames_b;

std::string make_urn(int number) { return std::format("urn:uuid:ABCDEF00-0000-4000-8000-00000000000{}", number); }

std::vector<std::string> write_picture_track(const char* path, int speed) {
  RecordingPipeline pipeline(make_video_source(10, "24/1", speed) +
                             " ! cudaj2kenc ! identity name=video ! j2kmxfmux ! filesink location=" + path);
  pipeline.expect_success();
  return pipeline.streams["video"].buffers;
}

void write_asset_map(const std::string& picture_a_path = "a.mxf") {
  std::string text = "<am:AssetMap xmlns:am='http://www.digicine.com/PROTO-ASDCP-AM-20040311#'><am:AssetList>";
  const std::string paths[] = {picture_a_path, "file:///reel%202/b.mxf", "dcp.mxf", "imf.mxf", "first.xml",
                               "second.xml"};
  for (int number = kPictureA; const std::string& path : paths) {
    if (number == kSecondCpl && !fs::exists("film/second.xml")) break;
    text += std::format(
        "<am:Asset><am:Id>{}</am:Id><am:ChunkList><am:Chunk><am:Path>{}</am:Path></am:Chunk>"
        "</am:ChunkList></am:Asset>",
        make_urn(number++), path);
  }
  write_text("film/ASSETMAP", text + "</am:AssetList></am:AssetMap>");
}

std::string make_reel_asset(const char* name, int number, int entry_point, int duration) {
  return std::format(
      "<{0}><Id>{1}</Id><EditRate>24 1</EditRate><IntrinsicDuration>10</IntrinsicDuration>"
      "<EntryPoint>{2}</EntryPoint><Duration>{3}</Duration></{0}>",
      name, make_urn(number), entry_point, duration);
}

std::string make_dcp_cpl(const std::vector<std::string>& reels, int number = kFirstCpl) {
  std::string text = std::format(
      "<?xml version='1.0'?><!-- A comment --><CompositionPlaylist><Id>{}</Id>"
      "<ContentTitleText>Title {}</ContentTitleText><ReelList>",
      make_urn(number), number);
  for (const std::string& reel : reels) text += "<Reel><AssetList>" + reel + "</AssetList></Reel>";
  return text + "</ReelList></CompositionPlaylist>";
}

std::string make_imf_resource(int number, int entry_point, int duration, int repeat_count) {
  return std::format(
      "<Resource>{}<IntrinsicDuration>20000</IntrinsicDuration><EntryPoint>{}</EntryPoint>"
      "<SourceDuration>{}</SourceDuration><RepeatCount>{}</RepeatCount><TrackFileId>{}</TrackFileId>"
      "</Resource>",
      number == kImfSound ? "<EditRate>48000 1</EditRate>" : "", entry_point, duration, repeat_count, make_urn(number));
}

std::string make_imf_cpl(const std::string& pictures, const std::string& sounds) {
  return std::format(
      "<CompositionPlaylist><Id>{0}</Id><EditRate>24 1</EditRate><SegmentList><Segment><SequenceList>"
      "<cc:MainImageSequence><TrackId>{0}</TrackId><ResourceList>{1}</ResourceList>"
      "</cc:MainImageSequence><cc:MainAudioSequence><TrackId>{0}</TrackId><ResourceList>{2}"
      "</ResourceList></cc:MainAudioSequence></SequenceList></Segment></SegmentList>"
      "</CompositionPlaylist>",
      make_urn(kFirstCpl), pictures, sounds);
}

void write_film(const std::string& playlist) {
  if (frames_a.empty()) {
    fs::create_directories("film/reel 2");
    frames_a = write_picture_track("film/a.mxf", 2);
    frames_b = write_picture_track("\"film/reel 2/b.mxf\"", 22);
    for (const char* flavor : {"dcp", "imf"}) {
      run_pipeline(std::format("{0} ! j2kmxfmux flavor={1} ! filesink location=film/{1}.mxf",
                               make_sound_source(make_sound(1, 0, 10 * kSamplesPerFrame)), flavor));
    }
  }
  fs::remove("film/second.xml");
  write_asset_map();
  write_text("film/first.xml", playlist);
}

struct ExpectedTimeline {
  std::vector<std::string> frames;
  std::string sound;
};

// The second reel has no sound, the third has too little and the fourth too much.
ExpectedTimeline write_four_reels() {
  write_film(make_dcp_cpl({
      make_reel_asset("MainPicture", kPictureA, 2, 3) + make_reel_asset("MainSound", kDcpSound, 5, 3) +
          make_reel_asset("MainSubtitle", kAbsentAsset, 0, 3),
      make_reel_asset("MainPicture", kPictureB, 8, 2),
      make_reel_asset("MainPicture", kPictureA, 0, 2) + make_reel_asset("MainSound", kDcpSound, 9, 1),
      make_reel_asset("MainPicture", kPictureB, 1, 1) + make_reel_asset("MainSound", kDcpSound, 1, 4),
  }));
  return {{frames_a[2], frames_a[3], frames_a[4], frames_b[8], frames_b[9], frames_a[0], frames_a[1], frames_b[1]},
          make_sound(1, 10000, 6000) + make_silence(4000) + make_sound(1, 18000, 2000) + make_silence(2000) +
              make_sound(1, 2000, 2000)};
}

// The end of the picture cuts the fourth repetition of the second sound resource.
ExpectedTimeline write_repeats() {
  write_film(make_imf_cpl(make_imf_resource(kPictureA, 3, 2, 3) + make_imf_resource(kPictureB, 9, 1, 2),
                          make_imf_resource(kImfSound, 7, 2501, 2) + make_imf_resource(kImfSound, 15001, 3000, 9)));
  const std::string first = make_sound(1, 7, 2501), second = make_sound(1, 15001, 3000);
  return {{frames_a[3], frames_a[4], frames_a[3], frames_a[4], frames_a[3], frames_a[4], frames_b[9], frames_b[9]},
          first + first + second + second + second + make_sound(1, 15001, 1998)};
}

GstClockTime get_frame_time(int frame_index) { return gst_util_uint64_scale_int(frame_index, GST_SECOND, 24); }

void expect_frame_range(RecordingPipeline& pipeline, const ExpectedTimeline& expected, int begin, int end) {
  const RecordedStream &video = pipeline.streams["video"], &audio = pipeline.streams["audio"];
  fail_unless(video.buffers == std::vector(expected.frames.begin() + begin, expected.frames.begin() + end));
  for (int index = begin; index < end; ++index)
    fail_unless_equals_uint64(video.timestamps[index - begin], get_frame_time(index));
  fail_unless(audio.join_buffers() ==
              expected.sound.substr(6 * kSamplesPerFrame * begin, 6 * kSamplesPerFrame * (end - begin)));
  fail_unless_equals_uint64(audio.timestamps[0], get_frame_time(begin));
}

std::string get_source_error(const std::string& properties) {
  return RecordingPipeline("compositionsrc " + properties + " ! image/x-jpc ! fakesink").play_to_end();
}

GST_START_TEST(reels_and_entry_points_give_exact_frames_and_sound) {
  const ExpectedTimeline expected = write_four_reels();
  for (const char* location : {"film", "film/ASSETMAP", "film/first.xml"}) {
    RecordingPipeline pipeline(std::format("compositionsrc location={}{}", location, kSourceSinks));
    pipeline.expect_success();
    expect_frame_range(pipeline, expected, 0, 8);
    fail_unless_equals_string(pipeline.warnings.c_str(),
                              "Skipping the track MainSubtitle: only the main picture and sound are played\n");
  }
}
GST_END_TEST

GST_START_TEST(seeks_are_exact_in_reels_and_repeats) {
  for (const auto write_playlist : {write_four_reels, write_repeats}) {
    const ExpectedTimeline expected = write_playlist();
    RecordingPipeline pipeline(std::string("compositionsrc location=film") + kSourceSinks);
    pipeline.expect_success();
    expect_frame_range(pipeline, expected, 0, 8);
    gint64 duration = 0;
    fail_unless(gst_element_query_duration(pipeline.get_pipeline(), GST_FORMAT_TIME, &duration));
    fail_unless_equals_uint64(duration, get_frame_time(8));
    const auto play_range = [&](GstElement* target, double rate, GstFormat format, gint64 start, gint64 stop) {
      pipeline.preroll();
      fail_unless(gst_element_seek(target, rate, format, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, start,
                                   GST_SEEK_TYPE_SET, stop));
      pipeline.expect_success();
    };
    for (int begin = 7; begin >= 0; --begin) {
      play_range(pipeline.get_pipeline(), 1, GST_FORMAT_TIME, get_frame_time(begin), -1);
      expect_frame_range(pipeline, expected, begin, 8);
    }
    // A seek on one pad moves all.
    play_range(pipeline.get_element("audio").get(), 1, GST_FORMAT_DEFAULT, 2, 7);
    expect_frame_range(pipeline, expected, 2, 7);
    play_range(pipeline.get_pipeline(), -1, GST_FORMAT_TIME, get_frame_time(1), duration);
    for (auto& [name, stream] : pipeline.streams) {
      std::ranges::reverse(stream.buffers);
      std::ranges::reverse(stream.timestamps);
    }
    expect_frame_range(pipeline, expected, 1, 8);
  }
}
GST_END_TEST

void record_player_sinks(RecordingPipeline& pipeline) {
  for (const std::string name : {"video", "audio"}) {
    GstElement* sink = gst_element_factory_make("fakesink", nullptr);
    pipeline.record_sink_pad(sink, name.c_str());
    g_object_set(pipeline.get_pipeline(), (name + "-sink").c_str(), sink, nullptr);
  }
}

GST_START_TEST(playbin3_plays_files_and_package_uris) {
  const std::string directory = fs::absolute("film");
  for (const std::string& uri : {"file://" + directory + "/ASSETMAP", "file://" + directory + "/first.xml",
                                 "dcp://" + directory, "imf://" + directory + "/first.xml"}) {
    const std::string description = "playbin3 flags=video+audio+native-video+native-audio uri=" + uri;
    const ExpectedTimeline expected = write_repeats();
    RecordingPipeline player(description);
    record_player_sinks(player);
    player.expect_success();
    const std::vector<std::string> frames = player.streams["video"].buffers;
    fail_unless_equals_int(frames.size(), 8);
    expect_frame_range(player, {frames, expected.sound}, 0, 8);

    // decodebin3 removes a stream that ends before another has started, so this timeline outlasts its queues.
    write_film(make_imf_cpl(make_imf_resource(kPictureA, 3, 2, 12000), make_imf_resource(kImfSound, 0, 4000, 12000)));
    RecordingPipeline seeker(description);
    record_player_sinks(seeker);
    seeker.preroll();
    fail_unless(
        gst_element_seek_simple(seeker.get_pipeline(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, get_frame_time(23997)));
    seeker.expect_success();
    fail_unless(seeker.streams["video"].buffers == std::vector(frames.begin() + 1, frames.begin() + 4));
    fail_unless_equals_uint64(seeker.streams["video"].timestamps[0], get_frame_time(23997));
    fail_unless(seeker.streams["audio"].join_buffers() == make_sound(1, 2000, 2000) + make_sound(1, 0, 4000));
  }
}
GST_END_TEST

GST_START_TEST(a_composition_is_selected_by_id_title_or_file) {
  write_film(make_dcp_cpl({make_reel_asset("MainPicture", kPictureA, 0, 1)}));
  write_text("film/second.xml", make_dcp_cpl({make_reel_asset("MainPicture", kPictureB, 4, 1) +
                                              make_reel_asset("MainSound", kDcpSound, 0, 1)},
                                             kSecondCpl));
  write_asset_map();
  for (const std::string& suffix : std::vector<std::string>{"", "/second.xml", " composition=\"Title 6\"",
                                                            " composition=" + make_urn(kSecondCpl)}) {
    RecordingPipeline pipeline("compositionsrc location=film" + suffix + " ! image/x-jpc ! fakesink name=video");
    pipeline.expect_success();
    fail_unless(pipeline.streams["video"].buffers == std::vector{suffix.empty() ? frames_a[0] : frames_b[4]});
    fail_unless_equals_int(pipeline.warnings.contains("the first of 2 compositions"), suffix.empty());
  }
  expect_substring(get_source_error("location=film composition=other"), "\"Title 6\"");
}
GST_END_TEST

GST_START_TEST(a_path_cannot_leave_the_directory) {
  write_film(make_dcp_cpl({make_reel_asset("MainPicture", kPictureA, 0, 1)}));
  fs::create_directory("film2");
  fs::copy("film/a.mxf", "film2/a.mxf");
  fs::create_symlink("../film2/a.mxf", "film/outer.mxf");
  fs::create_directory_symlink("../film2", "film/outer");
  const std::string absolute_path = fs::absolute("film2/a.mxf");
  for (const std::string& path :
       std::vector<std::string>{"../film2/a.mxf", absolute_path, "file://../film2/a.mxf", "%2e%2e/film2/a.mxf",
                                "%2f" + absolute_path, "outer.mxf", "outer/a.mxf", "absent/../outer.mxf"}) {
    write_asset_map(path);
    expect_substring(get_source_error("location=film"), "leaves the package's directory");
  }
  write_asset_map("file://" + absolute_path);
  expect_substring(get_source_error("location=film"), "No such file");
  fs::create_symlink("a.mxf", "film/inner.mxf");
  write_asset_map("./inner.mxf");
  fail_unless(get_source_error("location=film").empty());
}
GST_END_TEST

GST_START_TEST(an_invalid_playlist_is_an_error_that_names_the_cause) {
  const std::string valid = make_dcp_cpl({make_reel_asset("MainPicture", kPictureA, 0, 1)});
  const std::pair<std::string, const char*> cases[] = {
      {make_dcp_cpl({make_reel_asset("MainPicture", kAbsentAsset, 0, 1)}), "a version file"},
      {make_dcp_cpl({make_reel_asset("MainPicture", kPictureA, 8, 3)}), "exceed its IntrinsicDuration of 10"},
      {make_dcp_cpl({make_reel_asset("MainPicture", kPictureA, -1, 3)}), "EntryPoint is \"-1\""},
      {make_dcp_cpl({make_reel_asset("MainPicture", kDcpSound, 0, 1)}), "dcp.mxf: the file has no picture"},
      {make_dcp_cpl(std::vector<std::string>(10001)), "maximum of 10000"},
      {make_imf_cpl(make_imf_resource(kPictureA, 0, 1, 1000001), ""), "from 1 to 1000000"},
      {make_imf_cpl(make_imf_resource(kPictureA, 0, 10, 1000000), ""), "maximum of 100 hours"},
      {make_imf_cpl(make_imf_resource(kPictureA, 9, 2, 1), ""), "a.mxf ends after 10 frames"},
      {valid.substr(0, 200), "first.xml: invalid XML"},
      {valid + std::string(16 << 20, ' '), "maximum 16777216"},
  };
  for (const auto& [playlist, expected_text] : cases) {
    write_film(playlist);
    expect_substring(get_source_error("location=film"), expected_text);
  }
  expect_substring(get_source_error("location=."), "has no ASSETMAP");
  expect_substring(get_source_error("location=film/a.mxf"), "neither an asset map nor a CPL");
  write_film(cases[0].first);
  expect_substring(RecordingPipeline("playbin3 uri=file://" + fs::absolute("film/ASSETMAP").string()).play_to_end(),
                   "a version file");
}
GST_END_TEST

}  // namespace

void add_source_tests(TCase* tests) {
  tcase_add_test(tests, reels_and_entry_points_give_exact_frames_and_sound);
  tcase_add_test(tests, seeks_are_exact_in_reels_and_repeats);
  tcase_add_test(tests, playbin3_plays_files_and_package_uris);
  tcase_add_test(tests, a_composition_is_selected_by_id_title_or_file);
  tcase_add_test(tests, a_path_cannot_leave_the_directory);
  tcase_add_test(tests, an_invalid_playlist_is_an_error_that_names_the_cause);
}

}  // namespace j2k::test
