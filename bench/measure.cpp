#include "bench/measure.h"

#include <algorithm>
#include <ctime>
#include <vector>

namespace j2k::bench {
namespace {

// Runs long enough to fill the pools, then until two consecutive rounds allocate no memory. A pinned pool may grow by
// only one frame per round.
void warm_up(Runner& runner, const Machine& machine, Seconds round_duration) {
  constexpr int kMaxRoundCount = 50;
  runner.run_saturated(5 * round_duration);
  for (int i = 0, stable_round_count = 0; i < kMaxRoundCount && stable_round_count < 2; ++i) {
    const size_t device_bytes = machine.get_used_device_bytes();
    const double host_mib = get_resident_mib();
    runner.run_saturated(round_duration);
    stable_round_count = machine.get_used_device_bytes() == device_bytes && get_resident_mib() < host_mib + 1
                             ? stable_round_count + 1
                             : 0;
  }
}

// Returns single-frame latencies in milliseconds, with the same number of measurements for each picture.
std::vector<double> measure_latencies(Runner& runner, const Job& job, Seconds duration) {
  std::vector<double> latencies;
  const auto deadline = Clock::now() + duration;
  for (size_t i = 0; i == 0 || i % job.picture_count != 0 || Clock::now() < deadline; ++i) {
    const auto start = Clock::now();
    latencies.push_back(1e3 * Seconds(runner.process_frame(i % job.get_input_count()).completion_time - start).count());
  }
  return latencies;
}

// Stage timings need a separate run, because collecting them slows the codec.
std::map<std::string, StageTime> measure_stages(Runner& runner, const Job& job, Stats& stats, Seconds duration) {
  stats.collect_timings = true;
  const size_t latency_frame_count = measure_latencies(runner, job, duration).size();
  Stats::Timings latency_timings = stats.get_timings();
  const size_t saturated_frame_count = runner.run_saturated(duration).frame_count;
  std::map<std::string, StageTime> stages;
  for (const auto& [name, total] : stats.get_timings()) {
    stages[name] = {1e6 * latency_timings[name] / latency_frame_count,
                    1e6 * (total - latency_timings[name]) / saturated_frame_count};
  }
  return stages;
}

}  // namespace

double compute_percentile(std::vector<double> values, size_t percent) {
  std::ranges::sort(values);
  return values.empty() ? NAN : values[std::min(values.size() * percent / 100, values.size() - 1)];
}

Measurement measure_runner(RunnerFactory make_runner, const Job& job, OutputValidator& validator, Seconds duration,
                           bool measures_stages) {
  Measurement result;
  const double memory_before = job.machine.get_used_device_bytes();
  const auto runner = make_runner(job);
  result.tuning = runner->tune(duration / 8);
  warm_up(*runner, job.machine, duration / 10);

  {
    const std::clock_t cpu_start = std::clock();
    const auto start = Clock::now();
    const ThroughputRun throughput_run = runner->run_saturated(duration);
    const double elapsed = Seconds(Clock::now() - start).count();
    result.cpu_load = (std::clock() - cpu_start) / elapsed / CLOCKS_PER_SEC;
    result.fps = throughput_run.frame_count / elapsed;
    result.device_mib = (job.machine.get_used_device_bytes() - memory_before) / (1 << 20);
    result.validation = validator.validate(job, *runner, throughput_run.last_outputs);
    if (job.machine.has_gpu()) result.pcie_gb_s = result.fps * result.validation.mean_bytes / 1e9;
  }

  if (!job.workload.is_short_run) {
    // Warm-up: the device has been idle, and may not have run a batch of one frame yet.
    measure_latencies(*runner, job, duration / 50);
    const std::vector<double> latencies = measure_latencies(*runner, job, duration / 4);
    result.latency_ms = compute_percentile(latencies, 50);
    result.latency_p99_ms = compute_percentile(latencies, 99);
  }
  if (measures_stages && runner->get_stats())
    result.stages = measure_stages(*runner, job, *runner->get_stats(), duration / 5);
  return result;
}

}  // namespace j2k::bench
