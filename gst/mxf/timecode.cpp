#include "gst/mxf/timecode.h"

#include <algorithm>

#include "gst/common/gst_ptr.h"

namespace j2k {
namespace {

u32 round_frame_rate(FrameRate rate) {
  return std::max((rate.numerator + rate.denominator / 2) / rate.denominator, 1U);
}

// Returns 00:00:00:00, which owns no memory.
GstVideoTimeCode make_zero_timecode(FrameRate rate, bool is_drop_frame) {
  const bool allows_drop_frame = rate == FrameRate{30000, 1001} || rate == FrameRate{60000, 1001};
  GstVideoTimeCode timecode{};
  timecode.config.fps_n = rate.numerator;
  timecode.config.fps_d = rate.denominator;
  if (is_drop_frame && allows_drop_frame) timecode.config.flags = GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME;
  return timecode;
}

bool has_drop_frame_flag(const GstVideoTimeCode& timecode) {
  return (timecode.config.flags & GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME) != 0;
}

}  // namespace

void add_timecode_meta(GstBuffer* buffer, const mxf::Timecode& start, FrameRate frame_rate, u64 frame_index) {
  GstVideoTimeCode timecode = make_zero_timecode(frame_rate, start.is_drop_frame);
  if (frame_rate.numerator < frame_rate.denominator || !gst_video_time_code_is_valid(&timecode)) return;
  // The timecode track of 50 frames per second may count 25.
  const u64 start_frame = start.rounded_rate == 0
                              ? start.start_frame
                              : start.start_frame * round_frame_rate(frame_rate) / start.rounded_rate;
  gst_video_time_code_add_frames(&timecode, static_cast<gint64>((start_frame + frame_index) & G_MAXUINT32));
  gst_buffer_add_video_time_code_meta(buffer, &timecode);
}

std::optional<mxf::Timecode> to_mxf_timecode(const GstVideoTimeCode& timecode, FrameRate frame_rate) {
  const u32 rounded_rate = round_frame_rate(frame_rate);
  const GstVideoTimeCodeConfig& config = timecode.config;
  const u32 source_rate =
      config.fps_n != 0 && config.fps_d != 0 ? round_frame_rate({config.fps_n, config.fps_d}) : rounded_rate;
  GstVideoTimeCode result = make_zero_timecode(frame_rate, has_drop_frame_flag(timecode));
  result.hours = timecode.hours;
  result.minutes = timecode.minutes;
  result.seconds = timecode.seconds;
  result.frames = static_cast<guint>(u64{timecode.frames} * rounded_rate / source_rate);
  if (!gst_video_time_code_is_valid(&result)) return std::nullopt;
  return mxf::Timecode{gst_video_time_code_frames_since_daily_jam(&result), static_cast<u16>(rounded_rate),
                       has_drop_frame_flag(result)};
}

mxf::Timecode parse_timecode(const std::string& text, FrameRate frame_rate) {
  const Handle<GstVideoTimeCode, gst_video_time_code_free> parsed(gst_video_time_code_new_from_string(text.c_str()));
  const std::optional<mxf::Timecode> timecode = parsed ? to_mxf_timecode(*parsed, frame_rate) : std::nullopt;
  if (!timecode || timecode->is_drop_frame != has_drop_frame_flag(*parsed)) {
    throw Error(ErrorCode::invalid_argument, "timecode is \"", text, "\"; expected HH:MM:SS:FF that is valid at ",
                frame_rate.numerator, "/", frame_rate.denominator,
                " frames per second, or HH:MM:SS;FF at 30000/1001 or 60000/1001");
  }
  return *timecode;
}

}  // namespace j2k
