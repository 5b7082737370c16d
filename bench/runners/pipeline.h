// A pipeline of cudaj2k elements that ends in a fakesink. The calling thread is the streaming thread: it pushes from a
// standalone pad, because appsrc would add a thread and a wake-up per frame.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "bench/runners/buffers.h"
#include "bench/runners/parsed_pipeline.h"
#include "gst/common/gst_ptr.h"

namespace j2k::bench {

inline constexpr int kLiveFrameRate = 60;

// These return an element and its output caps in gst-launch syntax.
std::string describe_encoder(const Job& job);
std::string describe_decoder(const Job& job);

// Returns the PSNR of `decoded` against `source`. Throws Error if it is below kMinPsnr.
double compute_validated_psnr(const Job& job, const BufferRef& decoded, const Samples& source);

struct PipelineOutput {
  BufferRef buffer;
  Clock::time_point time;
};

// Methods throw Error on failure.
class Pipeline {
 public:
  // The callback runs on the last element's output thread, after the device has written the frame.
  using OutputCallback = std::function<void(size_t frame_index, PipelineOutput output)>;

  // The input caps follow the direction of `job`. `is_live` is the source pad's result for latency queries.
  Pipeline(const Job& job, const std::string& elements, bool is_live, OutputCallback output_callback);

  GstElement* get_first_element() const { return first_element_.get(); }
  void start();
  // Returns buffers from the pool that the first element proposes.
  std::vector<BufferRef> acquire_pool_buffers(size_t buffer_count);
  void push(const BufferRef& input, size_t frame_index);
  // Waits for the output of every pushed frame.
  void drain();

 private:
  static GstPadProbeReturn on_output(GstPad* pad, GstPadProbeInfo* info, gpointer data);

  int frame_rate_;
  OutputCallback output_callback_;
  CapsPtr caps_;
  size_t input_count_ = 0;
  std::atomic<size_t> output_count_ = 0;

  ObjectPtr<GstPad> source_pad_{GST_PAD(gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC)))};
  ObjectPtr<GstElement> first_element_;
  // Declared last, so that the pipeline stops before the members that its callbacks use are destroyed.
  ParsedPipeline pipeline_;
};

}  // namespace j2k::bench
