#include "bench/jobs/work_directory.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <iomanip>
#include <sstream>

#include "codec/api/runtime.h"

namespace j2k::bench {

WorkDirectory::WorkDirectory(std::filesystem::path parent) {
  // Five container files, the other inputs, which are smaller than one more, and two packages exist at a time.
  constexpr size_t kMaxStreamBytes = size_t{2} << 30, kStreamDivisor = 10;
  constexpr size_t kMaxPackageBytes = size_t{9} << 30, kPackageDivisor = 6;
  if (std::error_code error; parent.empty()) {
    const bool has_ram_disk = std::filesystem::space("/dev/shm", error).available >= kMaxStreamBytes && !error;
    parent = has_ram_disk ? "/dev/shm" : std::filesystem::temp_directory_path();
  }
  std::string path = parent / "cudaj2k-bench-XXXXXX";
  if (!mkdtemp(path.data()))
    throw Error(ErrorCode::invalid_argument, "cannot create a directory in ", parent, ": ", std::strerror(errno));
  path_ = path;
  const size_t free_bytes = std::filesystem::space(path_).available;
  max_stream_bytes_ = std::min(kMaxStreamBytes, free_bytes / kStreamDivisor);
  max_package_bytes_ = std::min(kMaxPackageBytes, free_bytes / kPackageDivisor);

  int descriptors[2];
  if (pipe2(descriptors, O_CLOEXEC) != 0 || (cleanup_process_ = fork()) < 0)
    throw Error(ErrorCode::device_failure, "cannot start the process that removes ", path_, ": ", std::strerror(errno));
  if (cleanup_process_ == 0) {
    for (const int signal_number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) std::signal(signal_number, SIG_IGN);
    close(descriptors[1]);
    // The read returns when every process of the benchmark has closed the pipe or exited.
    char unused_byte = 0;
    std::error_code error;
    if (read(descriptors[0], &unused_byte, 1) == 0) std::filesystem::remove_all(path_, error);
    _exit(EXIT_SUCCESS);
  }
  close(descriptors[0]);
  pipe_descriptor_ = descriptors[1];
}

WorkDirectory::~WorkDirectory() {
  close(pipe_descriptor_);
  waitpid(cleanup_process_, nullptr, 0);
}

std::filesystem::path WorkDirectory::make_subdirectory(const std::string& name) const {
  std::filesystem::remove_all(path_ / name);
  std::filesystem::create_directory(path_ / name);
  return path_ / name;
}

std::string format_location(const std::filesystem::path& path) {
  return (std::ostringstream() << " location=" << std::quoted(path.string())).str();
}

}  // namespace j2k::bench
