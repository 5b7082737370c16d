#include "container/package/writer/staging_directory.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "container/mxf/types.h"

namespace j2k::package {
namespace {

using StdioFile = std::unique_ptr<FILE, int (*)(FILE*)>;

[[noreturn]] void throw_write_error(const std::filesystem::path& path, int error_number = errno) {
  throw std::system_error(error_number, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

StagingDirectory::StagingDirectory(const std::filesystem::path& final_path)
    : final_path_(std::filesystem::absolute(final_path)) {
  if (!final_path_.has_filename()) final_path_ = final_path_.parent_path();
  require_unused_final_path();
  path_ = final_path_.parent_path() / (".cudaj2k-" + mxf::Uuid::generate().to_string() + ".partial");
  if (mkdir(path_.c_str(), 0777) != 0) throw_write_error(final_path_);
}

StagingDirectory::~StagingDirectory() {
  std::error_code ignored_error;
  std::filesystem::remove_all(path_, ignored_error);  // After a commit, it does not exist.
}

void StagingDirectory::write_file(const std::filesystem::path& name, std::string_view text) const {
  const StdioFile file(std::fopen((path_ / name).c_str(), "wxe"), std::fclose);
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() || std::fflush(file.get()) != 0)
    throw_write_error(final_path_ / name);
  sync_file(name);
}

void StagingDirectory::sync_file(const std::filesystem::path& name) const {
  const StdioFile file(std::fopen((path_ / name).c_str(), "r+e"), std::fclose);
  if (!file || fsync(fileno(file.get())) != 0) throw_write_error(final_path_ / name);
}

// Network file systems lack RENAME_NOREPLACE. A directory can replace only an empty directory, so the race between the
// two steps cannot lose data.
void StagingDirectory::commit() {
  require_unused_final_path();
  if (std::rename(path_.c_str(), final_path_.c_str()) != 0) throw_write_error(final_path_);
}

void StagingDirectory::require_unused_final_path() const {
  struct stat status{};
  if (lstat(final_path_.c_str(), &status) == 0) throw_write_error(final_path_, EEXIST);
  if (errno != ENOENT) throw_write_error(final_path_);
}

}  // namespace j2k::package
