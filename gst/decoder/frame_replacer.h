// Supplies the picture for a frame that cannot be decoded, so that the frame count and the timestamps are preserved.
#pragma once

#include <gst/video/video.h>

#include <deque>

#include "gst/common/gst_ptr.h"

namespace j2k {

// The last good picture is kept in coded form, and decoded again when it is needed. A reference to the output buffer
// would force downstream elements that work in place to copy every frame.
class FrameReplacer {
 public:
  explicit FrameReplacer(GstVideoDecoder* base) : base_(base) {}

  // These two follow the frame order, and so are called from one thread at a time.
  void record_good_frame(GstBuffer* input);
  // Returns null if no frame has been decoded without damage.
  GstBuffer* get_last_good_frame() const { return last_good_frame_.get(); }

  // The held frames were lost before the output format was known. Only the streaming thread uses them.
  void hold_frame(FramePtr frame);
  std::deque<FramePtr>& get_held_frames() { return held_frames_; }
  void release_held_frames();

 private:
  void release_oldest_frame();

  GstVideoDecoder* base_;
  BufferPtr last_good_frame_;
  std::deque<FramePtr> held_frames_;
};

// Fills `buffer` with opaque black. Throws Error if it cannot be mapped.
void fill_with_black(GstBuffer* buffer, const GstVideoInfo& info);

}  // namespace j2k
