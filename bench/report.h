// Output of results as a text table and as JSON.
#pragma once

#include <map>
#include <string>

#include "bench/measure.h"

namespace j2k::bench {

inline constexpr const char* kBaselineName = "rival";

// The results of one workload in one direction.
struct CaseResult {
  std::string workload;
  const char* direction;
  std::map<std::string, Measurement> runs = {};                 // The key is the name in the printed line.
  std::map<std::string, std::string> missing_run_reasons = {};  // Has the same keys as `runs`.
  std::map<std::string, double> metrics = {};                   // Additional measurements; each key includes the unit.
};

void print_header();
// Prints `result.runs[name]`, with its ratios to the baseline if there is a valid baseline run.
void print_run(const CaseResult& result, const std::string& name, bool prints_stages);
// Prints `result.missing_run_reasons[name]`.
void print_missing_run(const CaseResult& result, const std::string& name);
void print_metrics(const CaseResult& result);

// Returns null if the run is missing or its output was invalid.
const Measurement* find_valid_run(const CaseResult& result, const std::string& name);

// Returns a single-line JSON object. Its top-level `fps`, `latency_ms` and `cores` come from the element run, and are
// null if that run is missing or invalid.
std::string to_json(const CaseResult& result, const char* mode, const std::string& machine_name,
                    const std::string& baseline_name);

}  // namespace j2k::bench
