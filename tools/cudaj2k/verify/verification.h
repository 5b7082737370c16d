// The result of `cudaj2k verify`. Its size does not depend on the number of frames.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codec/api/encoder_settings.h"
#include "container/mxf/track.h"

namespace j2k::tool {

enum class Severity : u8 { error, warning };
enum class Category : u8 { file, hash, structure, profile, damage };

const char* get_severity_name(Severity severity);
const char* get_category_name(Category category);

struct FrameRange {
  u64 first_index = 0, last_index = 0;  // Inclusive, and counted from 0 in each track.
  mxf::Timecode track_start;
};

struct Finding {
  Severity severity;
  Category category;
  std::string file_name;
  std::string message;  // For a range of frames, that of the first.
  std::optional<FrameRange> frames = std::nullopt;
};

// The sizes of consecutive frames. A frame's size includes both eyes or fields.
struct SizeBin {
  u64 frame_count = 0, total_bytes = 0, max_frame_bytes = 0;
  bool has_damage = false;
};

struct Thumbnail {
  u64 frame_index = 0;
  std::vector<u8> jpeg;  // Empty if no picture can be decoded.
};

struct PictureSummary {
  // Returns the bit rate at which each frame has `frame_bytes`.
  double to_megabit_rate(double frame_bytes) const;
  double get_mean_megabit_rate() const;
  double get_peak_megabit_rate() const;

  std::string file_name;
  std::string format = {}, profile_name = {};  // Of the first undamaged frame.
  FrameRate frame_rate;
  mxf::Timecode start;
  u64 frame_count = 0, damaged_frame_count = 0;
  u64 limit_bytes = 0;  // The profile's size limit for a frame, or 0 for none.
  u64 frames_per_bin = 1;
  std::vector<SizeBin> bins = {};
  std::vector<Thumbnail> thumbnails = {};
};

struct Verification {
  template <class... Parts>
  void add_error(Category category, const std::string& file_name, const Parts&... parts) {
    findings.push_back({Severity::error, category, file_name, concatenate(parts...)});
  }
  template <class... Parts>
  void add_warning(Category category, const std::string& file_name, const Parts&... parts) {
    findings.push_back({Severity::warning, category, file_name, concatenate(parts...)});
  }
  // Adds an entry to `unchecked`, unless it has that entry.
  void add_unchecked(const std::string& text);

  // Includes the omitted findings.
  u64 count_findings(Severity severity) const;
  bool is_valid() const { return count_findings(Severity::error) == 0; }
  // Returns a sentence that says whether the input is valid, with the counts of findings, frames and hashes.
  std::string describe_outcome() const;

  std::string input;
  std::vector<std::string> titles;  // Of a package's compositions.
  std::vector<Finding> findings;
  u64 omitted_error_count = 0, omitted_warning_count = 0;  // The findings beyond the limit of their track.
  std::vector<PictureSummary> pictures;
  u64 hashed_file_count = 0;
  u64 undecrypted_track_count = 0;  // The tracks whose key is missing or wrong.
  std::vector<std::string> unchecked;
};

}  // namespace j2k::tool
