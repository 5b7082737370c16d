// Reads the frames of an MXF file in any order.
#pragma once

#include "codec/api/runtime.h"
#include "container/mxf/byte_source.h"
#include "container/mxf/frame.h"
#include "container/mxf/track.h"

namespace j2k::mxf {

// It uses the file's index, and walks the packets if that is missing or wrong. It holds 8 bytes for each frame of each
// track. All methods are thread-safe.
class Reader {
 public:
  // Throws Error if the file is not MXF, or has no JPEG 2000 or PCM track. A missing key is not an error here.
  explicit Reader(std::shared_ptr<const ByteSource> source, const KeyMap& keys = {});
  ~Reader();
  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;

  const FileDescription& get_description() const;
  // Counts the frames in the file, including lost ones, up to the last complete one.
  u64 get_frame_count(size_t track_index) const;
  u64 get_sample_count(size_t track_index) const;  // For a sound track.

  // The file ends before its footer, or inside a packet.
  bool is_truncated() const;
  // Messages about truncation, and about damage outside the frames that has been found so far. Those about a missing or
  // wrong index, and no others, contain the word "index".
  std::vector<std::string> get_warnings() const;

  // Throws Error with ErrorCode::invalid_argument, naming the key ID, if the track's key is missing or wrong.
  void check_key(size_t track_index) const;
  // Throws as `check_key` does, and if `frame_index` is out of range. Damage is reported in Frame::error.
  // If `pinned_pool` is not null, the essence is read into its buffers.
  Frame read_frame(size_t track_index, u64 frame_index, CodestreamPool* pinned_pool = nullptr) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace j2k::mxf
