// Finds the codestreams of each frame in the payloader's input, and what they are.
#pragma once

#include <gst/gst.h>

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "codec/api/stream_splitter.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/memory/buffer_map.h"
#include "gst/rtp/rtp_caps.h"

namespace j2k {

struct CollectedFrame {
  std::vector<BufferPtr> buffers;                     // The first has the frame's timestamp.
  std::deque<BufferMap> maps;                         // They are destroyed before the buffers.
  std::vector<std::span<const uint8_t>> codestreams;  // One, or two in the order in which they are sent.
  RtpStreamFormat format;
};

class FrameCollector {
 public:
  // `buffer` has a frame, both fields of one, or a field. Returns null until the frame is complete. With
  // `is_segmented`, fields become segments. Throws Error if the buffer has no codestream or too many.
  std::unique_ptr<CollectedFrame> add_buffer(BufferPtr buffer, const GstCaps* caps, bool is_segmented);
  void reset() { first_field_.reset(); }

 private:
  void append_codestreams(BufferPtr buffer, CollectedFrame& frame);

  StreamSplitter splitter_;
  BufferPtr first_field_;
};

}  // namespace j2k
