// cudaimagesrc on sequences: indices, order, errors, seeks and memory. With the argument `cuda`, it needs a GPU.
#include <sys/stat.h>

#include <filesystem>
#include <format>
#include <numeric>
#include <string_view>
#include <utility>

#include "tests/integration/image_source/file_format_test.h"
#include "tests/integration/image_source/image_writers.h"
#include "tests/support/gst/gpu.h"
#include "tests/support/gst/pipeline_helpers.h"

namespace j2k::test {
namespace {

constexpr int kFirstIndex = 998, kSequenceFrameCount = 12;
constexpr const char* kSequenceSource = "cudaimagesrc location=sequence/%d.dpx";

std::string get_sequence_path(int frame_number) { return std::format("sequence/{}.dpx", kFirstIndex + frame_number); }

// The indices have three digits and then four, so the names do not sort in their order.
void write_sequence() {
  std::filesystem::remove_all("sequence");
  std::filesystem::create_directory("sequence");
  for (int number = 0; number < kSequenceFrameCount; ++number)
    write_bytes(get_sequence_path(number), make_dpx(make_test_image(3, 10, number)));
}

void expect_consecutive_frames(const PipelineResult& result, int first_number, int frame_count) {
  fail_unless_equals_int(result.frames.size(), frame_count);
  for (int index = 0; index < frame_count; ++index)
    fail_unless(result.frames[index] == make_test_image(3, 10, first_number + index).samples, "frame %d differs",
                index);
}

GST_START_TEST(the_indices_default_to_the_files_that_exist) {
  write_sequence();
  for (const char* name : {"0001.dpx", "7.dpx.tmp", "-3.dpx", "99999999999.dpx", "x5.dpx"})
    write_bytes(std::string("sequence/") + name, {});
  const struct {
    const char* properties;
    int first_number, frame_count;
  } cases[] = {{"", 0, kSequenceFrameCount},
               {"frames-in-flight=1", 0, kSequenceFrameCount},
               {"frames-in-flight=7", 0, kSequenceFrameCount},
               {"start-index=1005", 7, 5},
               {"stop-index=1000", 0, 3},
               {"start-index=999 stop-index=999", 1, 1}};
  for (const auto& [properties, first_number, frame_count] : cases) {
    const PipelineResult result = play_frames(std::format("{} {}", kSequenceSource, properties), frame_count);
    expect_consecutive_frames(result, first_number, frame_count);
    expect_fields(result.caps, "video/x-raw, framerate=24/1, interlace-mode=progressive");
  }
  expect_consecutive_frames(play_pipeline("cudaimagesrc location=sequence/%04d.dpx start-index=1000"), 2, 10);
  std::filesystem::create_directory("50% 007");
  std::filesystem::copy(get_sequence_path(4), "50% 007/%s.dpx");
  expect_consecutive_frames(play_pipeline("cudaimagesrc location=\"50%% %03d/%%s.dpx\""), 4, 1);
}
GST_END_TEST

GST_START_TEST(invalid_properties_are_errors) {
  write_sequence();
  fail_unless_equals_int(mkfifo("pipe", 0600), 0);
  const std::pair<const char*, const char*> cases[] = {
      {"", "location is not set"},
      {"location=%s.dpx", "at most one conversion"},
      {"location=%n", "at most one conversion"},
      {"location=%d.%d.dpx", "at most one conversion"},
      {"location=%0999999999999d", "at most one conversion"},
      {"location=a%", "at most one conversion"},
      {"location=sequence/%06d.dpx", "sequence/%06d.dpx: No such file"},
      {"location=absent/%d.dpx", "absent/: No such file"},
      {"location=sequence", "sequence: Is a directory"},
      {"location=pipe", "pipe: "},
      {"location=sequence/%d.dpx start-index=2000", "sequence/2000.dpx: No such file"},
      {"location=sequence/%d.dpx stop-index=5", "stop-index is 5, but sequence/%d.dpx starts at index 998"},
      {"location=sequence/%d.dpx input-colorimetry=red", "input-colorimetry is \"red\""},
      {"location=sequence/%d.dpx ! video/x-raw,format=RGB", "format=(string)GBR_10LE"}};
  for (const auto& [properties, expected] : cases)
    expect_substring(play_pipeline(std::format("cudaimagesrc {}", properties)).error, expected);
}
GST_END_TEST

GST_START_TEST(a_bad_file_is_an_error_after_the_earlier_frames) {
  const TestImage image = make_test_image(3, 10);
  Bytes truncated = make_dpx(image);
  truncated.pop_back();
  const std::pair<std::optional<Bytes>, const char*> cases[] = {
      {std::nullopt, "No such file"},
      {truncated, "the file is truncated"},
      {make_dpx(make_test_image(3, 10, 0, 38)), "the format is 38x19 10-bit RGB, big-endian, but that of sequence/998"},
      {make_dpx(make_test_image(3, 16)), "the format is 37x19 16-bit RGB"},
      {make_dpx(image, {.byte_fields = {{801, 6}}}), "the H.273 colorimetry is primaries 1, transfer function 1"},
      {make_dpx(image, {.word_fields = {{1628, 2}, {1632, 1}}}), "the pixel aspect ratio is 2"}};
  write_sequence();
  const std::string path = get_sequence_path(9);
  for (const auto& [bytes, expected] : cases) {
    std::filesystem::remove(path);
    if (bytes) write_bytes(path, *bytes);
    const PipelineResult result = play_pipeline(
        std::format("{} ! queue ! cudaj2kenc ! queue ! cudaj2kdec ! video/x-raw,format=GBR_10LE", kSequenceSource));
    expect_substring(result.error, path + ": " + expected);
    expect_consecutive_frames(result, 0, 9);
  }
}
GST_END_TEST

// A paused pipeline of the sequence at 30000/1001 frames a second.
class SeekablePipeline {
 public:
  SeekablePipeline()
      : pipeline_(parse_pipeline(std::format(
            "{} framerate=30000/1001 frames-in-flight=4 ! fakesink name=sink signal-handoffs=true", kSequenceSource))) {
    const ObjectPtr<GstElement> sink(gst_bin_get_by_name(GST_BIN(pipeline_.get()), "sink"));
    g_signal_connect(sink.get(), "handoff", G_CALLBACK(record_frame), &frame_numbers_);
    pause();
  }
  ~SeekablePipeline() { gst_element_set_state(get_element(), GST_STATE_NULL); }

