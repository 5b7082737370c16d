// Pipelines and inputs for the tests of the MXF elements.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/support/gst/pipeline_helpers.h"

namespace j2k::test {

struct Recording {
  Bytes join_buffers() const;
  std::vector<guint64> list_offsets() const;

  std::vector<BufferPtr> buffers;
  CapsPtr caps;
};

// A pipeline that records the buffers of every fakesink, by the sink's name.
class TestPipeline {
 public:
  explicit TestPipeline(const std::string& description);
  ~TestPipeline() { gst_element_set_state(get_element(), GST_STATE_NULL); }

  GstElement* get_element() const { return pipeline_.get(); }
  const Recording& get_recording(const std::string& sink_name) { return recordings_[sink_name]; }
  const std::string& get_warnings() const { return warnings_; }  // One on each line, except that of the CPU backend.

  void preroll();
  // Seeks in a paused pipeline, and clears the recordings.
  void seek(gint64 start, gint64 stop, int extra_flags = 0, GstFormat format = GST_FORMAT_TIME, double rate = 1);
  // Plays until EOS, the end of a segment or an error, whose text it returns. Without an error, it pauses again.
  std::string try_play();
  void play();

 private:
  void record_sink(GstElement* element);

  std::map<std::string, Recording> recordings_;
  std::string warnings_;
  ObjectPtr<GstElement> pipeline_;
};

// Seeded noise in a file, and the pipeline fragment that reads it.
struct TestInput {
  Bytes bytes;
  std::string source;
};

// The frames are 96x64 unless `caps_fields` says otherwise. `format` has 8 bits, or is v210 or a 16-bit container.
TestInput make_test_video(const std::string& format, int frame_count,
                          const std::string& caps_fields = "framerate=25/1");
// `format` is an integer format without padding. A `channel_mask` of 0 means unpositioned channels.
TestInput make_test_sound(const std::string& format, int channel_count, guint64 channel_mask, int sample_count,
                          int sample_rate = 48000);

void expect_text(const std::string& actual, const std::string& expected);
void write_file(const std::string& path, const Bytes& bytes);
Bytes slice_bytes(const Bytes& bytes, size_t offset, size_t byte_count);

// Writes `path` from the given pipeline fragments, each linked to the muxer, and returns the warnings.
std::string write_mxf(const std::string& path, const std::string& mux_properties,
                      const std::vector<std::string>& branches);
// Returns a pipeline with the sinks `video` and `audio`. `before_demuxer` is inserted after filesrc.
std::string describe_playback(const std::string& path, bool has_video, bool has_audio,
                              const std::string& before_demuxer = "");

void add_mux_tests(TCase* tests);
void add_demux_tests(TCase* tests);
void add_interop_tests(TCase* tests);

}  // namespace j2k::test
