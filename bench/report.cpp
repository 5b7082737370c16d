#include "bench/report.h"

#include <cmath>
#include <iomanip>
#include <print>
#include <sstream>
#include <utility>

namespace j2k::bench {
namespace {

void print_label(const std::string& workload, const char* direction, const char* name) {
  std::print("{:<17} {:<11} {:<8} ", workload, direction, name);
}

std::string format_json_number(double value) { return std::isfinite(value) ? std::to_string(value) : "null"; }

std::string format_json_field(const Measurement* run, double Measurement::* field) {
  return run ? format_json_number(run->*field) : "null";
}

template <class Map>
void write_object(std::ostream& json, const Map& map, const auto& write_value) {
  json << "{";
  for (const char* separator = ""; const auto& [name, value] : map) {
    json << std::exchange(separator, ", ") << std::quoted(name) << ": ";
    write_value(value);
  }
  json << "}";
}

// Prints spaces if `value` is NaN, which means not measured.
void print_number(int width, int decimal_count, double value) {
  std::isnan(value) ? std::print("{:{}} ", "", width) : std::print("{:{}.{}f} ", value, width, decimal_count);
}

void write_run(std::ostream& json, const Measurement& run) {
  json << R"({"fps": )" << run.fps << R"(, "latency_ms": )" << format_json_number(run.latency_ms)
       << R"(, "latency_p99_ms": )" << format_json_number(run.latency_p99_ms) << R"(, "cores": )"
       << format_json_number(run.cpu_load) << R"(, "device_mib": )" << format_json_number(run.device_mib)
       << R"(, "bus_gb_s": )" << run.pcie_gb_s << R"(, "bytes": )" << std::lround(run.validation.mean_bytes)
       << R"(, "fault": )" << std::quoted(run.validation.error_message) << R"(, "tuning": )" << std::quoted(run.tuning)
       << R"(, "psnr": [)";
  for (const char* separator = ""; const double psnr : run.validation.psnr)
    json << std::exchange(separator, ", ") << format_json_number(psnr);
  json << R"(], "stages": )";
  write_object(json, run.stages, [&](const StageTime& time) {
    json << R"({"lone_us": )" << time.latency_us << R"(, "loaded_us": )" << time.saturated_us << "}";
  });
  json << "}";
}

}  // namespace

const Measurement* find_valid_run(const CaseResult& result, const std::string& name) {
  const auto run = result.runs.find(name);
  return run != result.runs.end() && run->second.validation.error_message.empty() ? &run->second : nullptr;
}

void print_header() {
  print_label("workload", "", "");
  std::println("{:>8} {:>7} {:>8} {:>8} {:>7} {:>5} {:>7} {:>9}  {}", "fps", "x rival", "lone ms", "p99 ms", "x rival",
               "cores", "GPU MiB", "bytes", "PSNR of each picture");
}

void print_run(const CaseResult& result, const std::string& name, bool prints_stages) {
  const Measurement& run = result.runs.at(name);
  const Measurement* baseline = name == kBaselineName ? nullptr : find_valid_run(result, kBaselineName);
  const auto print_ratio = [&](double Measurement::* field) {
    print_number(7, 2, baseline ? run.*field / baseline->*field : NAN);
  };
  print_label(result.workload, result.direction, name.c_str());
  std::print("{:8.1f} ", run.fps);
  print_ratio(&Measurement::fps);
  print_number(8, 3, run.latency_ms);
  print_number(8, 3, run.latency_p99_ms);
  print_ratio(&Measurement::latency_ms);
  print_number(5, 1, run.cpu_load);
  print_number(7, 0, run.device_mib);
  print_number(9, 0, run.validation.mean_bytes);
  for (const double psnr : run.validation.psnr) std::isinf(psnr) ? std::print(" exact") : std::print(" {:5.2f}", psnr);
  if (!run.tuning.empty()) std::print("  ({})", run.tuning);
  if (!run.validation.error_message.empty()) std::print("  WRONG: {}", run.validation.error_message);
  std::println();
  if (!prints_stages) return;
  for (const auto& [stage, time] : run.stages) {
    std::println("    {:<28} {:10.1f} us latency {:10.1f} us saturated", stage, time.latency_us, time.saturated_us);
  }
}

void print_missing_run(const CaseResult& result, const std::string& name) {
  print_label(result.workload, result.direction, name.c_str());
  std::println("{}", result.missing_run_reasons.at(name));
}

void print_metrics(const CaseResult& result) {
  if (result.metrics.empty()) return;
  print_label(result.workload, result.direction, "");
  for (const auto& [name, value] : result.metrics) std::print(" {}={:.5g}", name, value);
  std::println();
}

std::string to_json(const CaseResult& result, const char* mode, const std::string& machine_name,
                    const std::string& baseline_name) {
  const Measurement* element = find_valid_run(result, "element");
  const Measurement* baseline = find_valid_run(result, kBaselineName);
  std::ostringstream json;
  json << R"({"workload": )" << std::quoted(result.workload) << R"(, "direction": )" << std::quoted(result.direction)
       << R"(, "fps": )" << format_json_field(element, &Measurement::fps)                       //
       << R"(, "latency_ms": )" << format_json_field(element, &Measurement::latency_ms)         //
       << R"(, "cores": )" << format_json_field(element, &Measurement::cpu_load)                //
       << R"(, "rival_fps": )" << format_json_field(baseline, &Measurement::fps)                //
       << R"(, "rival_latency_ms": )" << format_json_field(baseline, &Measurement::latency_ms)  //
       << R"(, "machine": )" << std::quoted(machine_name) << R"(, "rival": )" << std::quoted(baseline_name)
       << R"(, "mode": )" << std::quoted(mode) << R"(, "runs": )";
  write_object(json, result.runs, [&](const Measurement& run) { write_run(json, run); });
  json << R"(, "absences": )";
  write_object(json, result.missing_run_reasons, [&](const std::string& reason) { json << std::quoted(reason); });
  json << R"(, "figures": )";
  write_object(json, result.metrics, [&](double value) { json << format_json_number(value); });
  json << "}";
  return json.str();
}

}  // namespace j2k::bench
