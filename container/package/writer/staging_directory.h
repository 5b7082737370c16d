// A directory that gets its final name only when it is complete.
#pragma once

#include <filesystem>
#include <string_view>

namespace j2k::package {

// It is a hidden sibling of its final path. The destructor removes it unless it was committed. The methods throw
// std::system_error, also if the final path exists.
class StagingDirectory {
 public:
  explicit StagingDirectory(const std::filesystem::path& final_path);
  ~StagingDirectory();
  StagingDirectory(const StagingDirectory&) = delete;
  StagingDirectory& operator=(const StagingDirectory&) = delete;

  const std::filesystem::path& get_path() const { return path_; }
  const std::filesystem::path& get_final_path() const { return final_path_; }

  void write_file(const std::filesystem::path& name, std::string_view text) const;
  // Waits until the file is on the disk. Network file systems may report a full disk only then.
  void sync_file(const std::filesystem::path& name) const;
  void commit();

 private:
  void require_unused_final_path() const;

  std::filesystem::path final_path_, path_;
};

}  // namespace j2k::package
