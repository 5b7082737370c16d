#include "bench/modes/live.h"

#include <algorithm>
#include <ctime>
#include <deque>
#include <optional>
#include <thread>

#include "bench/inputs/inputs.h"
#include "bench/parallel.h"
#include "bench/runners/pipeline.h"

namespace j2k::bench {
namespace {

constexpr auto kFramePeriod = std::chrono::nanoseconds(std::chrono::seconds(1)) / kLiveFrameRate;
constexpr size_t kWarmUpFrameCount = 30, kMeasuredFrameCount = 300;
// With this many frames over all pairs, 12 exceed the 99th percentile.
constexpr size_t kMinTotalFrameCount = 1200;

struct FrameTimestamps {
  Clock::time_point capture_time;
  std::optional<Clock::time_point> input_time, output_time;
};

class LivePair {
 public:
  LivePair(const Job& job, size_t frame_count)
      : job_(job),
        timestamps_(frame_count),
        pipeline_(job, describe_encoder(job) + " ! " + describe_decoder(job), true,
                  [this](size_t frame_index, PipelineOutput output) {
                    timestamps_[frame_index].output_time = output.time;
                    last_output_ = {frame_index, std::move(output.buffer)};
                  }) {
    for (const Frame& input : job.frames) inputs_.push_back(wrap_in_buffer(input, job));
    pipeline_.start();
  }

  // Pushes frame 0 and waits for its output, as a preroll does.
  void preroll() {
    pipeline_.push(inputs_[0], 0);
    pipeline_.drain();
  }

  // Models a source with a one-frame buffer: a frame is dropped if the encoder has not accepted it before the next
  // capture.
  void push_frames_in_real_time(Clock::time_point start, size_t first_input_index) {
    first_input_index_ = first_input_index;
    for (size_t frame_index = 1; frame_index < timestamps_.size(); ++frame_index) {
      FrameTimestamps& timestamps = timestamps_[frame_index];
      timestamps.capture_time = start + frame_index * kFramePeriod;
      std::this_thread::sleep_until(timestamps.capture_time);
      const auto now = Clock::now();
      if (now >= timestamps.capture_time + kFramePeriod) continue;
      timestamps.input_time = now;
      pipeline_.push(inputs_[get_input_index(frame_index)], frame_index);
    }
    pipeline_.drain();
  }

  const std::vector<FrameTimestamps>& get_timestamps() const { return timestamps_; }

  double compute_last_frame_psnr(const std::vector<Samples>& sources) const {
    return compute_validated_psnr(job_, last_output_.second,
                                  sources[get_input_index(last_output_.first) % job_.picture_count]);
  }

 private:
  size_t get_input_index(size_t frame_index) const {
    return frame_index == 0 ? 0 : (first_input_index_ + frame_index) % inputs_.size();
  }

  const Job& job_;
  std::vector<BufferRef> inputs_;
  size_t first_input_index_ = 0;
  std::vector<FrameTimestamps> timestamps_;
  std::pair<size_t, BufferRef> last_output_;
  // Declared last, so that the pipeline stops before the members that its callbacks use are destroyed.
  Pipeline pipeline_;
};

std::map<std::string, double> compute_live_metrics(const std::deque<LivePair>& pairs, size_t warm_up_frame_count) {
  size_t frame_count = 0, dropped_count = 0, late_count = 0, warm_up_miss_count = 0;
  std::vector<double> latencies, wake_delays;
  for (const LivePair& pair : pairs) {
    for (size_t frame_index = 1; frame_index < pair.get_timestamps().size(); ++frame_index) {
      const auto& [capture_time, input_time, output_time] = pair.get_timestamps()[frame_index];
      const bool is_late = output_time && *output_time > capture_time + kFramePeriod;
      if (frame_index <= warm_up_frame_count) {
        warm_up_miss_count += !output_time || is_late;
        continue;
      }
      ++frame_count;
      dropped_count += !output_time;
      late_count += is_late;
      if (input_time) wake_delays.push_back(1e3 * Seconds(*input_time - capture_time).count());
      if (output_time) latencies.push_back(1e3 * Seconds(*output_time - *input_time).count());
    }
  }
  return {{"pairs", pairs.size()},
          {"frames", frame_count},
          {"dropped", dropped_count},
          {"late", late_count},
          {"missed_while_settling", warm_up_miss_count},
          {"median_ms", compute_percentile(latencies, 50)},
          {"p99_ms", compute_percentile(latencies, 99)},
          {"max_ms", compute_percentile(latencies, 100)},
          {"host_wake_p99_ms", compute_percentile(wake_delays, 99)},
          {"host_wake_max_ms", compute_percentile(wake_delays, 100)}};
}

}  // namespace

bool run_live_pairs(Session& session, const Workload& workload) {
  const size_t pair_count = workload.live_pair_count;
  Machine& machine = session.get_machine();
  const Inputs inputs(machine, workload, session.get_pictures(), nullptr);
  const Job job = inputs.make_size_limited_job();
  const size_t size_divisor = session.get_options().size_divisor,
               warm_up_frame_count = kWarmUpFrameCount / size_divisor;
  const double memory_before = machine.get_used_device_bytes();
  std::deque<LivePair> pairs;
  const size_t measured_frame_count = std::max(kMeasuredFrameCount, kMinTotalFrameCount / pair_count) / size_divisor;
  while (pairs.size() < pair_count) pairs.emplace_back(job, 1 + warm_up_frame_count + measured_frame_count);
  run_in_parallel(pair_count, [&](size_t i) { pairs[i].preroll(); });

  const std::clock_t cpu_start = std::clock();
  const auto start = Clock::now();
  run_in_parallel(pair_count, [&](size_t i) { pairs[i].push_frames_in_real_time(start, i); });
  const double cpu_load = (std::clock() - cpu_start) / Seconds(Clock::now() - start).count() / CLOCKS_PER_SEC;

  CaseResult result{workload.name, "both"};
  result.metrics = compute_live_metrics(pairs, warm_up_frame_count);
  result.metrics["cores"] = cpu_load;
  result.metrics["device_mib"] = (machine.get_used_device_bytes() - memory_before) / (1 << 20);
  double min_psnr = INFINITY;
  for (const LivePair& pair : pairs)
    min_psnr = std::min(min_psnr, pair.compute_last_frame_psnr(inputs.get_expected_samples()));
  result.metrics["least_psnr"] = min_psnr;
  session.record_result(result);
  return true;
}

}  // namespace j2k::bench
