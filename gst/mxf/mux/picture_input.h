// A video pad of j2kmxfmux: gives exactly one frame for each frame period.
#pragma once

#include <optional>
#include <vector>

#include "codec/api/encoder_settings.h"
#include "container/mxf/track.h"
#include "gst/mxf/mux/mux_input.h"

namespace j2k {

class PictureInput : public MuxInput {
 public:
  using MuxInput::MuxInput;

  // Returns false if it needs more input to know frame `frame_index` of the file. Sets `origin` if that is unset.
  bool prepare_frame(u64 frame_index, std::optional<i64>& origin);

  // The rest is valid after `prepare_frame` has returned true.
  bool is_ended() const { return !next_; }
  // These three describe the first frame.
  const mxf::PictureTrack& get_track() const { return track_; }
  FrameRate get_frame_rate() const { return frame_rate_; }
  std::optional<mxf::Timecode> get_timecode() const { return timecode_; }
  // Returns the frame's codestreams, each in one memory.
  const std::vector<BufferPtr>& take_frame(u64 frame_index, i64 origin);

 private:
  struct Frame {
    std::optional<i64> running_time;
    std::vector<BufferPtr> codestreams;  // Empty for the end of a gap event.
  };

  void add_buffer(BufferPtr buffer);
  bool is_outside_segment(const GstBuffer* buffer) const;
  void describe_track(GstBuffer* buffer);
  // Returns by how many frame periods the next frame starts after frame `frame_index` of the file.
  double get_delay(u64 frame_index, i64 origin) const;

  mxf::PictureTrack track_;
  FrameRate frame_rate_;  // Unknown until the first buffer.
  std::optional<mxf::Timecode> timecode_;

  Frame partial_;  // A first field, until the second one arrives.
  std::optional<Frame> next_;
  std::vector<BufferPtr> previous_codestreams_;
  u64 input_frame_count_ = 0;
  bool is_in_gap_ = false, has_warned_of_excess_ = false;
};

}  // namespace j2k
