// Random access to the frames of an MXF track or of JPEG 2000 files, through one interface.
#pragma once

#include <functional>
#include <string>

#include "container/mxf/reader.h"
#include "tools/cudaj2k/common/input.h"

namespace j2k::tool {

struct StoredFrame : mxf::Frame {
  bool has_trailing_data = false;  // The frame's file has other data after the last codestream.
};

struct StoredFrames {
  // It is thread-safe. A frame that cannot be read has an error instead of throwing one.
  StoredFrame read_frame(u64 frame_index) const;

  std::string name;
  u64 frame_count = 0;
  FrameRate frame_rate;  // It may be unknown.
  mxf::Timecode start;
  bool is_stereoscopic = false;
  ExternalLabels labels = {};
  std::function<StoredFrame(u64 frame_index)> load_frame = nullptr;
  std::function<std::string(u64 frame_index)> get_file_name = nullptr;  // Null if all frames are in the file `name`.
};

// `reader` must outlive the result.
StoredFrames get_track_frames(const mxf::Reader& reader, size_t track_index, const std::string& name);

// Each file of a sequence is a frame, and so is each codestream of a single file. `input` must outlive the result.
StoredFrames open_codestream_files(const Input& input, FrameRate frame_rate);

// Opens an input that is neither a package nor JPEG 2000 files. Throws Error or std::system_error unless it is MXF.
mxf::Reader open_mxf_input(const Input& input, const mxf::KeyMap& keys);

}  // namespace j2k::tool
