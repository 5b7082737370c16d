#include "tools/cudaj2k/convert/staged_output.h"

#include "codec/api/runtime.h"
#include "tools/cudaj2k/common/command_line.h"

namespace j2k::tool {

void require_unused_path(const std::filesystem::path& path) {
  if (std::filesystem::exists(std::filesystem::symlink_status(path)))
    throw Error(ErrorCode::invalid_argument, path.string(), " already exists; cudaj2k overwrites nothing");
}

StagedOutput::ParentDirectories::ParentDirectories(const std::filesystem::path& destination) {
  if (destination.empty()) throw UsageError("the output's name is empty");
  require_unused_path(destination);
  const std::filesystem::path parent =
      std::filesystem::absolute(destination.has_filename() ? destination : destination.parent_path()).parent_path();
  for (std::filesystem::path path = parent; !std::filesystem::exists(path); path = path.parent_path())
    created_paths_.push_back(path);
  std::error_code error;
  std::filesystem::create_directories(parent, error);
  if (error) throw Error(ErrorCode::invalid_argument, "cannot write to ", parent.string(), ": ", error.message());
}

StagedOutput::ParentDirectories::~ParentDirectories() {
  std::error_code ignored_error;
  for (const auto& path : created_paths_) std::filesystem::remove(path, ignored_error);
}

void StagedOutput::commit() {
  const std::filesystem::path parent = directory_.get_final_path().parent_path();
  const std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(directory_.get_path()), {});
  for (const auto& path : paths) require_unused_path(parent / path.filename());
  for (const auto& path : paths) std::filesystem::rename(path, parent / path.filename());
}

}  // namespace j2k::tool
