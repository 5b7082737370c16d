#include "bench/modes/workload_benchmark.h"

#include "bench/cpu_affinity.h"
#include "bench/inputs/inputs.h"
#include "codec/api/runtime.h"
#include "gst/common/caps/raw_caps.h"

namespace j2k::bench {
namespace {

class WorkloadBenchmark {
 public:
  WorkloadBenchmark(Session& session, const Workload& workload)
      : session_(session),
        options_(session.get_options()),
        make_baseline_runner_(workload.has_baseline() ? session.get_baseline().make_runner : nullptr),
        inputs_(session.get_machine(), workload, session.get_pictures(), make_baseline_runner_),
        validator_(inputs_.get_expected_samples(), workload.is_decode_only() ? nullptr
                                                   : make_baseline_runner_   ? make_baseline_runner_
                                                                             : make_library_runner) {}

  bool run() {
    for (const Direction direction : options_.directions) {
      if (!is_applicable(direction)) continue;
      session_.record_result(direction > Direction::decode ? measure_transcoding(direction)
                                                           : measure_direction(direction));
    }
    return all_passed_;
  }

 private:
  bool is_applicable(Direction direction) const {
    if (workload_.dxt) return direction == Direction::encode;
    if (direction > Direction::decode) return workload_.is_transcoded;
    if (direction == Direction::decode) return true;
    if (workload_.is_decode_only() || (options_.mode == Mode::cpu && workload_.coder == Coder::ht)) return false;
    if (direction == Direction::encode) return true;
    return !workload_.is_lossless() &&
           (options_.mode == Mode::main || options_.mode == Mode::cpu || workload_.encoded_layer_count != 0);
  }

  bool is_applicable(const Interface& interface, Direction direction) const {
    if (interface.codestream_memory == HostMemory::pageable)
      return direction == Direction::decode && options_.mode == Mode::main;
    if (workload_.has_half_floats) return interface.make_runner == make_library_runner;
    return options_.mode != Mode::live || interface.make_runner == make_element_runner;
  }

  CaseResult measure_direction(Direction direction) {
    CaseResult result{workload_.name, get_name(direction)};
    if (make_baseline_runner_ && options_.measures_baseline && !workload_.dxt) measure_baseline(result, direction);
    for (const Interface& interface : options_.interfaces) {
      if (!is_applicable(interface, direction)) continue;
      measure_interface(result, interface.name, interface.make_runner, validator_, [&] {
        if (direction == Direction::encode_rate) return inputs_.make_size_limited_job();
        if (direction == Direction::encode) return inputs_.get_cudaj2k_job();
        return inputs_.get_decoding_job(std::max(interface.codestream_memory, workload_.codestream_memory));
      });
    }
    if (session_.get_machine().has_gpu() && !workload_.is_short_run) add_pcie_metrics(result, direction);
    add_relative_metrics(result);
    return result;
  }

  // The run `part1` is the library's Part 1 half alone: decoding the same input, or encoding the same output. The
  // baseline takes no part.
  CaseResult measure_transcoding(Direction direction) {
    CaseResult result{workload_.name, get_name(direction)};
    OutputValidator validator(inputs_.get_expected_samples(), make_library_runner);
    const auto make_job = [&] { return inputs_.make_transcoding_job(direction); };
    measure_interface(result, "part1", make_library_runner, validator, [&] {
      if (direction == Direction::to_part1) return inputs_.make_transcoding_source_job();
      Job job = make_job();
      job.direction = Direction::decode;
      return job;
    });
    for (const Interface& interface : options_.interfaces) {
      if (is_applicable(interface, direction))
        measure_interface(result, interface.name, interface.make_runner, validator, make_job);
    }
    const Measurement *part1_run = find_valid_run(result, "part1"), *library_run = find_valid_run(result, "library");
    if (part1_run && library_run) {
      result.metrics = {{"speed_ratio", library_run->fps / part1_run->fps},
                        {"size_ratio", library_run->validation.mean_bytes / part1_run->validation.mean_bytes}};
    }
    return result;
  }

