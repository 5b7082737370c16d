// Runs cudaj2k through a pipeline that contains one element.
#include "bench/runners/pipeline.h"
#include "bench/runners/runner.h"
#include "codec/api/runtime.h"
#include "gst/common/caps/raw_caps.h"

namespace j2k::bench {
namespace {

std::string describe_element(const Job& job) {
  if (job.is_transcoding())
    return job.direction == Direction::to_ht ? "cudaj2ktranscode" : "cudaj2ktranscode coder=classic";
  return job.is_encoding() ? describe_encoder(job) : describe_decoder(job);
}

class ElementRunner : public Runner {
 public:
  explicit ElementRunner(const Job& job)
      : job_(job),
        latest_outputs_(job.picture_count),
        pipeline_(job, describe_element(job), false, [this](size_t frame_index, PipelineOutput pipeline_output) {
          latest_outputs_[frame_index % job_.picture_count] = std::move(pipeline_output);
        }) {
    set_quant_step(0);  // The step is set before start(), so that the first negotiation is already lossy.
    pipeline_.start();
    if (job.is_encoding() && !is_cuda_memory_format(job.workload.format)) {
      copy_inputs_to_pool_buffers();
      return;
    }
    for (size_t i = 0; i < job.get_input_count(); ++i) {
      inputs_.push_back(job.is_encoding() ? wrap_in_buffer(job.frames[i], job) : wrap_in_buffer(job.codestreams[i]));
    }
  }

  Output process_frame(size_t input_index) override {
    while (next_frame_index_ % inputs_.size() != input_index % inputs_.size()) ++next_frame_index_;
    push_next_frame();
    pipeline_.drain();
    return map_output(input_index % job_.picture_count);
  }

  ThroughputRun run_saturated(Seconds duration) override {
    ThroughputRun result;
    for (const auto deadline = Clock::now() + duration;
         result.frame_count < job_.picture_count || Clock::now() < deadline;) {
      push_next_frame();
      ++result.frame_count;
    }
    pipeline_.drain();
    for (size_t picture_index = 0; picture_index < job_.picture_count; ++picture_index)
      result.last_outputs.push_back(map_output(picture_index));
    return result;
  }

 private:
  // For a format that CUDA memory does not support, fills buffers from the element's pool, as a capture source would.
  void copy_inputs_to_pool_buffers() {
    inputs_ = pipeline_.acquire_pool_buffers(job_.picture_count);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      job_.machine.write_frames(job_.machine.read_frame(job_.frames[i]), {map_frame(inputs_[i], job_, GST_MAP_WRITE)});
    }
  }

  void set_quant_step(size_t picture_index) {
    if (job_.direction == Direction::encode && job_.workload.frame_bytes != 0)
      g_object_set(pipeline_.get_first_element(), "qstep", job_.quant_steps[picture_index], nullptr);
  }

  void push_next_frame() {
    set_quant_step(next_frame_index_ % job_.picture_count);
    pipeline_.push(inputs_[next_frame_index_ % inputs_.size()], next_frame_index_);
    ++next_frame_index_;
  }

  Output map_output(size_t picture_index) const {
    const auto& [buffer, output_time] = latest_outputs_[picture_index];
    if (!buffer)
      throw Error(ErrorCode::device_failure, "no output for picture ", picture_index,
                  ": the element changed the buffer timestamps");
    if (job_.direction != Direction::decode)
      return {.picture_index = picture_index, .codestream = map_codestream(buffer), .completion_time = output_time};
    return {.picture_index = picture_index, .frame = map_frame(buffer, job_), .completion_time = output_time};
  }

  const Job& job_;
  std::vector<BufferRef> inputs_;
  size_t next_frame_index_ = 0;
  // Indexed by picture. Only the element's output thread accesses it while frames are in flight.
  std::vector<PipelineOutput> latest_outputs_;
  // Declared last, so that the pipeline stops before the members that its callbacks use are destroyed.
  Pipeline pipeline_;
};

}  // namespace

std::unique_ptr<Runner> make_element_runner(const Job& job) { return std::make_unique<ElementRunner>(job); }

}  // namespace j2k::bench
