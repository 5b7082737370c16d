// Converts between timestamps and the indices of frames or samples, which start at 0.
#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "codec/api/encoder_settings.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

// The format is undefined if the pad has no segment.
inline GstSegment get_segment(GstPad* pad) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_UNDEFINED);
  const EventPtr event(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
  if (event) gst_event_copy_segment(event.get(), &segment);
  return segment;
}

// Returns nullopt if `buffer` has no timestamp, or starts outside the pad's segment.
inline std::optional<GstClockTime> get_running_time(GstPad* pad, const GstBuffer* buffer) {
  const GstSegment segment = get_segment(pad);
  if (segment.format != GST_FORMAT_TIME || buffer->pts >= segment.stop) return std::nullopt;
  const GstClockTime time = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, buffer->pts);
  return GST_CLOCK_TIME_IS_VALID(time) ? std::optional(time) : std::nullopt;
}

// The frame numbers `next`, `next + step`, and so on.
struct FrameRange {
  int64_t next = 0, step = 1;
  uint64_t frame_count = 0;

  // Removes and returns the first frame number.
  uint64_t take_frame() {
    --frame_count;
    next += step;
    return next - step;
  }
};

// Completes a segment after a seek. GstBaseSrc needs the duration for queries and later seeks. It is unset at the
// start, and after a seek in frames.
inline void set_segment_duration(GstSegment& segment, GstClockTime duration) {
  const bool had_duration = GST_CLOCK_TIME_IS_VALID(segment.duration);
  segment.duration = duration;
  if (segment.rate > 0) return;
  // The running time of reverse playback counts from the stop.
  segment.stop = std::max(segment.start, std::min(segment.stop, duration));
  if (!had_duration) segment.position = segment.stop;
}

struct FrameTimeline {
  FrameRate rate;
  uint64_t frame_count = 0;

  GstClockTime get_timestamp(uint64_t frame_number) const {
    return gst_util_uint64_scale(frame_number, GST_SECOND * rate.denominator, rate.numerator);
  }
  GstClockTime get_duration() const { return get_timestamp(frame_count); }
  uint64_t count_frames_starting_before(GstClockTime time) const {
    return gst_util_uint64_scale_ceil(time, rate.numerator, GST_SECOND * rate.denominator);
  }
  uint64_t find_frame_at(GstClockTime time) const { return count_frames_starting_before(time + 1) - 1; }

  // Returns the frames that overlap the part of `segment` that is still to be played, in its direction.
  FrameRange get_frame_range(const GstSegment& segment) const {
    const bool is_forward = segment.rate > 0;
    const GstClockTime start = is_forward ? segment.position : segment.start;
    const GstClockTime stop = std::min(is_forward ? segment.stop : segment.position, get_duration());
    if (start > stop || start == get_duration()) return {};
    const int64_t first = find_frame_at(start), end = count_frames_starting_before(stop);
    return {is_forward ? first : end - 1, is_forward ? 1 : -1, static_cast<uint64_t>(end - first)};
  }

  // Returns false for any query but a conversion between time and frame numbers.
  bool handle_convert_query(GstQuery* query) const {
    if (GST_QUERY_TYPE(query) != GST_QUERY_CONVERT) return false;
    GstFormat source_format{}, target_format{};
    gint64 value = 0;
    gst_query_parse_convert(query, &source_format, &value, &target_format, nullptr);
    const bool is_to_time = source_format == GST_FORMAT_DEFAULT && target_format == GST_FORMAT_TIME;
    const bool is_to_frames = source_format == GST_FORMAT_TIME && target_format == GST_FORMAT_DEFAULT;
    if (value < 0 || !(is_to_time || is_to_frames)) return false;
    gst_query_set_convert(query, source_format, value, target_format,
                          is_to_time ? get_timestamp(value) : find_frame_at(value));
    return true;
  }

  // Sets the timestamp, the duration and the offsets of a buffer that holds `count` frames.
  void stamp_buffer(GstBuffer* buffer, uint64_t frame_number, uint64_t count = 1) const {
    GST_BUFFER_PTS(buffer) = get_timestamp(frame_number);
    GST_BUFFER_DURATION(buffer) = get_timestamp(frame_number + count) - GST_BUFFER_PTS(buffer);
    GST_BUFFER_OFFSET(buffer) = frame_number;
    GST_BUFFER_OFFSET_END(buffer) = frame_number + count;
  }
};

}  // namespace j2k
