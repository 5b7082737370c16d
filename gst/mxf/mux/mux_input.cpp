#include "gst/mxf/mux/mux_input.h"

namespace j2k {
namespace {

GQuark get_stream_caps_quark() {
  static const GQuark quark = g_quark_from_static_string("cudaj2k-stream-caps");
  return quark;
}

}  // namespace

void MuxInput::set_stream_caps(GstAggregatorPad* pad, GstCaps* caps) {
  g_object_set_qdata_full(G_OBJECT(pad), get_stream_caps_quark(), gst_caps_ref(caps),
                          [](gpointer data) { gst_caps_unref(static_cast<GstCaps*>(data)); });
}

MuxInput::MuxInput(GstElement* element, GstAggregatorPad* pad)
    : element_(element), pad_(static_cast<GstAggregatorPad*>(gst_object_ref(pad))) {}

GstCaps* MuxInput::get_caps() const {
  return static_cast<GstCaps*>(g_object_get_qdata(G_OBJECT(pad_.get()), get_stream_caps_quark()));
}

bool MuxInput::is_pad_ended() const {
  const bool is_released = !gst_object_has_as_parent(GST_OBJECT(pad_.get()), GST_OBJECT(element_));
  return is_released || gst_aggregator_pad_is_eos(pad_.get());
}

const GstSegment* MuxInput::get_time_segment() const {
  return pad_->segment.format == GST_FORMAT_TIME ? &pad_->segment : nullptr;
}

std::optional<i64> MuxInput::to_running_time(GstClockTime timestamp) const {
  const GstSegment* segment = get_time_segment();
  if (!segment || !GST_CLOCK_TIME_IS_VALID(timestamp)) return std::nullopt;
  guint64 magnitude = 0;
  const int sign = gst_segment_to_running_time_full(segment, GST_FORMAT_TIME, timestamp, &magnitude);
  if (sign == 0 || magnitude > G_MAXINT64) return std::nullopt;
  return sign * static_cast<i64>(magnitude);
}

void MuxInput::check_gap_length(double seconds) const {
  constexpr int kMaxGapSeconds = 600;
  if (seconds > kMaxGapSeconds) {
    throw Error(ErrorCode::over_limit, "the timestamps on pad ", get_name(), " have a gap of ", seconds, " s; at most ",
                kMaxGapSeconds, " s can be filled");
  }
}

void MuxInput::post_sync_warning(const std::string& message) const {
  GST_ELEMENT_WARNING(element_, STREAM, MUX, ("Pad %s: %s", get_name(), message.c_str()), (nullptr));
}

bool is_gap_buffer(GstBuffer* buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0;
}

}  // namespace j2k