  static gint64 get_timestamp(gint64 frame_number) { return frame_number * 1001 * GST_SECOND / 30000; }
  GstElement* get_element() const { return pipeline_.get(); }

  void pause() {
    gst_element_set_state(get_element(), GST_STATE_PAUSED);
    fail_unless_equals_int(gst_element_get_state(get_element(), nullptr, nullptr, GST_CLOCK_TIME_NONE),
                           GST_STATE_CHANGE_SUCCESS);
  }

  void seek(double rate, GstFormat format, gint64 start, gint64 stop) {
    fail_unless(gst_element_seek(get_element(), rate, format, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, start,
                                 GST_SEEK_TYPE_SET, stop));
  }

  // Returns the numbers of the frames up to EOS.
  std::vector<int> play() {
    const ObjectPtr<GstBus> bus(gst_element_get_bus(get_element()));
    gst_element_set_state(get_element(), GST_STATE_PLAYING);
    const MiniObjectPtr<GstMessage> message(gst_bus_timed_pop_filtered(
        bus.get(), GST_CLOCK_TIME_NONE, static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    fail_unless_equals_int(GST_MESSAGE_TYPE(message.get()), GST_MESSAGE_EOS);
    pause();
    return std::exchange(frame_numbers_, {});
  }

 private:
  static void record_frame(GstElement* /*sink*/, GstBuffer* buffer, GstPad* /*pad*/, std::vector<int>* frame_numbers) {
    const int number = GST_BUFFER_OFFSET(buffer);
    fail_unless_equals_int64(GST_BUFFER_PTS(buffer), get_timestamp(number));
    fail_unless_equals_int64(GST_BUFFER_DURATION(buffer), get_timestamp(number + 1) - get_timestamp(number));
    fail_unless(read_samples(buffer, make_video_info(GST_VIDEO_FORMAT_GBR_10LE, 37, 19)) ==
                make_test_image(3, 10, number).samples);
    frame_numbers->push_back(number);
  }

  std::vector<int> frame_numbers_;
  ObjectPtr<GstElement> pipeline_;
};

GST_START_TEST(seeks_are_exact_in_both_directions) {
  write_sequence();
  SeekablePipeline pipeline;
  const auto get_timestamp = SeekablePipeline::get_timestamp;
  const struct {
    double rate;
    GstFormat format;
    gint64 start, stop;
    std::vector<int> expected;
  } cases[] = {{1, GST_FORMAT_TIME, get_timestamp(10), -1, {10, 11}},
               {1, GST_FORMAT_TIME, get_timestamp(2), get_timestamp(4), {2, 3}},
               {2, GST_FORMAT_TIME, get_timestamp(2) - 1, get_timestamp(4) + 1, {1, 2, 3, 4}},
               {1, GST_FORMAT_DEFAULT, 7, 10, {7, 8, 9}},
               {1, GST_FORMAT_TIME, 60 * GST_SECOND, -1, {}},
               {-1, GST_FORMAT_TIME, get_timestamp(6), -1, {11, 10, 9, 8, 7, 6}},
               {-1, GST_FORMAT_DEFAULT, 9, -1, {11, 10, 9}},
               {-1, GST_FORMAT_TIME, 0, get_timestamp(2) + 1, {2, 1, 0}}};
  for (const auto& [rate, format, start, stop, expected] : cases) {
    // These seeks interrupt reads.
    pipeline.seek(1, GST_FORMAT_DEFAULT, 1, -1);
    pipeline.seek(-1, GST_FORMAT_DEFAULT, 0, 4);
    pipeline.seek(rate, format, start, stop);
    fail_unless(pipeline.play() == expected, "rate=%g, start=%" G_GINT64_FORMAT, rate, start);
  }
}
GST_END_TEST

GST_START_TEST(duration_and_position_are_reported) {
  write_sequence();
  SeekablePipeline pipeline;
  gint64 value = 0;
  fail_unless(gst_element_query_duration(pipeline.get_element(), GST_FORMAT_TIME, &value));
  fail_unless_equals_int64(value, 400'400'000);
  pipeline.seek(1, GST_FORMAT_DEFAULT, 6, -1);
  pipeline.pause();
  fail_unless(gst_element_query_duration(pipeline.get_element(), GST_FORMAT_DEFAULT, &value));
  fail_unless_equals_int64(value, kSequenceFrameCount);
  fail_unless(gst_element_query_position(pipeline.get_element(), GST_FORMAT_TIME, &value));
  fail_unless_equals_int64(value, 200'200'000);

  // A restart finds the sequence again.
  gst_element_set_state(pipeline.get_element(), GST_STATE_READY);
  std::filesystem::remove(get_sequence_path(kSequenceFrameCount - 1));
  std::vector<int> expected(kSequenceFrameCount - 1);
  std::ranges::iota(expected, 0);
  fail_unless(pipeline.play() == expected);
}
GST_END_TEST

GST_START_TEST(clipped_exr_values_give_one_warning) {
  const TestImage image{4, 1, 16, {{-5, 25, 100, 101}}};
  for (const char* path : {"1.exr", "2.exr"}) write_exr(path, image, {.channel_names = {"Y"}, .unit = 100});
  fail_unless(play_frames("cudaimagesrc location=%d.exr", 2).frames[1] == Samples({{0, 16384, 65535, 65535}}));

  const ObjectPtr<GstElement> pipeline = parse_pipeline("cudaimagesrc location=%d.exr backend=cpu ! fakesink");
  std::vector<std::string> warnings;
  const ObjectPtr<GstBus> bus(gst_element_get_bus(pipeline.get()));
  const auto record_warning = [](GstBus*, GstMessage* message, gpointer texts) {
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)
      static_cast<decltype(warnings)*>(texts)->push_back(get_message_text(message));
    return GST_BUS_PASS;
  };
  gst_bus_set_sync_handler(bus.get(), record_warning, &warnings, nullptr);
  fail_unless(run_until_eos(pipeline.get()).empty());
  fail_unless_equals_int(warnings.size(), 1);
  expect_substring(warnings[0], "Values above 1 are clipped: 1.exr");
}
GST_END_TEST

GST_START_TEST(the_imf_profile_needs_no_converter) {
  write_sequence();
  run_pipeline(std::format("{} ! cudaj2kenc profile=imf ! multifilesink location=%06d.j2c", kSequenceSource));
  const PipelineResult result =
      play_frames("multifilesrc location=%06d.j2c ! cudaj2kdec ! video/x-raw,format=GBR_10LE", kSequenceFrameCount);
  expect_consecutive_frames(result, 0, kSequenceFrameCount);
}
GST_END_TEST

GST_START_TEST(cuda_memory_is_used_if_downstream_lists_it) {
  write_sequence();
  for (const std::string_view downstream : {"video/x-raw(memory:CUDAMemory)", "video/x-raw", "identity"}) {
    const PipelineResult result = play_frames(std::format("{} backend=cuda ! {}", kSequenceSource, downstream), 12);
    expect_consecutive_frames(result, 0, kSequenceFrameCount);
    const GstCapsFeatures* features = gst_caps_get_features(result.caps.get(), 0);
    fail_unless_equals_int(gst_caps_features_contains(features, GST_CAPS_FEATURE_MEMORY_CUDA_MEMORY),
                           downstream == kCudaCaps);
  }
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments arguments) {
  if (!arguments.empty()) require_gpus(1);
  enter_temporary_directory();
  if (!arguments.empty()) {
    tcase_add_test(tests, cuda_memory_is_used_if_downstream_lists_it);
    return;
  }
  add_file_format_tests(tests);
  tcase_add_test(tests, the_indices_default_to_the_files_that_exist);
  tcase_add_test(tests, invalid_properties_are_errors);
  tcase_add_test(tests, a_bad_file_is_an_error_after_the_earlier_frames);
  tcase_add_test(tests, seeks_are_exact_in_both_directions);
  tcase_add_test(tests, duration_and_position_are_reported);
  tcase_add_test(tests, clipped_exr_values_give_one_warning);
  tcase_add_test(tests, the_imf_profile_needs_no_converter);
}

}  // namespace j2k::test
