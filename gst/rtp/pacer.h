// Spaces the bursts of a frame's packets, by waiting on the element's clock.
#pragma once

#include <gst/gst.h>

#include <mutex>

#include "gst/common/gst_ptr.h"

namespace j2k {

class Pacer {
 public:
  explicit Pacer(GstElement* element) : element_(element) {}

  // Any thread may call these. They end a wait in progress, and waits occur only while playing and not flushing.
  void set_playing(bool is_playing);
  void set_flushing(bool is_flushing);

  // Call it when downstream has taken the frame's first burst. If the frame's `running_time` is still to come then,
  // the pipeline runs faster than real time or into a queue, and this frame has no waits.
  void begin_frame(GstClockTime running_time);
  // Waits until the next burst is due, `offset` after the first. Returns the offset at which the wait ended.
  GstClockTime wait_for_burst(GstClockTime offset);

 private:
  void wait_until(GstClockTime time);

  GstElement* element_;
  ObjectPtr<GstClock> clock_;  // Null if the frame has no waits.
  GstClockTime start_time_ = 0;
  GstClockTime planned_offset_ = 0, actual_offset_ = 0;  // Those of the last burst.

  std::mutex mutex_;
  bool is_playing_ = false, is_flushing_ = false;
  GstClockID clock_id_ = nullptr;  // Set during a wait.
};

}  // namespace j2k
