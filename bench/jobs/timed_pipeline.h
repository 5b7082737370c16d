// Times one pipeline or command of a job, and validates its output.
#pragma once

#include "bench/jobs/job_sources.h"

namespace j2k::bench {

// The measurement's `validation` reports invalid output. Throws Error if the pipeline fails.
Measurement measure_pipeline(const RunSpec& spec, const JobSource& source, const Machine& machine,
                             const PipelineLauncher& launcher, const WorkDirectory& directory, Seconds duration);
// Runs `cudaj2k` from the PATH, and times it from its start to its exit.
Measurement measure_command(const RunSpec& spec, const JobSource& source, const PipelineLauncher& launcher,
                            const WorkDirectory& directory);

}  // namespace j2k::bench
