// The temporary directory for the files of the jobs.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>

namespace j2k::bench {

// A separate process removes the directory, so that a crash or a signal leaves no files in a RAM disk. Construct it
// before any thread starts.
class WorkDirectory {
 public:
  // An empty `parent` selects /dev/shm if it has enough space, and otherwise the system's temporary directory.
  explicit WorkDirectory(std::filesystem::path parent);
  ~WorkDirectory();
  WorkDirectory(const WorkDirectory&) = delete;
  WorkDirectory& operator=(const WorkDirectory&) = delete;

  // Returns an empty subdirectory, and removes any earlier contents.
  std::filesystem::path make_subdirectory(const std::string& name) const;
  // Returns the size limit of one container file, and of the output of one run.
  size_t get_max_stream_bytes() const { return max_stream_bytes_; }
  size_t get_max_package_bytes() const { return max_package_bytes_; }

 private:
  std::filesystem::path path_;
  size_t max_stream_bytes_ = 0, max_package_bytes_ = 0;
  int pipe_descriptor_ = -1;
  pid_t cleanup_process_ = -1;
};

// Returns the `location` property for `path` in gst-launch syntax.
std::string format_location(const std::filesystem::path& path);

}  // namespace j2k::bench
