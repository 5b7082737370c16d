#include "tests/support/gst/pipeline_helpers.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

namespace j2k::test {
namespace {

// Returns FFmpeg's standard output, or nullopt if it fails.
std::optional<std::string> try_run_ffmpeg(const std::string& arguments) {
  const char* path = g_getenv("CUDAJ2K_FFMPEG");
  const std::string command = StringPtr(g_shell_quote(path ? path : "ffmpeg")).get() + (" " + arguments);
  gchar* output = nullptr;
  gint status = 0;
  const bool was_spawned = g_spawn_command_line_sync(command.c_str(), &output, nullptr, &status, nullptr);
  const StringPtr text(output);
  return was_spawned && status == 0 ? std::optional<std::string>(output) : std::nullopt;
}

}  // namespace

void require_elements(const std::string& names) {
  std::istringstream name_stream(names);
  for (std::string name; name_stream >> name;) {
    if (!ObjectPtr<GstElementFactory>(gst_element_factory_find(name.c_str())))
      skip_program("element " + name + " is not installed");
  }
}

void require_ffmpeg() {
  const std::optional<std::string> version = try_run_ffmpeg("-version");
  if (!version) skip_program("ffmpeg is not installed");
  if (g_regex_match_simple("^ffmpeg version n?[0-6]\\.", version->c_str(), GRegexCompileFlags{}, GRegexMatchFlags{}))
    skip_program("ffmpeg is older than 7");
}

void enter_temporary_directory() {
  static const StringPtr path(g_dir_make_tmp("cudaj2k-XXXXXX", nullptr));
  std::filesystem::current_path(path.get());
  std::atexit([] { std::filesystem::remove_all(path.get()); });
}

void run_pipeline(const std::string& description) {
  const std::string error = run_until_eos(parse_pipeline(description).get());
  fail_unless(error.empty(), "%s: %s", description.c_str(), error.c_str());
}

PipelineResult play_frames(const std::string& description, size_t expected_frame_count) {
  PipelineResult result = play_pipeline(description);
  fail_unless(result.error.empty() && result.frames.size() == expected_frame_count, "%s: %zu frames. %s",
              description.c_str(), result.frames.size(), result.error.c_str());
  return result;
}

void run_ffmpeg(const std::string& arguments) {
  fail_unless(try_run_ffmpeg("-nostdin -y -v error " + arguments).has_value(), "ffmpeg %s failed", arguments.c_str());
}

Bytes read_file(const char* path) {
  std::ifstream file(path, std::ios::binary);
  fail_unless(file.is_open(), "cannot open %s", path);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace j2k::test
