#include "tools/cudaj2k/verify/verification.h"

#include <algorithm>

#include "tools/cudaj2k/verify/formatting.h"

namespace j2k::tool {

const char* get_severity_name(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

const char* get_category_name(Category category) {
  constexpr const char* kNames[] = {"file", "hash", "structure", "profile", "damage"};
  return kNames[static_cast<size_t>(category)];
}

double PictureSummary::to_megabit_rate(double frame_bytes) const {
  return 8e-6 * frame_bytes * frame_rate.numerator / frame_rate.denominator;
}

double PictureSummary::get_mean_megabit_rate() const {
  double total_bytes = 0;
  for (const SizeBin& bin : bins) total_bytes += bin.total_bytes;
  return to_megabit_rate(total_bytes / std::max<u64>(frame_count, 1));
}

double PictureSummary::get_peak_megabit_rate() const {
  return bins.empty() ? 0 : to_megabit_rate(std::ranges::max(bins, {}, &SizeBin::max_frame_bytes).max_frame_bytes);
}

void Verification::add_unchecked(const std::string& text) {
  if (std::ranges::find(unchecked, text) == unchecked.end()) unchecked.push_back(text);
}

u64 Verification::count_findings(Severity severity) const {
  return std::ranges::count(findings, severity, &Finding::severity) +
         (severity == Severity::error ? omitted_error_count : omitted_warning_count);
}

std::string Verification::describe_outcome() const {
  u64 frame_count = 0;
  for (const PictureSummary& picture : pictures) frame_count += picture.frame_count;
  const std::string result_prefix =
      !is_valid() ? "Not valid: "
      : undecrypted_track_count == 0
          ? "Valid: "
          : "Partly checked, with " + format_count(undecrypted_track_count, "encrypted track") + " not read: ";
  return concatenate(result_prefix, format_count(count_findings(Severity::error), "error"), " and ",
                     format_count(count_findings(Severity::warning), "warning"), " after decoding ",
                     format_count(frame_count, "frame"), " and hashing ", format_count(hashed_file_count, "file"), ".");
}

}  // namespace j2k::tool
