// Turns buffers of any size into buffers of one frame each.
#pragma once

#include <gst/gst.h>

#include <deque>
#include <vector>

#include "codec/api/stream_splitter.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

// What is known about the boundaries of an input buffer.
enum class BufferFraming : uint8_t {
  chunk,    // Nothing.
  packet,   // It is a file of a sequence or has a duration, so it should hold at least a part of a frame.
  aligned,  // It is a packet, and no frame continues in the next buffer.
};

// `caps` may be null. `is_file_sequence` is true if each buffer is one file.
BufferFraming choose_buffer_framing(const GstBuffer* buffer, const GstCaps* caps, bool is_file_sequence = false);

// Copies the timestamps, flags and metas.
void copy_buffer_metadata(GstBuffer* destination, GstBuffer* source);

// A frame within one buffer shares its memory. A buffer's timestamps, flags and metas are copied to the first frame
// that starts in it. Bytes that are neither JPEG 2000 nor MXF are also returned as a frame, so that the decoder reports
// them in stream order. They are flagged DECODE_ONLY if they precede a frame in its packet, since no frame is lost
// then.
class BufferSplitter {
 public:
  // The bytes held for an unfinished frame are bounded in proportion to `max_pixels`.
  explicit BufferSplitter(uint64_t max_pixels);

  // Returns the frames that end in `buffer`.
  std::vector<BufferPtr> split_buffer(BufferPtr buffer, BufferFraming framing);
  // Returns the remaining frames, complete or not.
  std::vector<BufferPtr> finish();
  bool has_found_mxf() const { return has_found_mxf_; }

 private:
  // An input buffer and its byte range in the stream.
  struct InputRange {
    uint64_t begin = 0, end = 0;
    BufferPtr buffer;  // Only the metadata is kept after `split` returns.
    bool is_metadata_used = false;
  };

  void append_frame(const StreamSplitter::Frame& frame, std::vector<BufferPtr>& frames);
  static BufferPtr make_frame_buffer(const StreamSplitter::Frame& frame, InputRange* input);
  void release_memory();

  StreamSplitter splitter_;
  uint64_t stream_offset_ = 0;
  uint64_t last_frame_end_ = 0;
  std::deque<InputRange> inputs_;
  // Unrecognised bytes directly after a frame. Some writers emit such bytes, so they count as a lost frame only if they
  // do not end at a buffer boundary.
  BufferPtr trailing_bytes_;
  // MXF data before the first frame. It is returned only if no frame follows, as in an encrypted track.
  BufferPtr mxf_data_;
  bool has_found_mxf_ = false;
};

}  // namespace j2k
