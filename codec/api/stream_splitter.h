// Splits a stream of codestreams, jp2c boxes and JP2, JPH or JPX files into frames.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "codec/api/size_limits.h"

namespace j2k {

// Returns whether `bytes` starts with a file signature, or with SOC and a consistent SIZ, raw or in a jp2c box.
bool starts_frame(std::span<const u8> bytes);

// Returns whether `bytes` starts with the SOC marker, whatever follows it.
bool starts_with_soc(std::span<const u8> bytes);

// The content of a byte range. For every kind except `frame`, the range covers only the first few bytes.
enum class RangeKind : u8 {
  frame,
  garbage,     // Neither a frame nor padding.
  mxf,         // An MXF packet header.
  lost_frame,  // An MXF picture element without a frame, or other data where an MXF packet is expected.
};

// Accepts chunks of any size, in time linear in their total size:
//
//   splitter.push(chunk, is_last);
//   while (const auto frame = splitter.read_frame()) use(*frame);
//
// Frames are returned in order and never overlap. A complete frame at the start of a chunk is not copied, and only its
// headers are read unless its length fields leave its end undetermined.
class StreamSplitter {
 public:
  struct Frame {
    u64 offset = 0;             // The offset from the start of the stream.
    std::span<const u8> bytes;  // The span is valid until the next call.
    RangeKind kind = RangeKind::frame;
    // For the second and later codestreams of a JPX file, the boxes that must be put before `bytes` to decode them.
    // Otherwise empty. The span is valid until the next call.
    std::span<const u8> file_header = {};
  };

  // At most `max_bytes` are buffered. A frame that is still incomplete at that size is truncated.
  explicit StreamSplitter(size_t max_bytes = kMaxCodestreamBytes);
  ~StreamSplitter();
  StreamSplitter(StreamSplitter&&) noexcept;
  StreamSplitter& operator=(StreamSplitter&&) noexcept;

  // `chunk` must stay valid, and `push` must not be called again, until `read_frame` returns nullopt. `is_last` means
  // that no later chunk continues a frame from this one.
  void push(std::span<const u8> chunk, bool is_last);
  std::optional<Frame> read_frame();

  // Returns how many of the last bytes pushed can still be part of a frame. Call it between chunks.
  size_t get_buffered_bytes() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace j2k
