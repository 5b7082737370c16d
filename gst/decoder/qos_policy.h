// Decides which frames the decoder skips as late, and how far it decodes ahead of a late sink.
#pragma once

#include <gst/video/video.h>

#include <algorithm>
#include <atomic>

namespace j2k {

// A frame can be skipped only before it is submitted, and QoS events describe the frames that are being output. With
// many frames in flight, each frame would be on time when it is submitted and late when it has been decoded. So the
// in-flight count is halved when a finished frame becomes late in the queue, and doubled when the codec is waited for.
class QosPolicy {
 public:
  explicit QosPolicy(GstVideoDecoder* base) : base_(base) {}

  void set_enabled(bool is_enabled) { is_enabled_ = is_enabled; }
  bool is_late(GstVideoCodecFrame* frame) const {
    return is_enabled_ && gst_video_decoder_get_max_decode_time(base_, frame) < 0;
  }

  unsigned limit_frames_in_flight(unsigned max_count) const {
    return std::min(std::max(max_count >> halving_count_, kMinFramesInFlight), max_count);
  }
  void reset() { halving_count_ = 0; }

  // Called on the output thread for each decoded frame.
  void record_output(GstVideoCodecFrame* frame, bool has_waited_for_codec) {
    const unsigned count = halving_count_;
    if (has_waited_for_codec) {
      if (count != 0) halving_count_ = count - 1;
    } else if (count < kMaxHalvingCount && is_late(frame)) {
      halving_count_ = count + 1;
    }
  }

 private:
  static constexpr unsigned kMinFramesInFlight = 2;  // One frame is decoded while the other is pushed.
  static constexpr unsigned kMaxHalvingCount = 9;    // Reduces the maximum of `frames-in-flight` to the minimum.

  GstVideoDecoder* base_;
  std::atomic<bool> is_enabled_ = true;
  std::atomic<unsigned> halving_count_ = 0;
};

}  // namespace j2k
