// Runs nvJPEG2000 with the thread count, streams per thread and synchronisation policy that give the highest
// throughput.
#include <nvjpeg2k.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <format>
#include <future>
#include <span>
#include <string>

#include "bench/runners/nvjpeg2000_stream.h"
#include "bench/runners/runner.h"
#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

struct Concurrency {
  size_t thread_count = 1, streams_per_thread = 1;

  size_t get_stream_count() const { return thread_count * streams_per_thread; }
};

// The entries are sorted by memory use.
constexpr std::array<Concurrency, 9> kConcurrencySweep = {
    {{4, 1}, {8, 1}, {16, 1}, {8, 2}, {4, 4}, {32, 1}, {16, 2}, {8, 4}, {32, 2}}};

constexpr std::array<Concurrency, 4> kShortConcurrencySweep = {{{4, 1}, {8, 1}, {16, 1}, {8, 2}}};

std::span<const Concurrency> get_concurrency_sweep(const Workload& workload) {
  if (!workload.is_short_run) return kConcurrencySweep;
  // Above UHD, a few frames saturate the GPU and each needs gigabytes of memory.
  return std::span(kShortConcurrencySweep).first(workload.repeat_count > 1 ? 1 : kShortConcurrencySweep.size());
}

// The policy is set on the context, so that it also applies to synchronisation inside nvJPEG2000.
class ScopedSyncPolicy {
 public:
  explicit ScopedSyncPolicy(bool is_blocking) {
    check_cuda(cudaSetDeviceFlags(is_blocking ? cudaDeviceScheduleBlockingSync : cudaDeviceScheduleSpin));
  }
  ScopedSyncPolicy(const ScopedSyncPolicy&) = delete;
  ScopedSyncPolicy& operator=(const ScopedSyncPolicy&) = delete;
  ~ScopedSyncPolicy() { cudaSetDeviceFlags(cudaDeviceScheduleAuto); }
};

class NvJpeg2000Runner : public Runner {
 public:
  explicit NvJpeg2000Runner(const Job& job) : job_(job), make_stream_(make_stream_factory(job)) {}

  Output process_frame(size_t input_index) override {
    if (streams_.empty()) streams_.push_back(make_stream_());
    streams_[0]->submit_frame(input_index);
    return streams_[0]->wait_for_output();
  }

  ThroughputRun run_saturated(Seconds duration) override {
    ensure_stream_count(concurrency_.get_stream_count());
    const ScopedSyncPolicy policy(is_blocking_);
    const auto deadline = Clock::now() + duration;
    std::atomic<size_t> submitted_count = 0;
    const auto saturate_streams = [&](std::span<const std::unique_ptr<NvJpeg2000Stream>> streams) {
      for (const auto& stream : streams) stream->submit_frame(submitted_count++ % job_.get_input_count());
      size_t oldest_index = 0;
      for (; Clock::now() < deadline; ++oldest_index) {
        NvJpeg2000Stream& stream = *streams[oldest_index % streams.size()];
        stream.wait_for_output();
        stream.submit_frame(submitted_count++ % job_.get_input_count());
      }
      std::vector<Output> last_outputs(streams.size());
      for (Output& output : last_outputs) output = streams[oldest_index++ % streams.size()]->wait_for_output();
      return last_outputs;
    };

    std::vector<std::future<std::vector<Output>>> futures;
    for (size_t i = 0; i < concurrency_.get_stream_count(); i += concurrency_.streams_per_thread) {
      futures.push_back(std::async(std::launch::async, saturate_streams,
                                   std::span(streams_).subspan(i, concurrency_.streams_per_thread)));
    }
    std::vector<Output> last_outputs;
    for (auto& future : futures) std::ranges::move(future.get(), std::back_inserter(last_outputs));
    return {submitted_count, last_outputs};
  }

  std::string tune(Seconds duration) override {
    std::pair best_settings(concurrency_, is_blocking_);
    double best_fps = 0;
    std::string sweep_error;
    for (const Concurrency& concurrency : get_concurrency_sweep(job_.workload)) {
      try {
        ensure_stream_count(concurrency.get_stream_count());
      } catch (const Error& error) {  // A smaller GPU can run out of memory.
        if (best_fps == 0) throw;
        sweep_error =
            "; the sweep ended at " + std::to_string(concurrency.get_stream_count()) + " streams: " + error.what();
        cudaGetLastError();
        break;
      }
      concurrency_ = concurrency;
      for (const bool is_blocking : {false, true}) {
        if (is_blocking && job_.workload.is_short_run) break;
        is_blocking_ = is_blocking;
        const auto start = Clock::now();
        const size_t frame_count = run_saturated(duration).frame_count;
        const double fps = frame_count / Seconds(Clock::now() - start).count();
        g_debug("%zu threads x %zu streams, blocking %d: %.0f fps", concurrency.thread_count,
                concurrency.streams_per_thread, is_blocking, fps);
        if (fps > best_fps) {
          best_fps = fps;
          best_settings = {concurrency, is_blocking};
        }
      }
    }
    std::tie(concurrency_, is_blocking_) = best_settings;
    streams_.resize(concurrency_.get_stream_count());
    return std::to_string(concurrency_.thread_count) + " threads x " + std::to_string(concurrency_.streams_per_thread) +
           " streams, " + (is_blocking_ ? "blocking" : "spinning") + sweep_error;
  }

 private:
  // Each new stream processes every picture once, so that its buffers reach their final size before the measurement.
  void ensure_stream_count(size_t stream_count) {
    std::vector<std::future<std::unique_ptr<NvJpeg2000Stream>>> futures;
    for (size_t i = streams_.size(); i < stream_count; ++i) {
      futures.push_back(std::async(std::launch::async, [this, stream = make_stream_()]() mutable {
        for (size_t picture_index = 0; picture_index < job_.picture_count; ++picture_index) {
          stream->submit_frame(picture_index);
          stream->wait_for_output();
        }
        return std::move(stream);
      }));
    }
    for (auto& future : futures) streams_.push_back(future.get());
  }

  const Job& job_;
  NvJpeg2000StreamFactory make_stream_;
  std::vector<std::unique_ptr<NvJpeg2000Stream>> streams_;
  Concurrency concurrency_;
  bool is_blocking_ = false;
};

}  // namespace

Baseline get_nvjpeg2000_baseline() {
  int major = 0, minor = 0, patch = 0;
  nvjpeg2kGetProperty(MAJOR_VERSION, &major);
  nvjpeg2kGetProperty(MINOR_VERSION, &minor);
  nvjpeg2kGetProperty(PATCH_LEVEL, &patch);
  return {std::format("nvJPEG2000 {}.{}.{}", major, minor, patch),
          [](const Job& job) -> std::unique_ptr<Runner> { return std::make_unique<NvJpeg2000Runner>(job); }};
}

}  // namespace j2k::bench
