// State shared by the cases that run in one process.
#pragma once

#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/inputs/pictures.h"
#include "bench/options.h"
#include "bench/report.h"

namespace j2k::bench {

class Session {
 public:
  // `results_file` receives one line of JSON per result. `prints_header` is true for the first Session of a run.
  Session(const Options& options, SourcePictures& pictures, std::FILE* results_file, bool prints_header)
      : options_(options), pictures_(pictures), results_file_(results_file), prints_header_(prints_header) {}

  const Options& get_options() const { return options_; }
  SourcePictures& get_pictures() const { return pictures_; }
  // The first call creates the CUDA context.
  Machine& get_machine();
  const Baseline& get_baseline();

  // Prints the metrics of `result`, stores it, and writes it as JSON. `mode` replaces that of the options.
  void record_result(const CaseResult& result, std::optional<Mode> mode = std::nullopt);
  // Returns a result that this process has recorded, or null.
  const CaseResult* find_result(const std::string& workload, const std::string& direction) const;

 private:
  const Options& options_;
  SourcePictures& pictures_;
  std::FILE* results_file_;
  bool prints_header_;
  std::optional<Machine> machine_;
  Baseline baseline_;
  std::vector<CaseResult> results_;
};

struct Case {
  std::string name;
  std::function<bool(Session&)> run;  // Returns whether every run completed with valid output.
};

}  // namespace j2k::bench
