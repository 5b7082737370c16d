// The cases of --jobs. Pipelines are in gst-launch syntax; without a GPU, caps lose their CUDA memory feature.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codec/api/picture.h"

namespace j2k::bench {

// Where a pipeline's frames come from or go to.
enum class Storage : uint8_t {
  memory,  // As an input, device or pinned memory.
  movie,
  mxf,
  stock_mxf,  // Written by mxfmux and read by mxfdemux.
  package,
  codestream_files,
  image_files,
};

struct SourceSpec {
  std::string name;
  Storage storage = Storage::memory;
  FrameSize size;
  GstVideoFormat format = GST_VIDEO_FORMAT_UNKNOWN;  // The format that the pictures are generated in.
  std::string encoder = {};                          // Encodes the pictures, if it is not empty.
  std::string file_name = {};  // A movie's name in the --movies directory, or the extension of image files.
  // If set, the pictures are converted to it first. See convert_clip().
  GstVideoFormat converted_format = GST_VIDEO_FORMAT_UNKNOWN;
  // The length of a movie or a package for a command. 0 is enough frames for one timed run of a pipeline.
  size_t frame_count = 0;
  bool is_interlaced = false;
};

enum class RunKind : uint8_t { pipeline, command, download, upload, file_reading, file_writing, hashing };

// When a job computes the SHA-1 of its track file.
enum class Hashing : uint8_t { none, concurrent, afterwards };

struct RunSpec {
  std::string label;
  SourceSpec source;
  // Between the source, which includes any demuxer, and the sink; or the name of a command of cudaj2k.
  std::string elements = {};
  Storage output = Storage::memory;
  FrameSize output_size = {};  // By default, that of the source.
  RunKind kind = RunKind::pipeline;
  std::string source_element = "cudaimagesrc";  // Reads Storage::image_files.
  bool is_synchronized = false;                 // The sink plays the frames by the clock.
  size_t frame_bytes = 0;                       // For RunKind::file_writing and RunKind::hashing.
};

struct WholeJob {
  std::string name;
  const char* direction;
  // The job's limit is the slowest of `limit` and the transfers that the recipe's input and output imply.
  RunSpec recipe, limit;
  std::optional<RunSpec> old_recipe = std::nullopt;
  Hashing hashing = Hashing::none;
  std::optional<RunSpec> short_recipe = std::nullopt;  // The same command on few frames, which gives its start-up time.
};

// Divides the frame sizes by `size_divisor`.
std::vector<WholeJob> make_whole_jobs(uint32_t size_divisor);
// Returns those of --wide: one job for each feature, with short commands and no old recipes.
std::vector<WholeJob> make_feature_jobs(uint32_t size_divisor);

}  // namespace j2k::bench
