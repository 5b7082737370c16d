#include "bench/jobs/job_benchmark.h"

#include <unistd.h>

#include <cmath>
#include <format>
#include <span>
#include <utility>

#include "bench/jobs/io_limits.h"
#include "bench/jobs/timed_pipeline.h"
#include "codec/api/runtime.h"
#include "gst/common/gst_ptr.h"

namespace j2k::bench {
namespace {

// A pipeline that has timed out can also block when it stops. SIGALRM then ends the process, and the remaining jobs run
// in a new one.
class ScopedAlarm {
 public:
  explicit ScopedAlarm(Seconds timeout) { alarm(std::ceil(timeout.count())); }
  ~ScopedAlarm() { alarm(0); }
  ScopedAlarm(const ScopedAlarm&) = delete;
  ScopedAlarm& operator=(const ScopedAlarm&) = delete;
};

std::vector<RunSpec> list_limit_parts(const WholeJob& job, size_t frame_bytes, bool has_gpu) {
  const SourceSpec& source = job.recipe.source;
  std::vector<RunSpec> parts = {job.limit};
  if (source.storage == Storage::image_files && has_gpu)
    parts.push_back({.label = "a pinned copy over the bus", .source = source, .kind = RunKind::upload});
  if (source.storage == Storage::mxf || source.storage == Storage::package)
    parts.push_back({.label = "reading the input", .source = source, .kind = RunKind::file_reading});
  if (frame_bytes == 0) return parts;  // The recipe has failed.
  if (job.recipe.output != Storage::memory) {
    parts.push_back({.label = "writing the output",
                     .source = source,
                     .output = job.recipe.output,
                     .kind = RunKind::file_writing,
                     .frame_bytes = frame_bytes});
  }
  if (job.hashing != Hashing::none)
    parts.push_back({.label = "SHA-1", .source = source, .kind = RunKind::hashing, .frame_bytes = frame_bytes});
  return parts;
}

}  // namespace

bool JobBenchmark::run_job(Session& session, size_t job_index) {
  generate_sources(session, job_index);
  const WholeJob& job = options_.jobs[job_index];
  CaseResult result{job.name, job.direction};
  bool has_passed = record_run(session, result, "element", job.recipe, options_.duration);
  has_passed &= record_limit(session, result, job);
  // An old recipe is limited by one thread, so its rate is steady.
  if (job.old_recipe) has_passed &= record_run(session, result, "old", *job.old_recipe, options_.duration / 2);
  if (job.short_recipe) {
    has_passed &= record_run(session, result, "short", *job.short_recipe, options_.duration);
    record_startup_time(result, job.recipe, *job.short_recipe);
  }

  for (const auto& [metric_name, run_name] : {std::pair("limit_share", "limit"), std::pair("speedup", "old")}) {
    const Measurement *run = find_valid_run(result, "element"), *reference_run = find_valid_run(result, run_name);
    if (run && reference_run) result.metrics[metric_name] = run->fps / reference_run->fps;
  }
  session.record_result(result, Mode::jobs);
  return has_passed;
}

// The command's time is taken to be a constant plus a time for each frame.
void JobBenchmark::record_startup_time(CaseResult& result, const RunSpec& recipe, const RunSpec& short_recipe) const {
  const Measurement *run = find_valid_run(result, "element"), *short_run = find_valid_run(result, "short");
  if (!run || !short_run) return;
  const double frame_count = sources_.at(recipe.source.name).get().input.frame_count,
               short_frame_count = sources_.at(short_recipe.source.name).get().input.frame_count;
  const double steady_fps =
      (frame_count - short_frame_count) / (frame_count / run->fps - short_frame_count / short_run->fps);
  result.metrics["frames"] = frame_count;
  result.metrics["steady_fps"] = steady_fps;
  result.metrics["startup_s"] = short_frame_count / short_run->fps - short_frame_count / steady_fps;
}

// The first job generates all sources at once, because most of that work takes one thread per source. After a crash,
// each job generates only its own, so that a source that causes the crash does not stop the other jobs.
void JobBenchmark::generate_sources(Session& session, size_t job_index) {
  // Otherwise every job would be skipped, and the benchmark would succeed.
  if (!ObjectPtr<GstPlugin>(gst_plugin_load_by_name("cudaj2k")))
    throw Error(ErrorCode::invalid_argument, "GStreamer cannot load the plugin cudaj2k; check GST_PLUGIN_PATH");
  const bool has_gpu = session.get_machine().has_gpu();
  launcher_ = {has_gpu, Seconds(has_gpu ? 30 : 300) + 2 * options_.duration};
  const ScopedAlarm alarm(3 * launcher_.timeout);
  SourceGenerator generator(options_, session.get_pictures(), directory_, launcher_);
  for (const WholeJob& job : std::span(options_.jobs).subspan(job_index, job_index == 0 ? std::dynamic_extent : 1)) {
    std::vector specs = {&job.recipe.source, &job.limit.source};
    if (job.old_recipe) specs.push_back(&job.old_recipe->source);
    if (job.short_recipe) specs.push_back(&job.short_recipe->source);
    for (const SourceSpec* spec : specs) {
      if (sources_.contains(spec->name)) continue;
      sources_[spec->name] = std::async(std::launch::async, [&, spec] { return generator.generate_source(*spec); });
    }
  }
  for (const auto& [name, source] : sources_) source.wait();
}

// Records each part of the limit under a name of its own, and the slowest as "limit".
bool JobBenchmark::record_limit(Session& session, CaseResult& result, const WholeJob& job) {
  const Measurement* recipe = find_valid_run(result, "element");
  const std::vector<RunSpec> parts =
      list_limit_parts(job, recipe ? std::lround(recipe->validation.mean_bytes) : 0, session.get_machine().has_gpu());
  std::optional<Measurement> limit;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string name = std::format("part-{}", i + 1);
    const bool has_passed = record_run(session, result, name, parts[i], options_.duration);
    const Measurement* part = find_valid_run(result, name);
    if (!part) {
      if (result.missing_run_reasons.contains(name))
        result.missing_run_reasons["limit"] = result.missing_run_reasons[name];
      return has_passed;
    }
    if (limit && parts[i].kind == RunKind::hashing && job.hashing == Hashing::afterwards) {
      limit->fps = 1 / (1 / limit->fps + 1 / part->fps);
      limit->tuning += ", then " + part->tuning;
    } else if (!limit || part->fps < limit->fps) {
      limit = *part;
    }
  }
  if (limit) result.runs["limit"] = *limit;
  print_run(result, "limit", false);
  return true;
}

