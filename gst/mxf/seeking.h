// Seek events and queries.
#pragma once

#include <gst/gst.h>

#include <optional>

#include "gst/common/timeline.h"

namespace j2k {

// Returns whether the peer of `pad` can seek in bytes.
bool is_peer_seekable(GstPad* pad);

// A seek event, with its positions in time.
class SeekRequest {
 public:
  // `timeline` converts GST_FORMAT_DEFAULT, and has the key units. Returns nullopt for an unsupported seek.
  static std::optional<SeekRequest> parse(GstEvent* event, const FrameTimeline& timeline);

  bool is_flushing() const { return (flags_ & GST_SEEK_FLAG_FLUSH) != 0; }
  GstEvent* make_event() const {
    return gst_event_new_seek(rate_, GST_FORMAT_TIME, flags_, start_type_, start_, stop_type_, stop_);
  }
  // Returns false, and leaves `segment` unchanged, if the positions are invalid.
  bool apply(GstSegment& segment, GstClockTime duration) const;

 private:
  gdouble rate_ = 1;
  GstSeekFlags flags_{};
  GstSeekType start_type_{}, stop_type_{};
  gint64 start_ = 0, stop_ = 0;
};

}  // namespace j2k
