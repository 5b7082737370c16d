// Reads the frames of an MXF file in file order, from chunks of any size.
#pragma once

#include "container/mxf/frame.h"
#include "container/mxf/track.h"

namespace j2k::mxf {

//   reader.push(chunk, is_last);
//   while (auto frame = reader.read_frame()) use(*reader.get_description(), *frame);
//
// The frames are those that Reader returns.
class StreamReader {
 public:
  explicit StreamReader(const KeyMap& keys = {});
  ~StreamReader();
  StreamReader(StreamReader&&) noexcept;
  StreamReader& operator=(StreamReader&&) noexcept;

  // `chunk` must stay valid, and `push` must not be called again, until `read_frame` returns nullopt.
  void push(std::span<const u8> chunk, bool is_last);
  // Throws Error if the file is not MXF or has no JPEG 2000 or PCM track, or, naming the key ID, if a key is missing
  // or wrong. The reader is then unusable.
  std::optional<Frame> read_frame();

  // Null until the description is final, which is no later than the first frame or the end of the last chunk.
  const FileDescription* get_description() const;
  bool is_truncated() const;  // Valid after the last chunk has been read.
  // Returns the messages about damage and truncation since the last call.
  std::vector<std::string> take_warnings();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace j2k::mxf
