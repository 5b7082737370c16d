#include "bench/options.h"

#include <glib.h>

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <sstream>

#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

constexpr std::array kDirections = {Direction::encode, Direction::encode_rate, Direction::decode, Direction::to_ht,
                                    Direction::to_part1};

constexpr std::array kInterfaces = {
    Interface{"library", make_library_runner, HostMemory::pinned},
    Interface{"element", make_element_runner, HostMemory::pinned},
    Interface{"pageable", make_element_runner, HostMemory::pageable},
};

// Returns the `candidates` that match the comma-separated `pattern_lists`, or all of them if `pattern_lists` is null. A
// pattern is a glob; one that matches nothing is retried as a prefix.
auto select_by_name(const auto& candidates, const auto& get_item_name, gchar** pattern_lists) {
  std::vector<bool> is_selected(candidates.size(), pattern_lists == nullptr);
  std::string valid_names;
  for (const auto& item : candidates) valid_names.append(" ").append(std::invoke(get_item_name, item));
  const auto select_matches = [&](const std::string& pattern) {
    bool has_match = false;
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (g_pattern_match_simple(pattern.c_str(), std::string(std::invoke(get_item_name, candidates[i])).c_str()))
        is_selected[i] = has_match = true;
    }
    return has_match;
  };
  for (; pattern_lists && *pattern_lists; ++pattern_lists) {
    std::istringstream list(*pattern_lists);
    for (std::string pattern; std::getline(list, pattern, ',');) {
      if (!select_matches(pattern) && !select_matches(pattern + "*"))
        throw Error(ErrorCode::invalid_argument, "pattern '", pattern, "' matches none of:", valid_names);
    }
  }
  std::vector<std::decay_t<decltype(candidates[0])>> selected;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (is_selected[i]) selected.push_back(candidates[i]);
  }
  return selected;
}

// The patterns apply to both lists together.
std::vector<std::string> select_case_names(const std::vector<Workload>& workloads, const std::vector<WholeJob>& jobs,
                                           gchar** pattern_lists) {
  std::vector<std::string> names;
  std::ranges::transform(workloads, std::back_inserter(names), &Workload::name);
  std::ranges::transform(jobs, std::back_inserter(names), &WholeJob::name);
  return select_by_name(names, std::identity(), pattern_lists);
}

// Selecting a workload also selects its `reference_workload`.
std::vector<Workload> select_workloads(const std::vector<Workload>& candidates, const std::vector<std::string>& names,
                                       uint32_t size_divisor) {
  std::vector<Workload> selected;
  for (const Workload& workload : candidates) {
    const auto requires_workload = [&](const Workload& other) {
      return std::ranges::contains(names, other.name) &&
             (other.name == workload.name || other.reference_workload == workload.name);
    };
    if (std::ranges::any_of(candidates, requires_workload)) selected.push_back(workload.make_downscaled(size_divisor));
  }
  return selected;
}

}  // namespace

const char* get_name(Mode mode) {
  return std::array{"main", "wide", "live", "cpu", "jobs", "quality"}[static_cast<size_t>(mode)];
}

const char* get_name(Direction direction) {
  return std::array{"encode", "encode-rate", "decode", "to-ht", "to-classic"}[static_cast<size_t>(direction)];
}

