// The --jobs mode: whole pipelines, each beside its limit and its old recipe.
#pragma once

#include <future>
#include <map>
#include <string>

#include "bench/jobs/job_sources.h"

namespace j2k::bench {

// Construct it before the cases fork. Each process generates the sources of the jobs that it runs.
class JobBenchmark {
 public:
  explicit JobBenchmark(const Options& options) : options_(options), directory_(options.temporary_directory) {}

  // Runs `options.jobs[job_index]`. Returns whether every run was skipped or had valid output.
  bool run_job(Session& session, size_t job_index);

 private:
  void generate_sources(Session& session, size_t job_index);
  void record_startup_time(CaseResult& result, const RunSpec& recipe, const RunSpec& short_recipe) const;
  bool record_limit(Session& session, CaseResult& result, const WholeJob& job);
  bool record_run(Session& session, CaseResult& result, const std::string& name, const RunSpec& spec, Seconds duration);
  Measurement measure_run(Machine& machine, const RunSpec& spec, Seconds duration) const;

  const Options& options_;
  WorkDirectory directory_;
  PipelineLauncher launcher_;
  std::map<std::string, std::shared_future<JobSource>> sources_;  // Each future is ready, and may hold an error.
  std::map<std::string, Measurement> measurements_;               // Jobs that have the same limit share its run.
};

}  // namespace j2k::bench
