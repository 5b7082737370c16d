// A chain of elements in a GstHarness, with its bus.
#pragma once

#include <gst/check/gstharness.h>

#include <cstdio>
#include <string>
#include <vector>

#include "gst/common/gst_ptr.h"
#include "tests/support/gst/element_main.h"
#include "tests/support/gst/frames.h"

namespace j2k::test {

inline constexpr const char* kRoundTripPipeline = "cudaj2kenc ! cudaj2kdec";

class ElementHarness {
 public:
  // Starts the elements in PLAYING, not live, with a downstream that accepts any caps. `context` is set on them first.
  explicit ElementHarness(const std::string& description, GstContext* context = nullptr);
  ~ElementHarness();

  GstHarness* get_gst_harness() const { return harness_.get(); }
  // Returns the first element that `factory` created. The harness holds the reference.
  GstElement* get_element(const char* factory) const;

  void set_input_caps(CapsPtr caps) { gst_harness_set_src_caps(get_gst_harness(), caps.release()); }
  void set_input_caps(const GstVideoInfo& info) { set_input_caps(make_video_caps(info)); }
  void set_input_caps(const char* caps) { gst_harness_set_src_caps_str(get_gst_harness(), caps); }
  void set_downstream_caps(const char* caps) { gst_harness_set_sink_caps_str(get_gst_harness(), caps); }
  // Makes downstream propose `pool` and GstVideoMeta in allocation queries.
  void propose_pool(GstBufferPool* pool, guint min_buffers, guint max_buffers);

  GstFlowReturn try_push(BufferPtr buffer) { return gst_harness_push(get_gst_harness(), buffer.release()); }
  void push(BufferPtr buffer);
  void push_event(GstEvent* event) { gst_harness_push_event(get_gst_harness(), event); }
  void push_segment();
  void flush();
  // Blocks until all frames in flight have been output.
  void drain();
  // Waits for the next buffer.
  BufferPtr pull();
  BufferPtr push_and_pull(BufferPtr buffer);
  // Sends EOS and returns the output buffers that have not been pulled.
  std::vector<BufferPtr> finish_stream();

  CapsPtr get_output_caps() const;
  GstVideoInfo get_output_info() const;
  // Pulls the next buffer and returns its samples.
  Samples pull_samples();
  // Sends an allocation query to the chain, as an upstream element would.
  QueryPtr query_allocation(const CapsPtr& caps);

  StructurePtr get_stats(const char* factory) const;
  guint64 get_counter(const char* factory, const char* field) const;

  // Pops messages of `type` until one contains `substring`, and returns whether one did.
  bool has_posted(GstMessageType type, const std::string& substring = "");
  // Fails unless the first error on the bus contains `substring`.
  void expect_error(const std::string& substring);

 private:
  ObjectPtr<GstBus> bus_;
  Handle<GstHarness, gst_harness_teardown> harness_;
};

ObjectPtr<GstElement> parse_pipeline(const std::string& description);

struct PipelineResult {
  std::vector<Samples> frames;
  CapsPtr caps;       // The caps of the last frame.
  std::string error;  // The error that stopped the pipeline, or empty.
};
// Appends a sink to `description`, and runs the pipeline until EOS or the first error.
PipelineResult play_pipeline(const std::string& description);
// Returns the text of the error that stopped the pipeline, or an empty string.
std::string run_until_eos(GstElement* pipeline);

class TemporaryFile {
 public:
  explicit TemporaryFile(const Bytes& bytes, const std::string& extension = "");
  ~TemporaryFile() { std::remove(path_.c_str()); }
  const std::string& get_path() const { return path_; }

 private:
  std::string path_;
};

// Returns the error that the element posts in the change to READY, or an empty string if the change succeeds.
std::string get_startup_error(const std::string& description);
StructurePtr get_element_stats(GstElement* element);
// `message` must be an error or a warning.
std::string get_message_text(GstMessage* message);

void expect_substring(const std::string& text, const std::string& substring);
// These fail unless every field of `expected` is present with the same value.
void expect_fields(const GstStructure* actual, const char* expected);
void expect_fields(const CapsPtr& caps, const char* expected);

// Encodes `make_frame(info, frame_index)` with cudaj2kenc on the CPU backend, with `properties` set.
BufferPtr encode_test_frame(const GstVideoInfo& info, int frame_index = 0, const std::string& properties = "");

}  // namespace j2k::test