Options parse_options(int argc, char** argv) {
  g_autofree gchar* pictures = nullptr;
  g_autofree gchar* json = nullptr;
  g_autofree gchar* vector_directory = nullptr;
  g_autofree gchar* movie_directory = nullptr;
  g_autofree gchar* temporary_directory = nullptr;
  g_auto(GStrv) workload_patterns = nullptr;
  g_auto(GStrv) direction_patterns = nullptr;
  g_auto(GStrv) interface_patterns = nullptr;
  double seconds = 1;
  gboolean skips_baseline = FALSE, stages = FALSE, extended = FALSE, live = FALSE, cpu = FALSE, jobs = FALSE,
           quality = FALSE;
  gint size_divisor = 1, cores = 0;
  const GOptionEntry entries[] = {
      {"wide", 0, 0, G_OPTION_ARG_NONE, &extended, "Measure unusual sizes, formats, settings and streams", nullptr},
      {"live", 0, 0, G_OPTION_ARG_NONE, &live, "Measure live pipelines, system memory and start-up", nullptr},
      {"cpu", 0, 0, G_OPTION_ARG_NONE, &cpu, "Measure the CPU backend against OpenJPEG", nullptr},
      {"jobs", 0, 0, G_OPTION_ARG_NONE, &jobs, "Measure whole pipelines beside their limits", nullptr},
      {"quality", 0, 0, G_OPTION_ARG_NONE, &quality, "Measure picture quality against OpenJPEG and OpenJPH", nullptr},
      {"movies", 0, 0, G_OPTION_ARG_FILENAME, &movie_directory, "For jobs, read hd.mov and uhd.mov from DIR", "DIR"},
      {"temp-dir", 0, 0, G_OPTION_ARG_FILENAME, &temporary_directory,
       "For jobs, put temporary files in DIR (default: /dev/shm)", "DIR"},
      {"vectors", 0, 0, G_OPTION_ARG_FILENAME, &vector_directory,
       "With --wide, also decode other encoders' streams from DIR", "DIR"},
      {"shrink", 0, 0, G_OPTION_ARG_INT, &size_divisor, "Divide the frame width and height by N, for a smoke test",
       "N"},
      {"pictures", 0, 0, G_OPTION_ARG_FILENAME, &pictures, "Use the JPEG files in DIR instead of generated pictures",
       "DIR"},
      {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &workload_patterns,
       "Workloads, such as ht-hd,ht-uhd, the prefix p1, or '*-lossless'", "NAMES"},
      {"direction", 0, 0, G_OPTION_ARG_STRING_ARRAY, &direction_patterns,
       "encode, encode-rate, decode, to-ht, to-classic", "NAMES"},
      {"interface", 0, 0, G_OPTION_ARG_STRING_ARRAY, &interface_patterns,
       "library, element, pageable (the decoder element on pageable input)", "NAMES"},
      {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &seconds, "Duration of each throughput run (default: 1)", "S"},
      {"cores", 0, 0, G_OPTION_ARG_INT, &cores, "Restrict cudaj2k to N cores; the baseline codec uses all", "N"},
      {"no-rival", 0, 0, G_OPTION_ARG_NONE, &skips_baseline,
       "Do not measure the baseline codec; use it only to create and validate codestreams", nullptr},
      {"stages", 0, 0, G_OPTION_ARG_NONE, &stages, "Show the library's time per stage", nullptr},
      {"json", 0, 0, G_OPTION_ARG_FILENAME, &json, "Also write the results to FILE", "FILE"},
      {},
  };
  g_autoptr(GOptionContext) context = g_option_context_new("- benchmark cudaj2k against nvJPEG2000");
  g_option_context_add_main_entries(context, entries, nullptr);
  g_autoptr(GError) error = nullptr;
  if (!g_option_context_parse(context, &argc, &argv, &error)) throw Error(ErrorCode::invalid_argument, error->message);
  if (argc > 1) throw Error(ErrorCode::invalid_argument, "unexpected argument ", argv[1]);
  if (!(seconds > 0)) throw Error(ErrorCode::invalid_argument, "--seconds is ", seconds, ", expected more than 0");
  if (size_divisor < 1) throw Error(ErrorCode::invalid_argument, "--shrink is ", size_divisor, ", expected at least 1");
  if (cores < 0) throw Error(ErrorCode::invalid_argument, "--cores is ", cores, ", expected at least 0");
  if (extended + live + cpu + jobs + quality > 1)
    throw Error(ErrorCode::invalid_argument, "--wide, --live, --cpu, --jobs and --quality are mutually exclusive");
  const Mode mode = extended  ? Mode::extended
                    : live    ? Mode::live
                    : cpu     ? Mode::cpu
                    : jobs    ? Mode::jobs
                    : quality ? Mode::quality
                              : Mode::main;

  const std::vector<Workload> workloads =
      jobs || quality ? std::vector<Workload>() : make_workloads(mode, vector_directory ? vector_directory : "");
  std::vector<WholeJob> whole_jobs;
  if (jobs || extended) whole_jobs = jobs ? make_whole_jobs(size_divisor) : make_feature_jobs(size_divisor);
  const std::vector<std::string> names =
      select_case_names(workloads, whole_jobs, quality ? nullptr : workload_patterns);
  std::erase_if(whole_jobs, [&](const WholeJob& job) { return !std::ranges::contains(names, job.name); });

  return {.mode = mode,
          .picture_directory = pictures ? pictures : "",
          .movie_directory = movie_directory ? movie_directory : "",
          .temporary_directory = temporary_directory ? temporary_directory : "",
          .json_path = json ? json : "",
          .workloads = select_workloads(workloads, names, size_divisor),
          .jobs = whole_jobs,
          .quality_codecs = quality ? select_by_name(make_quality_codecs(), &QualityCodec::name, workload_patterns)
                                    : std::vector<QualityCodec>(),
          .directions = select_by_name(
              kDirections, [](Direction direction) { return get_name(direction); }, direction_patterns),
          .interfaces = select_by_name(kInterfaces, &Interface::name, interface_patterns),
          .duration = Seconds(seconds),
          .size_divisor = static_cast<uint32_t>(size_divisor),
          .core_count = static_cast<uint32_t>(cores),
          .measures_baseline = !skips_baseline,
          .prints_stages = stages != FALSE};
}

}  // namespace j2k::bench