bool JobBenchmark::record_run(Session& session, CaseResult& result, const std::string& name, const RunSpec& spec,
                              Seconds duration) {
  try {
    const std::string key = std::format("{} {} {} {} {}", spec.label, spec.source.name, spec.elements,
                                        std::to_underlying(spec.output), spec.frame_bytes);
    if (!measurements_.contains(key)) measurements_.emplace(key, measure_run(session.get_machine(), spec, duration));
    Measurement& run = result.runs[name] = measurements_.at(key);
    run.tuning = spec.label;
    print_run(result, name, false);
    return run.validation.error_message.empty();
  } catch (const std::exception& exception) {
    const auto* error = dynamic_cast<const Error*>(&exception);
    const bool is_skipped = error && error->get_code() == ErrorCode::unsupported;
    result.missing_run_reasons[name] = std::string(is_skipped ? "skipped: " : "FAILED: ") + exception.what();
    print_missing_run(result, name);
    return is_skipped;
  }
}

Measurement JobBenchmark::measure_run(Machine& machine, const RunSpec& spec, Seconds duration) const {
  const ScopedAlarm alarm((spec.kind == RunKind::command ? 8 : 1) * launcher_.timeout + Seconds(5));
  if (spec.kind == RunKind::hashing) return measure_hashing(spec.frame_bytes, duration);
  if (spec.kind == RunKind::download)  // The frames have 4 bytes per pixel.
    return measure_bus_copy(machine, CopyKind::to_host, size_t{4} * spec.source.size.width * spec.source.size.height);
  if (spec.kind == RunKind::file_writing) return measure_file_writing(spec, directory_, duration);
  JobSource source = sources_.at(spec.source.name).get();
  if (spec.kind == RunKind::upload)
    return measure_bus_copy(machine, CopyKind::to_device, std::filesystem::file_size(source.files.at(0)));
  if (spec.kind == RunKind::file_reading) return measure_file_reading(source, duration);
  if (spec.kind == RunKind::command) return measure_command(spec, source, launcher_, directory_);
  if (spec.source.storage == Storage::memory) source.input.clip = upload_clip(source.input.clip, machine);
  return measure_pipeline(spec, source, machine, launcher_, directory_, duration);
}

}  // namespace j2k::bench
