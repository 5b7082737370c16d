#include "gst/mxf/seeking.h"

#include "gst/common/gst_ptr.h"

namespace j2k {

bool is_peer_seekable(GstPad* pad) {
  const QueryPtr query(gst_query_new_seeking(GST_FORMAT_BYTES));
  gboolean is_seekable = FALSE;
  if (gst_pad_peer_query(pad, query.get()))
    gst_query_parse_seeking(query.get(), nullptr, &is_seekable, nullptr, nullptr);
  return is_seekable;
}

std::optional<SeekRequest> SeekRequest::parse(GstEvent* event, const FrameTimeline& timeline) {
  SeekRequest seek;
  GstFormat format{};
  gst_event_parse_seek(event, &seek.rate_, &format, &seek.flags_, &seek.start_type_, &seek.start_, &seek.stop_type_,
                       &seek.stop_);
  if (format != GST_FORMAT_TIME && format != GST_FORMAT_DEFAULT) return std::nullopt;
  if ((seek.flags_ & GST_SEEK_FLAG_INSTANT_RATE_CHANGE) != 0) return std::nullopt;
  if (format == GST_FORMAT_DEFAULT) {
    const auto to_time = [&](GstSeekType type, gint64 frame_number) {
      if (type == GST_SEEK_TYPE_END && frame_number < 0)
        return -static_cast<gint64>(timeline.get_timestamp(-frame_number));
      return frame_number < 0 ? frame_number : static_cast<gint64>(timeline.get_timestamp(frame_number));
    };
    seek.start_ = to_time(seek.start_type_, seek.start_);
    seek.stop_ = to_time(seek.stop_type_, seek.stop_);
  } else if ((seek.flags_ & GST_SEEK_FLAG_KEY_UNIT) != 0 && seek.start_type_ == GST_SEEK_TYPE_SET && seek.start_ > 0) {
    const bool snaps_after = (seek.flags_ & GST_SEEK_FLAG_SNAP_NEAREST) == GST_SEEK_FLAG_SNAP_AFTER;
    seek.start_ = static_cast<gint64>(timeline.get_timestamp(
        snaps_after ? timeline.count_frames_starting_before(seek.start_) : timeline.find_frame_at(seek.start_)));
  }
  return seek;
}

bool SeekRequest::apply(GstSegment& segment, GstClockTime duration) const {
  GstSegment result = segment;
  // A truncated file's header declares too much, and an unfinished one too little, so only an offset from the end uses
  // it.
  const bool needs_duration = start_type_ == GST_SEEK_TYPE_END || stop_type_ == GST_SEEK_TYPE_END;
  if (needs_duration) result.duration = duration;
  if (!gst_segment_do_seek(&result, rate_, GST_FORMAT_TIME, flags_, start_type_, start_, stop_type_, stop_, nullptr))
    return false;
  segment = result;
  return true;
}

}  // namespace j2k
