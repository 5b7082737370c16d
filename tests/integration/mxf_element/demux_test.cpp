// j2kmxfdemux: seeks, damage and autoplugging. Loop index 0 is pull mode, and 1 is push mode.
#include <algorithm>
#include <format>
#include <string_view>

#include "tests/integration/mxf_element/test_pipeline.h"

namespace j2k::test {
namespace {

constexpr size_t kClipFrameCount = 10, kClipFrameBytes = 96 * 64, kClipPacketBytes = 1920 * 4;
constexpr const char* kSchedulingModes[] = {"", "queue !"};

struct TestClip {
  TestInput video = make_test_video("GRAY8", kClipFrameCount);
  TestInput sound = make_test_sound("S16LE", 2, 0x3, kClipFrameCount * 1920);

  TestClip() { write_mxf("clip.mxf", "", {video.source + " ! cudaj2kenc", sound.source}); }

  void expect_frames(TestPipeline& pipeline, size_t first_frame, size_t frame_count) const {
    fail_unless_equals_int(pipeline.get_recording("video").buffers.size(), frame_count);
    fail_unless(pipeline.get_recording("video").join_buffers() ==
                slice_bytes(video.bytes, first_frame * kClipFrameBytes, frame_count * kClipFrameBytes));
    fail_unless(pipeline.get_recording("audio").join_buffers() ==
                slice_bytes(sound.bytes, first_frame * kClipPacketBytes, frame_count * kClipPacketBytes));
  }
};

const TestClip& get_test_clip() {
  static const TestClip clip;
  return clip;
}

// Returns the offset of the SOC marker of frame `frame_index`.
size_t find_codestream_offset(const Bytes& file, size_t frame_index) {
  const Bytes start = {0xFF, 0x4F, 0xFF, 0x51};
  auto position = file.begin();
  for (size_t index = 0; index <= frame_index; ++index)
    position = std::search(position + 1, file.end(), start.begin(), start.end());
  return position - file.begin();
}

// Returns the names of the factories of all elements in the pipeline, each between spaces.
std::string list_factories(const TestPipeline& pipeline) {
  std::string names = " ";
  const Handle<GstIterator, gst_iterator_free> elements(gst_bin_iterate_recurse(GST_BIN(pipeline.get_element())));
  const auto append_name = [](const GValue* value, gpointer data) {
    if (const GstElementFactory* factory = gst_element_get_factory(GST_ELEMENT(g_value_get_object(value))))
      *static_cast<std::string*>(data) += std::string(GST_OBJECT_NAME(factory)) + " ";
  };
  gst_iterator_foreach(elements.get(), append_name, &names);
  return names;
}

std::string describe_playbin(const char* path) {
  return std::format("playbin3 flags=video+audio+native-video+native-audio uri=file://{}/{}",
                     StringPtr(g_get_current_dir()).get(), path);
}

GST_START_TEST(seeks_are_exact_to_the_frame_and_the_sample) {
  const TestClip& clip = get_test_clip();
  TestPipeline pipeline(describe_playback("clip.mxf", true, true, kSchedulingModes[__i__]));
  pipeline.preroll();
  gint64 duration = 0;
  fail_unless(gst_element_query_duration(pipeline.get_element(), GST_FORMAT_TIME, &duration));
  fail_unless_equals_uint64(duration, kClipFrameCount * kFrameDuration);

  pipeline.seek(7 * kFrameDuration, -1);
  pipeline.play();
  clip.expect_frames(pipeline, 7, 3);
  fail_unless_equals_uint64(pipeline.get_recording("video").buffers[0]->pts, 7 * kFrameDuration);
  pipeline.seek(2, 5, 0, GST_FORMAT_DEFAULT);
  pipeline.play();
  clip.expect_frames(pipeline, 2, 3);
  pipeline.seek(3.5 * kFrameDuration, 6 * kFrameDuration, GST_SEEK_FLAG_KEY_UNIT);
  pipeline.play();
  clip.expect_frames(pipeline, 3, 3);
  pipeline.seek(100 * kFrameDuration, -1);
  pipeline.play();
  clip.expect_frames(pipeline, 0, 0);

  pipeline.seek(41 * GST_MSECOND, 81 * GST_MSECOND, GST_SEEK_FLAG_ACCURATE);
  pipeline.play();
  fail_unless(pipeline.get_recording("video").join_buffers() ==
              slice_bytes(clip.video.bytes, kClipFrameBytes, 2 * kClipFrameBytes));
  fail_unless(pipeline.get_recording("audio").join_buffers() ==
              slice_bytes(clip.sound.bytes, 41 * 48 * 4, kClipPacketBytes));
  expect_text(pipeline.get_warnings(), "");
}
GST_END_TEST

GST_START_TEST(segment_seeks_and_reverse_playback_give_every_frame) {
  get_test_clip();
  TestPipeline pipeline(std::format("filesrc location=clip.mxf ! {} j2kmxfdemux ! image/x-jpc ! fakesink name=video",
                                    kSchedulingModes[__i__]));
  pipeline.preroll();
  pipeline.seek(6 * kFrameDuration, 8 * kFrameDuration, GST_SEEK_FLAG_SEGMENT);
  pipeline.play();
  fail_unless(gst_element_seek(pipeline.get_element(), 1, GST_FORMAT_DEFAULT, GST_SEEK_FLAG_NONE, GST_SEEK_TYPE_SET, 1,
                               GST_SEEK_TYPE_SET, 4));
  pipeline.play();
  fail_unless(pipeline.get_recording("video").list_offsets() == std::vector<guint64>({6, 7, 1, 2, 3}));
  pipeline.seek(7 * kFrameDuration, -1, 0, GST_FORMAT_TIME, -1);
  pipeline.play();
  fail_unless(pipeline.get_recording("video").list_offsets() == std::vector<guint64>({9, 8, 7}));
}
GST_END_TEST

GST_START_TEST(a_truncated_file_plays_as_far_as_it_goes) {
  const TestClip& clip = get_test_clip();
  const Bytes file = read_file("clip.mxf");
  write_file("cut.mxf", slice_bytes(file, 0, find_codestream_offset(file, 4) + 100));
  TestPipeline pipeline(describe_playback("cut.mxf", true, true, kSchedulingModes[__i__]));
  pipeline.play();
  clip.expect_frames(pipeline, 0, 4);
  expect_substring(pipeline.get_warnings(), "truncated");
}
GST_END_TEST

GST_START_TEST(a_lost_frame_shifts_no_other) {
  const TestClip& clip = get_test_clip();
  Bytes file = read_file("clip.mxf");
  std::fill_n(&file[find_codestream_offset(file, 4) - 20], 512, 0);  // From the packet's key.
  write_file("damaged.mxf", file);
  TestPipeline pipeline(describe_playback("damaged.mxf", true, true, kSchedulingModes[__i__]));
  pipeline.play();
  Bytes expected = clip.video.bytes;
  std::copy_n(&expected[3 * kClipFrameBytes], kClipFrameBytes, &expected[4 * kClipFrameBytes]);
  fail_unless(pipeline.get_recording("video").join_buffers() == expected);
  fail_unless(pipeline.get_recording("audio").join_buffers() == clip.sound.bytes);
  expect_substring(pipeline.get_warnings(), "Frame 4 is damaged");
}
GST_END_TEST

GST_START_TEST(other_files_and_invalid_keys_are_errors) {
  get_test_clip();
  write_file("noise.mxf", make_test_video("GRAY8", 20).bytes);
  write_file("empty.mxf", {});
  for (const char* path : {"noise.mxf", "empty.mxf"})
    expect_substring(TestPipeline(describe_playback(path, true, false, kSchedulingModes[__i__])).try_play(), "MXF");
  const std::string error =
      TestPipeline(
          std::format("filesrc location=clip.mxf ! {} j2kmxfdemux keys=1:secret ! fakesink", kSchedulingModes[__i__]))
          .try_play();
  expect_substring(error, "KEY_ID:KEY");
  fail_if(error.contains("secret"));
}
GST_END_TEST

GST_START_TEST(playbin3_uses_the_demuxer_and_no_parser) {
  const TestClip& clip = get_test_clip();
  TestPipeline pipeline(describe_playbin("clip.mxf"));
  pipeline.preroll();
  const std::string factories = list_factories(pipeline);
  expect_substring(factories, " j2kmxfdemux ");
  fail_if(factories.contains(" jpeg2000parse "));
  pipeline.seek(4 * kFrameDuration, -1, GST_SEEK_FLAG_ACCURATE);
  pipeline.play();
  clip.expect_frames(pipeline, 4, 6);
}
GST_END_TEST

GST_START_TEST(autopluggers_leave_other_mxf_files_to_mxfdemux) {
  get_test_clip();
  run_pipeline(
      "videotestsrc num-buffers=2 ! video/x-raw,format=UYVY,width=32,height=32 ! mxfmux ! filesink location=raw.mxf");
  for (const char* bin : {"decodebin", "decodebin3", "parsebin"}) {
    for (const std::string path : {"raw.mxf", "clip.mxf"}) {
      // In push mode, mxfdemux stalls in decodebin3.
      if (path == "raw.mxf" && __i__ == 1 && std::string_view(bin) == "decodebin3") continue;
      TestPipeline pipeline(std::format("filesrc location={} ! {} {} ! video/x-raw;image/x-jpc ! fakesink", path,
                                        kSchedulingModes[__i__], bin));
      pipeline.preroll();
      const std::string factories = list_factories(pipeline);
      expect_substring(factories, path == "raw.mxf" ? " mxfdemux " : " j2kmxfdemux ");
      fail_if(factories.contains(" jpeg2000parse "));
    }
  }
}
GST_END_TEST

}  // namespace

void add_demux_tests(TCase* tests) {
  require_elements("mxfmux mxfdemux videotestsrc");
  tcase_add_loop_test(tests, seeks_are_exact_to_the_frame_and_the_sample, 0, 2);
  tcase_add_loop_test(tests, segment_seeks_and_reverse_playback_give_every_frame, 0, 2);
  tcase_add_loop_test(tests, a_truncated_file_plays_as_far_as_it_goes, 0, 2);
  tcase_add_loop_test(tests, a_lost_frame_shifts_no_other, 0, 2);
  tcase_add_loop_test(tests, other_files_and_invalid_keys_are_errors, 0, 2);
  tcase_add_test(tests, playbin3_uses_the_demuxer_and_no_parser);
  tcase_add_loop_test(tests, autopluggers_leave_other_mxf_files_to_mxfdemux, 0, 2);
}

}  // namespace j2k::test
