// Keeps a job's output under a temporary name until it is complete.
#pragma once

#include <filesystem>
#include <vector>

#include "container/package/writer/staging_directory.h"

namespace j2k::tool {

// Throws Error if anything, even a dangling link, has the name `path`.
void require_unused_path(const std::filesystem::path& path);

// A hidden directory beside the output. The destructor removes it and, without a commit, the parents that it needed.
class StagedOutput {
 public:
  // Calls require_unused_path(), and creates the missing parents of `destination`.
  explicit StagedOutput(const std::filesystem::path& destination) : parents_(destination), directory_(destination) {}

  // Returns where to write the destination, or a sibling of it, until the commit.
  std::filesystem::path get_path() const { return get_path(directory_.get_final_path()); }
  std::filesystem::path get_path(const std::filesystem::path& sibling) const {
    return directory_.get_path() / sibling.filename();
  }
  // Gives everything its final name. If one is in use, throws Error and moves nothing.
  void commit();

 private:
  // The destructor removes the directories that the constructor created, if they are empty.
  class ParentDirectories {
   public:
    explicit ParentDirectories(const std::filesystem::path& destination);
    ~ParentDirectories();
    ParentDirectories(const ParentDirectories&) = delete;
    ParentDirectories& operator=(const ParentDirectories&) = delete;

   private:
    std::vector<std::filesystem::path> created_paths_;  // From the innermost.
  };

  ParentDirectories parents_;
  package::StagingDirectory directory_;
};

}  // namespace j2k::tool
