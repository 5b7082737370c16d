#include "gst/mxf/mux/picture_input.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/error_reporting.h"
#include "gst/common/memory/buffer_map.h"
#include "gst/mxf/codestream_split.h"
#include "gst/mxf/timecode.h"

namespace j2k {
namespace {

// A frame that is this many periods late follows a missing one. More than a half leaves hysteresis for jitter.
constexpr double kMaxFrameDelay = 0.75;

FrameRate read_caps_frame_rate(const GstCaps* caps) {
  gint numerator = 0, denominator = 1;
  if (caps) gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &numerator, &denominator);
  if (numerator <= 0)
    throw NegotiationError(
        "the video caps have no frame rate, which MXF requires; set one upstream, as videorate does");
  return {static_cast<u32>(numerator), static_cast<u32>(denominator)};
}

}  // namespace

bool PictureInput::prepare_frame(u64 frame_index, std::optional<i64>& origin) {
  while (true) {
    if (next_) {
      if (!origin) origin = next_->running_time.value_or(0);
      const double delay = get_delay(frame_index, *origin);
      const bool is_obsolete = next_->codestreams.empty() ? delay < kMaxFrameDelay || frame_index == 0
                                                          : frame_index == 0 && delay < -kMaxFrameDelay;
      if (!is_obsolete) return true;
      next_.reset();
    }
    BufferPtr buffer = pop_buffer();
    if (buffer) {
      add_buffer(std::move(buffer));
    } else if (is_pad_ended() && !partial_.codestreams.empty()) {
      throw Error(ErrorCode::truncated, "the last frame on pad ", get_name(), " has only one field");
    } else {
      return is_pad_ended();
    }
  }
}

const std::vector<BufferPtr>& PictureInput::take_frame(u64 frame_index, i64 origin) {
  const double delay = get_delay(frame_index, origin);
  if (delay >= kMaxFrameDelay) {
    check_gap_length(delay * frame_rate_.denominator / frame_rate_.numerator);
    if (!std::exchange(is_in_gap_, true)) {
      post_sync_warning(concatenate("no input for ", std::lround(std::floor(delay + 1 - kMaxFrameDelay)),
                                    " frame(s) from frame ", frame_index, "; repeating the adjacent frame"));
    }
    return previous_codestreams_.empty() ? next_->codestreams : previous_codestreams_;
  }
  if (delay < -kMaxFrameDelay && !std::exchange(has_warned_of_excess_, true)) {
    post_sync_warning(concatenate("by frame ", frame_index, " there are more frames than the frame rate of ",
                                  frame_rate_.numerator, "/", frame_rate_.denominator,
                                  " allows. All are kept, so the pictures fall behind any sound; use videorate"));
  }
  is_in_gap_ = false;
  previous_codestreams_ = std::move(next_->codestreams);
  next_.reset();
  return previous_codestreams_;
}

double PictureInput::get_delay(u64 frame_index, i64 origin) const {
  if (!next_->running_time) return 0;
  const double seconds = (static_cast<double>(*next_->running_time) - static_cast<double>(origin)) / GST_SECOND;
  return seconds * frame_rate_.numerator / frame_rate_.denominator - static_cast<double>(frame_index);
}

void PictureInput::add_buffer(BufferPtr buffer) {
  if (is_gap_buffer(buffer.get())) {
    if (input_frame_count_ != 0 && GST_BUFFER_DURATION_IS_VALID(buffer.get()))
      next_ = {to_running_time(buffer->pts + buffer->duration), {}};
    return;
  }
  if (is_outside_segment(buffer.get())) return;
  const FrameRate frame_rate = read_caps_frame_rate(get_caps());
  if (partial_.codestreams.empty()) partial_.running_time = to_running_time(buffer->pts);
  std::vector<BufferPtr> codestreams = split_codestreams(buffer.get());
  if (codestreams.empty()) {
    throw Error(ErrorCode::malformed, "input frame ", input_frame_count_, " on pad ", get_name(),
                " is not a JPEG 2000 codestream; each buffer must hold a whole frame");
  }
  std::ranges::move(codestreams, std::back_inserter(partial_.codestreams));
  if (frame_rate_.numerator == 0) {
    frame_rate_ = frame_rate;
    describe_track(buffer.get());
  } else if (frame_rate != frame_rate_) {
    throw NegotiationError(concatenate("the frame rate changed from ", frame_rate_.numerator, "/",
                                       frame_rate_.denominator, " to ", frame_rate.numerator, "/",
                                       frame_rate.denominator, ", but a file has only one"));
  }
  const size_t expected_count = track_.get_codestreams_per_frame();
  if (partial_.codestreams.size() > expected_count) {
    throw Error(ErrorCode::format_mismatch, "input frame ", input_frame_count_, " has ", partial_.codestreams.size(),
                " codestreams; expected ", expected_count);
  }
  if (partial_.codestreams.size() < expected_count) return;
  next_ = std::exchange(partial_, {});
  ++input_frame_count_;
}

bool PictureInput::is_outside_segment(const GstBuffer* buffer) const {
  const GstSegment* segment = get_time_segment();
  if (!segment || !GST_BUFFER_PTS_IS_VALID(buffer)) return false;
  const GstClockTime end = GST_BUFFER_DURATION_IS_VALID(buffer) ? buffer->pts + buffer->duration : GST_CLOCK_TIME_NONE;
  return !gst_segment_clip(segment, GST_FORMAT_TIME, buffer->pts, end, nullptr, nullptr);
}

void PictureInput::describe_track(GstBuffer* buffer) {
  const GstCaps* caps = get_caps();
  const ImageInfo image = read_image_info(BufferMap(partial_.codestreams[0].get(), GST_MAP_READ).get_bytes());
  track_.metadata = read_caps_metadata(caps);
  track_.metadata.model = get_caps_color_model(caps);
  const bool has_fields = partial_.codestreams.size() == 2 || image.labels.segment.unit == PictureUnit::field;
  track_.metadata.unit = has_fields ? PictureUnit::field : PictureUnit::frame;
  gint pixel_width = 1, pixel_height = 1;
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "pixel-aspect-ratio", &pixel_width, &pixel_height);
  track_.aspect_ratio =
      mxf::make_rational(i64{pixel_width} * image.width, i64{pixel_height} * image.height * (has_fields ? 2 : 1));
  if (const GstVideoTimeCodeMeta* meta = gst_buffer_get_video_time_code_meta(buffer))
    timecode_ = to_mxf_timecode(meta->tc, frame_rate_);
}

}  // namespace j2k
