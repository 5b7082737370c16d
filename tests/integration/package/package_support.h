// Inputs and recorders for the tests of the package elements.
#pragma once

#include <filesystem>
#include <map>

#include "tests/support/gst/pipeline_helpers.h"

namespace j2k::test {

void add_source_tests(TCase* tests);
void add_sink_tests(TCase* tests);
void add_clairmeta_tests(TCase* tests);
void add_ffmpeg_tests(TCase* tests);

void write_text(const std::filesystem::path& path, const std::string& text);
std::string read_text(const std::filesystem::path& path);

// Returns S24LE stereo in which the left channel of each sample is its index, and the right channel is `marker`.
std::string make_sound(int marker, int first_index, int sample_count);
std::string make_silence(int sample_count);
// Writes `samples` to a file, and returns the description of a source that reads it at 48 kHz.
std::string make_sound_source(const std::string& samples);
// Returns the description of a source of small frames that all differ.
std::string make_video_source(int frame_count, const char* frame_rate = "24/1", int speed = 2);

struct RecordedStream {
  std::string join_buffers() const;

  std::vector<std::string> buffers;
  std::vector<GstClockTime> timestamps;
  CapsPtr caps;
};

// A pipeline that records what enters its elements named "video", "video_right" and "audio" since the last flush.
class RecordingPipeline {
 public:
  explicit RecordingPipeline(const std::string& description);
  ~RecordingPipeline() { gst_element_set_state(get_pipeline(), GST_STATE_NULL); }

  GstElement* get_pipeline() const { return pipeline_.get(); }
  ObjectPtr<GstElement> get_element(const char* name) const;
  void record_sink_pad(GstElement* element, const char* stream_name);

  void preroll();
  // Plays until EOS or an error, and returns the error's text. The pipeline stays in PLAYING.
  std::string play_to_end();
  void expect_success();

  std::map<std::string, RecordedStream> streams;
  std::string warnings;
  std::vector<StructurePtr> element_messages;

 private:
  ObjectPtr<GstElement> pipeline_;
};

}  // namespace j2k::test
