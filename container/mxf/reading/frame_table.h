// Where the frames of a seekable file are.
#pragma once

#include "container/mxf/reading/file_layout.h"
#include "container/mxf/reading/partitions.h"

namespace j2k::mxf {

struct FrameTable {
  struct TrackFrames {
    // The packets of frame n are the track's first that start in [offsets[n], offsets[n + 1]). In a picture clip, that
    // range is the codestream. It is empty for a sound clip.
    std::vector<u64> offsets;
    u64 end_offset = 0;   // Ends the range of the last frame.
    u64 clip_offset = 0;  // The start of a clip's value, or 0.
    u64 frame_count = 0;
  };

  // Takes the offsets from the index if it agrees with the first and last packets, and otherwise walks all packets.
  FrameTable(const FileLayout& layout, PartitionList& partitions, SourceInput& input, u64 file_bytes);

  std::vector<TrackFrames> tracks;
  bool is_from_index = false, is_truncated = false;
  std::vector<std::string> warnings;
};

}  // namespace j2k::mxf
