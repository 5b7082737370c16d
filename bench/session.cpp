#include "bench/session.h"

#include <glib.h>

#include <fstream>
#include <print>
#include <utility>

#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

void write_json_array(std::FILE* json_lines, const std::string& path) {
  std::ofstream file(path);
  std::fseek(json_lines, 0, SEEK_SET);
  g_autofree char* line = nullptr;
  size_t capacity = 0;
  file << "[\n";
  for (const char* separator = ""; getline(&line, &capacity, json_lines) > 0;)
    file << std::exchange(separator, ",") << line;
  if (!(file << "]\n" << std::flush)) throw Error(ErrorCode::invalid_argument, "cannot write the --json file ", path);
}

}  // namespace

Machine& Session::get_machine() {
  if (machine_) return *machine_;
  machine_.emplace(options_.mode != Mode::cpu);
  if (options_.mode == Mode::cpu) {
    baseline_ = get_openjpeg_baseline();
  } else if (options_.mode == Mode::live || options_.mode == Mode::jobs) {
    baseline_ = {"none"};
  } else {
    baseline_ = machine_->has_gpu() ? get_nvjpeg2000_baseline() : Baseline{"none (no GPU)"};
  }
  if (prints_header_) {
    std::println("Machine: {}\nRival: {}\n", machine_->get_name(), baseline_.name);
    print_header();
  }
  return *machine_;
}

const Baseline& Session::get_baseline() {
  get_machine();
  return baseline_;
}

void Session::record_result(const CaseResult& result, std::optional<Mode> mode) {
  print_metrics(result);
  const std::string line =
      to_json(result, get_name(mode.value_or(options_.mode)), machine_ ? machine_->get_name() : "", baseline_.name);
  // GCC 16's std::print loses output if the last operation on the file was a read.
  std::fputs((line + '\n').c_str(), results_file_);
  std::fflush(results_file_);
  results_.push_back(result);
  // The file is rewritten after each result, so that an interrupted run keeps its results.
  if (!options_.json_path.empty()) write_json_array(results_file_, options_.json_path);
}

const CaseResult* Session::find_result(const std::string& workload, const std::string& direction) const {
  for (const CaseResult& result : results_) {
    if (result.workload == workload && result.direction == direction) return &result;
  }
  return nullptr;
}

}  // namespace j2k::bench
