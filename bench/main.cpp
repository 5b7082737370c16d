// Benchmarks cudaj2k, through the library and the elements, against a baseline codec. See docs/benchmark.md.
#include <gst/gst.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <print>

#include "bench/jobs/job_benchmark.h"
#include "bench/modes/live.h"
#include "bench/modes/rtp.h"
#include "bench/modes/soak.h"
#include "bench/modes/startup.h"
#include "bench/modes/workload_benchmark.h"
#include "bench/quality/quality_sweep.h"
#include "bench/session.h"
#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

// State shared between the parent process and the running child process.
struct Progress {
  size_t next_case_index = 0;
  bool all_passed = true;
};

// In Mode::extended and Mode::jobs, runs cases until a device error occurs. In other modes runs one case, so that each
// has its own process.
void run_cases(const std::vector<Case>& cases, Session session, Progress& progress) {
  gst_init(nullptr, nullptr);
  while (progress.next_case_index < cases.size()) {
    const Case& current_case = cases[progress.next_case_index++];
    const auto start = Clock::now();
    try {
      progress.all_passed &= current_case.run(session);
    } catch (const std::exception& error) {
      CaseResult result{current_case.name, ""};
      result.missing_run_reasons["element"] = std::string("FAILED: ") + error.what();
      print_missing_run(result, "element");
      session.record_result(result);
      progress.all_passed = false;
    }
    g_debug("%s took %.1f s", current_case.name.c_str(), Seconds(Clock::now() - start).count());
    const Mode mode = session.get_options().mode;
    if ((mode != Mode::extended && mode != Mode::jobs) || !session.get_machine().is_operational()) break;
  }
}

// Returns whether all cases passed. A device error makes CUDA unusable in its process, so later cases run in a new
// child process.
bool run_in_child_processes(const std::vector<Case>& cases, const std::function<void(Progress&)>& run_remaining_cases) {
  void* const shared_memory =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared_memory == MAP_FAILED)
    throw Error(ErrorCode::device_failure, "mmap of the shared progress state failed: ", std::strerror(errno));
  Progress& progress = *new (shared_memory) Progress;
  // A single case runs in this process, so that debuggers and profilers can attach to it.
  if (cases.size() == 1) run_remaining_cases(progress);
  while (progress.next_case_index < cases.size()) {
    const size_t first_case_index = progress.next_case_index;
    const pid_t child = fork();
    if (child == 0) {
      run_remaining_cases(progress);
      std::exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
      throw Error(ErrorCode::device_failure, "fork or waitpid failed: ", std::strerror(errno));
    progress.next_case_index = std::max(progress.next_case_index, first_case_index + 1);
    progress.all_passed &= status == 0;
    if (WIFSIGNALED(status)) {
      std::println("{} FAILED: {}", cases[progress.next_case_index - 1].name,
                   WTERMSIG(status) == SIGALRM ? "timeout" : strsignal(WTERMSIG(status)));
    }
  }
  return progress.all_passed;
}

std::vector<Case> make_cases(const Options& options) {
  std::vector<Case> cases;
  cases.reserve(options.jobs.size());
  const auto job_benchmark = options.jobs.empty() ? nullptr : std::make_shared<JobBenchmark>(options);
  for (size_t i = 0; i < options.jobs.size(); ++i) {
    cases.push_back({options.jobs[i].name, [=](Session& session) { return job_benchmark->run_job(session, i); }});
  }
  for (const Workload& workload : options.workloads) {
    if (workload.live_pair_count > 0) {
      cases.push_back({workload.name, [&](Session& session) { return run_live_pairs(session, workload); }});
    } else if (workload.rtp) {
      cases.push_back({workload.name, [&](Session& session) { return run_rtp_case(session, workload); }});
    } else if (workload.soak_frame_count > 0) {
      cases.push_back({workload.name, [&](Session& session) { return run_soak(session, workload); }});
    } else if (workload.is_startup) {
      for (const Direction direction : options.directions) {
        // The quantiser step search of Direction::encode would warm up the device.
        if (direction != Direction::encode_rate && direction != Direction::decode) continue;
        cases.push_back(
            {workload.name, [&, direction](Session& session) { return run_startup(session, workload, direction); }});
      }
    } else {
      cases.push_back({workload.name, [&](Session& session) { return run_workload(session, workload); }});
    }
  }
  return cases;
}

bool run_benchmark(const Options& options) {
  const bool uses_generated_pictures = options.picture_directory.empty();
  const auto start = Clock::now();
  SourcePictures pictures(options.picture_directory);
  std::println("Pictures: {} {}{}", pictures.size(),
               uses_generated_pictures ? "generated patterns; --pictures DIR takes photographs" : "from ",
               options.picture_directory);
  if (options.mode == Mode::quality) return run_quality_sweep(options, pictures);

  // The child processes inherit this file, which is deleted on exit.
  std::FILE* const results_file = std::tmpfile();
  if (!results_file)
    throw Error(ErrorCode::device_failure, "cannot create the temporary results file: ", std::strerror(errno));
  const std::vector<Case> cases = make_cases(options);
  const bool all_passed = run_in_child_processes(cases, [&](Progress& progress) {
    run_cases(cases, Session(options, pictures, results_file, progress.next_case_index == 0), progress);
  });
  std::println("\n{} cases in {:.0f} s", cases.size(), Seconds(Clock::now() - start).count());
  return all_passed;
}

}  // namespace
}  // namespace j2k::bench

int main(int argc, char** argv) try {
  // Line buffering keeps a fork from duplicating output, and a crash from losing it.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return j2k::bench::run_benchmark(j2k::bench::parse_options(argc, argv)) ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::println(stderr, "cudaj2k-bench: {}", error.what());
  return EXIT_FAILURE;
}
