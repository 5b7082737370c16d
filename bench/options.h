// The benchmark's command line.
#pragma once

#include <string>
#include <vector>

#include "bench/inputs/workloads.h"
#include "bench/jobs/job_list.h"
#include "bench/quality/quality_codecs.h"
#include "bench/runners/runner.h"

namespace j2k::bench {

// An API through which cudaj2k is measured.
struct Interface {
  const char* name;
  RunnerFactory make_runner;
  HostMemory codestream_memory;
};

const char* get_name(Mode mode);
const char* get_name(Direction direction);

struct Options {
  Mode mode = Mode::main;
  std::string picture_directory;  // Empty selects generated pictures.
  std::string movie_directory;
  std::string temporary_directory;  // Empty selects the default of WorkDirectory.
  std::string json_path;
  // The mode selects one of these three lists, or the first two, and the others are empty.
  std::vector<Workload> workloads;
  std::vector<WholeJob> jobs;
  std::vector<QualityCodec> quality_codecs;
  std::vector<Direction> directions;
  std::vector<Interface> interfaces;
  Seconds duration{1};
  uint32_t size_divisor = 1;
  uint32_t core_count = 0;  // The CPU cores that cudaj2k may use; 0 means all.
  bool measures_baseline = true;
  bool prints_stages = false;
};

// Throws Error if the command line is invalid.
Options parse_options(int argc, char** argv);

}  // namespace j2k::bench
