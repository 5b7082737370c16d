// `cudaj2k verify`: its options, and its output as text and JSON.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "tools/cudaj2k/commands.h"
#include "tools/cudaj2k/common/interruption.h"
#include "tools/cudaj2k/verify/formatting.h"
#include "tools/cudaj2k/verify/html_report.h"
#include "tools/cudaj2k/verify/json_writer.h"
#include "tools/cudaj2k/verify/package_checker.h"
#include "tools/cudaj2k/verify/track_checker.h"

namespace j2k::tool {
namespace {

// A mistake in the path must not be found only after a long job, or overwrite a track file.
void check_report_path(const std::filesystem::path& path) {
  if (path.extension() != ".html" && path.extension() != ".htm")
    throw UsageError(concatenate("--report requires a file name that ends in .html, not ", path));
  if (access(std::filesystem::absolute(path).parent_path().c_str(), W_OK) != 0)
    throw std::system_error(errno, std::generic_category(), concatenate("the report ", path, " cannot be written"));
}

void write_report(const std::string& path, const std::string& html) {
  GError* error = nullptr;
  if (!g_file_set_contents(path.c_str(), html.data(), std::ssize(html), &error))
    throw std::runtime_error(Handle<GError, g_error_free>(error)->message);
}

void check_input(const mxf::KeyMap& keys, FrameRate frame_rate, bool makes_thumbnails, Verification& verification) {
  const Input input = identify_input(verification.input);
  FrameChecker frame_checker(verification, makes_thumbnails);
  if (input.kind == InputKind::package)
    return check_package(package::read_package(input.location), keys, frame_checker, verification);
  if (input.kind == InputKind::codestreams) {
    frame_checker.check_pictures(open_codestream_files(input, frame_rate), Profile::none);
  } else {
    check_mxf_file(open_mxf_input(input, keys), input.location, keys, Profile::none, frame_checker, verification);
  }
  verification.add_unchecked("Hashes, which only a package has");
}

std::string format_verification_text(const Verification& verification) {
  std::string text;
  const auto add_line = [&](const auto&... parts) { text += make_printable(concatenate(parts...)) + "\n"; };
  for (const std::string& title : verification.titles) add_line("Composition: ", title);
  for (const PictureSummary& picture : verification.pictures)
    add_line(picture.file_name, ": ", describe_picture(picture));
  for (const Finding& finding : verification.findings) {
    std::string frames;
    if (const auto& range = finding.frames) {
      frames = concatenate(range->first_index == range->last_index ? "frame " : "frames ", format_frame_indices(*range),
                           " (", format_timecodes(*range), "): ");
    }
    add_line(get_severity_name(finding.severity), ": ", finding.file_name, ": ", frames, finding.message);
  }
  if (const u64 count = verification.omitted_error_count + verification.omitted_warning_count; count != 0)
    add_line("Not listed: ", format_count(count, "more finding"), ".");
  if (!verification.unchecked.empty()) add_line("Not checked:");
  for (const std::string& subject : verification.unchecked) add_line("  - ", subject);
  add_line(verification.describe_outcome());
  return text;
}

std::string format_verification_json(const Verification& verification) {
  JsonWriter json;
  json.add_string("input", verification.input);
  json.add_boolean("valid", verification.is_valid());
  json.add_integer("error_count", verification.count_findings(Severity::error));
  json.add_integer("warning_count", verification.count_findings(Severity::warning));
  json.add_integer("hashed_file_count", verification.hashed_file_count);
  json.add_integer("undecrypted_track_count", verification.undecrypted_track_count);
  json.add_strings("titles", verification.titles);
  json.add_objects("pictures", verification.pictures, [&](const PictureSummary& picture) {
    json.add_string("file", picture.file_name);
    json.add_string("format", picture.format);
    json.add_string("profile", picture.profile_name);
    json.add_integer("frame_count", picture.frame_count);
    json.add_integer("damaged_frame_count", picture.damaged_frame_count);
    json.add_number("mean_mbit_s", picture.get_mean_megabit_rate());
    json.add_number("peak_mbit_s", picture.get_peak_megabit_rate());
    if (picture.limit_bytes != 0) json.add_number("limit_mbit_s", picture.to_megabit_rate(picture.limit_bytes));
  });
  json.add_objects("findings", verification.findings, [&](const Finding& finding) {
    json.add_string("severity", get_severity_name(finding.severity));
    json.add_string("check", get_category_name(finding.category));
    json.add_string("file", finding.file_name);
    if (const auto& range = finding.frames) {
      json.add_integer("first_frame", range->first_index);
      json.add_integer("last_frame", range->last_index);
      json.add_string("first_timecode", format_timecode(range->track_start, range->first_index));
      json.add_string("last_timecode", format_timecode(range->track_start, range->last_index));
    }
    json.add_string("message", finding.message);
  });
  json.add_strings("not_checked", verification.unchecked);
  return json.finish_json();
}

}  // namespace

ExitStatus run_verify(CommandLine& command_line) {
  bool prints_json = false;
  std::optional<std::string> report_path, keys_text, frame_rate_text;
  command_line.add_flag("json", "Print the result as JSON", prints_json);
  command_line.add_option("report", "FILE.html", "Also write a report with a bit rate plot and thumbnails",
                          report_path);
  command_line.add_option("keys", "KEY_ID:KEY,...", "The AES keys of encrypted tracks", keys_text);
  command_line.add_option("frame-rate", "RATE", "The rate of JPEG 2000 files, which sets their size limit",
                          frame_rate_text);
  command_line.set_details(
      "INPUT is a DCP, an IMF package, an MXF file, a JPEG 2000 file, or a sequence such as frame%06d.j2c.\n"
      "The exit status is 0 if it is valid, even with warnings, and 1 if it has an error.");
  Verification verification;
  verification.input = command_line.parse(1, 1)[0];
  const FrameRate frame_rate = frame_rate_text ? parse_frame_rate(*frame_rate_text) : FrameRate{};
  mxf::KeyMap keys;
  try {
    keys = mxf::parse_keys(keys_text.value_or(""));
  } catch (const Error& error) {
    throw UsageError(concatenate("--keys: ", error.what()));
  }
  if (report_path) check_report_path(*report_path);

  try {
    check_input(keys, frame_rate, report_path.has_value(), verification);
  } catch (const std::runtime_error& error) {
    // An input that cannot be opened is a finding, but an interruption or a failure of the device gives no result.
    throw_if_interrupted();
    if (const auto* codec_error = dynamic_cast<const Error*>(&error);
        codec_error && codec_error->get_scope() == ErrorScope::device)
      throw;
    verification.add_error(Category::file, verification.input, error.what());
    verification.add_unchecked("The rest of the input");
  }
  std::ranges::stable_sort(verification.findings, {}, &Finding::severity);
  print_output(prints_json ? format_verification_json(verification) : format_verification_text(verification));
  if (report_path) write_report(*report_path, make_html_report(verification));
  return verification.is_valid() ? ExitStatus::success : ExitStatus::fault;
}

}  // namespace j2k::tool
