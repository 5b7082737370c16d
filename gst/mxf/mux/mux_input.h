// What the picture and sound inputs of j2kmxfmux have in common.
#pragma once

#include <gst/base/gstaggregator.h>

#include <optional>
#include <string>

#include "codec/api/runtime.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

// A sink pad. Only the aggregator's thread uses it.
class MuxInput {
 public:
  // Call it for each caps event. The pad's current caps can be ahead of its queued buffers.
  static void set_stream_caps(GstAggregatorPad* pad, GstCaps* caps);

  MuxInput(GstElement* element, GstAggregatorPad* pad);

  GstCaps* get_caps() const;  // Null before the first caps event.
  const char* get_name() const { return GST_OBJECT_NAME(pad_.get()); }

 protected:
  // Returns null if no buffer is queued.
  BufferPtr pop_buffer() { return BufferPtr(gst_aggregator_pad_pop_buffer(pad_.get())); }
  bool is_pad_ended() const;
  // Returns null unless the segment is in time.
  const GstSegment* get_time_segment() const;
  // The result is negative for a timestamp before the segment. It is unset if there is no valid timestamp.
  std::optional<i64> to_running_time(GstClockTime timestamp) const;
  // Throws Error if a gap of `seconds` is too long to fill.
  void check_gap_length(double seconds) const;
  void post_sync_warning(const std::string& message) const;

 private:
  GstElement* element_;
  ObjectPtr<GstAggregatorPad> pad_;
};

// Returns whether the aggregator made `buffer` from a gap event.
bool is_gap_buffer(GstBuffer* buffer);

}  // namespace j2k
