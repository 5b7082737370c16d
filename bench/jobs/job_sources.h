// Generates the inputs of the jobs. Each consists of a few distinct frames, which are repeated or linked.
#pragma once

#include <filesystem>
#include <mutex>

#include "bench/jobs/clip.h"
#include "bench/jobs/job_list.h"
#include "bench/jobs/thumbnail.h"
#include "bench/jobs/work_directory.h"
#include "bench/session.h"

namespace j2k::bench {

struct JobSource {
  // Its frame count is enough for one run. For a sequence of files, the description lacks the element's name.
  PipelineInput input;
  size_t period = 0;                              // The frame at each multiple of it shows `first_picture`.
  Thumbnail first_picture;                        // Before any lossy encoding, except that of a movie.
  std::vector<std::filesystem::path> files = {};  // The distinct files of a sequence.
  std::filesystem::path location = {};            // The container file or the package.
};

// These return, in gst-launch syntax, the elements that write or read a movie, an MXF file or a package. The writer's
// first element is named `output`.
std::string describe_container_writer(Storage storage, const std::filesystem::path& location);
std::string describe_container_reader(Storage storage, const std::filesystem::path& location);
// Returns `location` if it is a file, or else the picture track of that package.
std::filesystem::path find_track_file(const std::filesystem::path& location);

class SourceGenerator {
 public:
  SourceGenerator(const Options& options, SourcePictures& pictures, const WorkDirectory& directory,
                  const PipelineLauncher& launcher)
      : options_(options), pictures_(pictures), directory_(directory), launcher_(launcher) {}

  // Calls for different sources may run concurrently. Throws Error with ErrorCode::unsupported if a movie or an element
  // is missing.
  JobSource generate_source(const SourceSpec& spec);

 private:
  Clip make_pictures(const SourceSpec& spec);
  Clip make_movie_clip(const SourceSpec& spec);
  JobSource generate_movie(const SourceSpec& spec);
  size_t get_frame_count() const;
  size_t get_stored_frame_count(const SourceSpec& spec, const Clip& clip) const;
  void write_container(const SourceSpec& spec, const Clip& clip, JobSource& source) const;
  void write_sequence(const SourceSpec& spec, const Clip& clip, JobSource& source) const;

  const Options& options_;
  SourcePictures& pictures_;
  std::mutex pictures_mutex_;
  const WorkDirectory& directory_;
  PipelineLauncher launcher_;
};

}  // namespace j2k::bench
