// Measures the throughput and latency of one Runner.
#pragma once

#include <cmath>
#include <map>
#include <string>

#include "bench/output_validator.h"
#include "bench/runners/runner.h"

namespace j2k::bench {

struct StageTime {
  // Both times are per frame. In a saturated run, the stages of different batches overlap.
  double latency_us = 0, saturated_us = 0;
};

struct Measurement {
  double fps = 0;
  double cpu_load = 0;  // Process CPU time divided by wall-clock time.
  double latency_ms = NAN, latency_p99_ms = NAN;
  double device_mib = 0;  // Device memory that the runner allocated, including a decoder's output frames.
  double pcie_gb_s = 0;   // PCIe throughput of the codestreams, or of the pixels if those are transferred too.
  ValidationResult validation;
  std::string tuning;
  std::map<std::string, StageTime> stages;
};

double compute_percentile(std::vector<double> values, size_t percent);

// `duration` is the length of the throughput run; warm-up, tuning and the latency run scale with it.
Measurement measure_runner(RunnerFactory make_runner, const Job& job, OutputValidator& validator, Seconds duration,
                           bool measures_stages);

}  // namespace j2k::bench
