#include "image/file_sequence.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <string_view>

#include "image/input_file.h"

namespace j2k {

FileSequence::FileSequence(const std::string& location, std::optional<u32> start_index, std::optional<u32> stop_index) {
  parse_location(location);
  if (!min_digit_count_) return;
  if (!start_index || !stop_index) {
    const std::vector<u32> indices = list_existing_indices();
    if (!start_index && indices.empty()) throw FileError(ENOENT, location);
    if (!start_index) start_index = std::ranges::min(indices);
    if (!stop_index) stop_index = std::max(*start_index, indices.empty() ? 0 : std::ranges::max(indices));
  }
  start_index_ = *start_index;
  stop_index_ = *stop_index;
  if (stop_index_ < start_index_) {
    throw Error(ErrorCode::invalid_argument, "stop-index is ", stop_index_, ", but ", location, " starts at index ",
                start_index_);
  }
}

std::string FileSequence::get_path(u64 frame_number) const {
  return min_digit_count_ ? prefix_ + format_index(start_index_ + frame_number) + suffix_ : prefix_;
}

void FileSequence::parse_location(const std::string& location) {
  for (std::string_view rest = location; !rest.empty();) {
    if (rest[0] != '%' || rest.starts_with("%%")) {
      (min_digit_count_ ? suffix_ : prefix_) += rest[0];
      rest.remove_prefix(rest[0] == '%' ? 2 : 1);
      continue;
    }
    rest.remove_prefix(1);
    u8 digit_count = 0;
    if (rest.starts_with('0')) {
      const auto [end, error] = std::from_chars(rest.begin(), rest.end(), digit_count);
      if (error == std::errc{}) rest = {end, rest.end()};
    }
    if (min_digit_count_ || rest.empty() || !std::string_view("diu").contains(rest[0])) {
      throw Error(ErrorCode::invalid_argument, "location is \"", location,
                  "\"; expected at most one conversion, such as %d or %06d, and %% for a percent sign");
    }
    min_digit_count_ = digit_count;
    rest.remove_prefix(1);
  }
}

std::string FileSequence::format_index(u64 index) const {
  const std::string digits = std::to_string(index);
  return std::string(std::max(*min_digit_count_, digits.size()) - digits.size(), '0') + digits;
}

// The conversion may be in the name of a directory.
std::vector<u32> FileSequence::list_existing_indices() const {
  const size_t name_offset = prefix_.rfind('/') + 1;  // 0 without a directory.
  const std::string directory = name_offset == 0 ? "." : prefix_.substr(0, name_offset);
  const std::string name_prefix = prefix_.substr(name_offset), name_suffix = suffix_.substr(0, suffix_.find('/'));
  std::vector<u32> indices;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.size() <= name_prefix.size() + name_suffix.size() || !name.starts_with(name_prefix) ||
        !name.ends_with(name_suffix)) {
      continue;
    }
    const std::string digits = name.substr(name_prefix.size(), name.size() - name_prefix.size() - name_suffix.size());
    u32 index = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), index);
    if (digits == format_index(index)) indices.push_back(index);
  }
  if (error) throw FileError(error.value(), directory);
  return indices;
}

}  // namespace j2k
