// Runs OpenJPEG on all cores, with the faster of two strategies: its internal threads within a frame, or one frame per
// thread.
#include <openjpeg.h>

#include <atomic>

#include "bench/parallel.h"
#include "bench/runners/openjpeg_codec.h"
#include "bench/runners/runner.h"

namespace j2k::bench {
namespace {

class OpenJpegRunner : public Runner {
 public:
  explicit OpenJpegRunner(const Job& job) : job_(job) {
    for (size_t i = 0; job.is_encoding() && i < job.picture_count; ++i)
      sources_.push_back(job.machine.read_frame(job.frames[i]));
  }

  Output process_frame(size_t input_index) override { return process_with_threads(core_count_, input_index); }

  ThroughputRun run_saturated(Seconds duration) override {
    const auto deadline = Clock::now() + duration;
    std::atomic<size_t> submitted_count = 0;
    std::vector<Output> last_outputs(frames_in_flight_);
    run_in_parallel(frames_in_flight_, [&](size_t thread_index) {
      do {
        last_outputs[thread_index] =
            process_with_threads(core_count_ / frames_in_flight_, submitted_count++ % job_.get_input_count());
      } while (submitted_count < job_.picture_count || Clock::now() < deadline);
    });
    return {submitted_count, last_outputs};
  }

  std::string tune(Seconds duration) override {
    const auto measure_fps = [&](size_t frames_in_flight) {
      frames_in_flight_ = frames_in_flight;
      const auto start = Clock::now();
      const size_t frame_count = run_saturated(2 * duration).frame_count;
      return frame_count / Seconds(Clock::now() - start).count();
    };
    const double intra_frame_fps = measure_fps(1);
    if (measure_fps(core_count_) < intra_frame_fps) frames_in_flight_ = 1;
    return std::to_string(core_count_) +
           (frames_in_flight_ == 1 ? " threads within a frame" : " threads, a frame each");
  }

 private:
  Output process_with_threads(int thread_count, size_t input_index) const {
    const size_t picture_index = input_index % job_.picture_count;
    if (!job_.is_encoding())
      return {.picture_index = picture_index,
              .frame = decode_with_openjpeg(job_.codestreams[input_index], {}, thread_count)};
    return {.picture_index = picture_index,
            .codestream = encode_with_openjpeg(sources_[picture_index], job_.format, job_.workload, thread_count)};
  }

  const Job& job_;
  std::vector<Samples> sources_;
  size_t core_count_ = g_get_num_processors(), frames_in_flight_ = 1;
};

}  // namespace

Baseline get_openjpeg_baseline() {
  return {std::string("OpenJPEG ") + opj_version(),
          [](const Job& job) -> std::unique_ptr<Runner> { return std::make_unique<OpenJpegRunner>(job); }};
}

}  // namespace j2k::bench
