// Identifies the INPUT operand, and adds the elements that read it to a pipeline.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codec/api/encoder_settings.h"
#include "tools/cudaj2k/common/pipeline.h"

namespace j2k::tool {

enum class InputKind : uint8_t {
  package,       // The directory, the asset map or a CPL of a DCP or an IMF package.
  mxf,           // A file that j2kmxfdemux reads.
  codestreams,   // One or more JPEG 2000 files: raw codestreams, JP2 or JPH.
  images,        // One or more files that cudaimagesrc reads.
  other_images,  // One or more files of another image format, such as JPEG.
  movie,         // Any other file, which may have only sound.
};

struct Input {
  InputKind kind = InputKind::movie;
  std::string location;                      // As the user typed it.
  std::vector<std::filesystem::path> files;  // The files of a sequence in order, or else `location` alone.
  FrameRate frame_rate = {24, 1};            // The rate of image files, which store none.
  PropertySettings source_properties = {};   // For compositionsrc or j2kmxfdemux, such as `keys`.
  PropertySettings decoder_properties = {};  // For cudaj2kdec.
  bool selects_right_eye = false;            // Reads the right eye of a stereoscopic picture, not the left.
  uint32_t first_index = 0;                  // The number in the name of the first file of a sequence.

  bool is_jpeg2000() const { return kind <= InputKind::codestreams; }
};

std::string escape_percent_signs(std::string_view text);
// Returns `location` in the syntax of cudaimagesrc, with every percent sign doubled except that of the last `%d` or
// `%06d` in the file name. Returns nullopt if the file name has none.
std::optional<std::string> to_sequence_pattern(const std::string& location);

// `location` is a sequence if no file has that name and it contains `%d` or `%06d`. Throws Error if there is no such
// file, or if a sequence has a gap.
Input identify_input(const std::string& location);

enum class PictureForm : uint8_t {
  raw,        // Any picture is decoded, and a damaged one is an error.
  stored,     // JPEG 2000 stays coded. Any other picture is decoded.
  undecoded,  // No picture of a movie is decoded.
};

struct StreamCounts {
  size_t video = 0, audio = 0;
  bool is_stereoscopic = false;
};

// Elements of the pipeline that have a static pad "sink". Streams without an element are discarded.
struct StreamSinks {
  GstElement* video = nullptr;
  std::vector<GstElement*> audio = {};  // For the first sound tracks, which are decoded.
  // It is called when the input's streams are known, possibly on a streaming thread and more than once.
  std::function<void(const StreamCounts&)> on_streams = nullptr;
};

// A sink whose stream the input lacks receives no data, and no EOS.
void add_source(Pipeline& pipeline, const Input& input, PictureForm form, const StreamSinks& sinks);

}  // namespace j2k::tool
