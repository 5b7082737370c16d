// What the readers return.
#pragma once

#include <memory>

#include "container/mxf/types.h"

namespace j2k::mxf {

// Bytes that stay valid as long as a copy of `storage` exists, so they can be passed on without copying.
struct Essence {
  std::shared_ptr<u8[]> storage;
  std::span<u8> bytes;
};

struct Frame {
  size_t track_index = 0;  // Into FileDescription::tracks.
  u64 index = 0;
  u64 file_offset = 0;
  // Decrypted. For a picture, the codestreams: see PictureTrack. For sound, one part of whole sample blocks, which
  // starts at get_first_sample(index, ...). Empty if the frame is lost.
  std::vector<Essence> parts;
  // Set if the frame is lost, is cut short, or fails its integrity check (MIC). Other frames are not affected.
  std::optional<Error> error;
};

}  // namespace j2k::mxf