  // The baseline has one encoding mode, so its result is reused for Direction::encode and Direction::encode_rate.
  void measure_baseline(CaseResult& result, Direction direction) {
    if (direction == Direction::decode) {
      measure_interface(result, kBaselineName, make_baseline_runner_, validator_,
                        [&] { return inputs_.get_decoding_job(workload_.codestream_memory); });
    } else if (!baseline_encode_runs_.empty()) {
      result.runs = baseline_encode_runs_;
    } else {
      measure_interface(result, kBaselineName, make_baseline_runner_, validator_,
                        [&] { return inputs_.get_baseline_job(); });
      baseline_encode_runs_ = result.runs;
    }
  }

  void measure_interface(CaseResult& result, const std::string& name, RunnerFactory make_runner,
                         OutputValidator& validator, const std::function<Job()>& make_job) {
    try {
      const Job job = make_job();
      const ScopedCpuAffinity affinity(name == kBaselineName ? 0 : options_.core_count);
      const Seconds duration = options_.duration * (workload_.is_short_run ? 2.0 / 3 : 1) * workload_.repeat_count;
      Measurement run =
          measure_runner(make_runner, job, validator, duration, options_.prints_stages || options_.mode == Mode::main);
      if (make_runner == make_element_runner && job.machine.has_gpu() && !is_cuda_memory_format(workload_.format)) {
        run.tuning = "system memory";
        run.pcie_gb_s = 0;
        for (const auto [row_bytes, row_count] : job.format.get_plane_sizes())
          run.pcie_gb_s += run.fps * row_bytes * row_count / 1e9;
      }
      all_passed_ &= run.validation.error_message.empty();
      result.runs.emplace(name, run);
      print_run(result, name, options_.prints_stages);
    } catch (const Error& error) {
      const bool is_unsupported_by_baseline = name == kBaselineName && error.get_code() == ErrorCode::unsupported;
      result.missing_run_reasons[name] =
          std::string(is_unsupported_by_baseline ? "unsupported: " : "FAILED: ") + error.what();
      print_missing_run(result, name);
      all_passed_ &= is_unsupported_by_baseline;
    }
  }

  void add_pcie_metrics(CaseResult& result, Direction direction) {
    const Measurement* element = find_valid_run(result, "element");
    if (!element) return;
    const bool transfers_pixels = !is_cuda_memory_format(workload_.format);
    const bool to_device = (direction == Direction::decode) != transfers_pixels;
    const double pcie_limit_gb_s =
        session_.get_machine().measure_pcie_bandwidth(to_device ? CopyKind::to_device : CopyKind::to_host);
    result.metrics = {{"bus_gb_s", element->pcie_gb_s},
                      {"bus_limit_gb_s", pcie_limit_gb_s},
                      {"bus_share", element->pcie_gb_s / pcie_limit_gb_s}};
  }

  // Uses the library runs, because their planes are in device memory for every pixel format.
  void add_relative_metrics(CaseResult& result) const {
    const CaseResult* reference_result = session_.find_result(workload_.reference_workload, result.direction);
    const Measurement* reference_run = reference_result ? find_valid_run(*reference_result, "library") : nullptr;
    const Measurement* library_run = find_valid_run(result, "library");
    if (!reference_run || !library_run) return;
    const double area_ratio = workload_.repeat_count * workload_.repeat_count;
    result.metrics["relative_time"] = reference_run->fps / library_run->fps / area_ratio;
    if (workload_.repeat_count > 1 && reference_run->device_mib > 0)
      result.metrics["relative_memory"] = library_run->device_mib / reference_run->device_mib / area_ratio;
  }

  Session& session_;
  const Options& options_;
  RunnerFactory make_baseline_runner_;
  Inputs inputs_;
  const Workload& workload_ = inputs_.get_workload();
  OutputValidator validator_;
  decltype(CaseResult::runs) baseline_encode_runs_;
  bool all_passed_ = true;
};

}  // namespace

bool run_workload(Session& session, const Workload& workload) { return WorkloadBenchmark(session, workload).run(); }

}  // namespace j2k::bench
