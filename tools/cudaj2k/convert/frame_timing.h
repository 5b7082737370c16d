// Decides which frames of a source fill the frames of an output with a constant rate.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "tools/cudaj2k/common/timestamps.h"

namespace j2k::tool {

struct FrameTiming {
  // The source is sampled at `source_rate`, and the samples are played at `output_rate`. If the two differ, the speed
  // changes, and the sound is resampled.
  FrameRate source_rate, output_rate;
  bool may_drop_frames = false;
};

// Returns at most five significant digits.
std::string format_frame_rate(FrameRate rate);

// Returns whether cameras and editors use `rate`. Any other may be the average of a variable rate.
bool is_common_frame_rate(FrameRate rate);

// These take the sorted times of at least two frames.
// Returns the rate if all intervals are equal.
std::optional<FrameRate> find_exact_rate(std::span<const GstClockTime> times);
// Returns whether `rate` needs no frame to be repeated or dropped.
bool follows_rate(std::span<const GstClockTime> times, FrameRate rate);
// Returns the lowest common rate that keeps every frame.
std::optional<FrameRate> find_rate_for_all_frames(std::span<const GstClockTime> times);

// Keeps every frame: conforms to a rate of the ascending `allowed_rates` that differs imperceptibly, or else repeats
// frames at the next higher one. Throws Error if there is none.
FrameTiming choose_frame_timing(FrameRate source_rate, std::span<const FrameRate> allowed_rates);
// Conforms if the rates differ by at most 5%, as 24 and 25 do, and otherwise drops or repeats frames.
FrameTiming make_requested_timing(FrameRate source_rate, FrameRate requested_rate);

// Counts the output frames that each source frame fills, in order.
class FrameCounter {
 public:
  FrameCounter(FrameRate rate, bool may_drop_frames) : rate_(to_double(rate)), may_drop_frames_(may_drop_frames) {}

  // `end_time` is the time of the following source frame, from the first one's. Returns nullopt if frames may not be
  // dropped, and the output has fallen more than two frames behind.
  std::optional<uint64_t> count_output_frames(GstClockTimeDiff end_time);

 private:
  double rate_;
  bool may_drop_frames_;
  uint64_t frame_count_ = 0;
};

}  // namespace j2k::tool
