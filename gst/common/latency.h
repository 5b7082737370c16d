// The latency that an element reports.
#pragma once

#include <gst/video/video.h>

#include <algorithm>
#include <cstdint>

#include "gst/common/caps/video_format.h"

namespace j2k {

// A linear model of the time to code one frame with no other frame in flight.
struct FrameCost {
  GstClockTime fixed = 0;
  uint64_t picoseconds_per_sample = 0;
};

inline constexpr FrameCost kHostCost{GST_MSECOND, 20'000};
// On an H100, UHD 4:2:2 takes up to 1.3 ms with HT, and up to 10 ms to decode from lossless Part 1.
inline constexpr FrameCost kCudaHtCost{GST_MSECOND, 100};
// A Part 1 code-block is decoded serially, so much of that time is independent of the frame size.
inline constexpr FrameCost kCudaPart1Cost{5 * GST_MSECOND, 400};

// No frame waits for a later one, so the latency is the codec's time for one frame. It starts as an estimate and
// grows when a frame takes longer.
class Latency {
 public:
  Latency() = default;
  Latency(FrameCost cost, uint64_t sample_count, const GstVideoInfo& info, unsigned frames_in_flight)
      : min_latency_(cost.fixed + sample_count * cost.picoseconds_per_sample / 1000),
        queue_duration_(frames_in_flight * get_frame_duration(info).value_or(0)),
        warm_up_frame_count_(frames_in_flight) {}

  GstClockTime get_min() const { return min_latency_; }
  // The maximum includes the frames in flight, which act as a queue while downstream blocks.
  GstClockTime get_max() const { return min_latency_ + queue_duration_; }

  // Returns whether the latency grew.
  bool record_frame_time(GstClockTime frame_time) {
    if (warm_up_frame_count_ > 0) {  // The first frames also load kernels and allocate scratch memory.
      --warm_up_frame_count_;
      return false;
    }
    // A frame_time above the total duration of the frames in flight is an overload, which no latency can absorb.
    const GstClockTime ceiling = queue_duration_ > 0 ? queue_duration_ : GST_SECOND;
    if (std::min(frame_time, ceiling) <= min_latency_) return false;
    min_latency_ = std::min(frame_time + frame_time / 2, ceiling);  // Headroom keeps changes rare.
    return true;
  }

 private:
  GstClockTime min_latency_ = 0, queue_duration_ = 0;
  unsigned warm_up_frame_count_ = 0;
};

}  // namespace j2k
