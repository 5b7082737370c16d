// The paths of a numbered sequence of files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codec/api/runtime.h"

namespace j2k {

class FileSequence {
 public:
  // `location` has one conversion, %d or %0Nd, or none for a single file; %% is a percent sign. A missing index is the
  // lowest or the highest that exists. Both are inclusive. Throws Error, or FileError if the directory is unreadable.
  FileSequence(const std::string& location, std::optional<u32> start_index, std::optional<u32> stop_index);

  u64 get_frame_count() const { return u64{stop_index_} - start_index_ + 1; }
  u32 get_start_index() const { return start_index_; }
  // The first file has `frame_number` 0.
  std::string get_path(u64 frame_number) const;

 private:
  void parse_location(const std::string& location);
  std::string format_index(u64 index) const;
  std::vector<u32> list_existing_indices() const;

  std::string prefix_, suffix_;
  std::optional<size_t> min_digit_count_;  // Unset for a single file.
  u32 start_index_ = 0, stop_index_ = 0;
};

}  // namespace j2k
