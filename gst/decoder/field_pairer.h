// Detects whether a stream's codestreams are fields, and joins the two fields of each frame.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "gst/common/gst_ptr.h"

namespace j2k {

// Whether a frame is one codestream or two.
enum class FieldCoding : uint8_t { automatic, frame, separate };

// Describes a buffer from FieldPairer that holds one field in each of its two memories, in temporal order.
struct FieldPair {
  GstVideoFieldOrder flagged_order = GST_VIDEO_FIELD_ORDER_UNKNOWN;  // From the flags of the fields' buffers.
  bool is_field_missing = false;                                     // The other field is then duplicated.

  static std::optional<FieldPair> from_buffer(const GstBuffer* buffer);
};

class FieldPairer {
 public:
  FieldPairer(GstElement* element, FieldCoding choice) : element_(element), choice_(choice) {}

  // Turns buffers of one codestream each into buffers of one frame each. `input` may be null. `is_packet`
  // means that the codestreams come from one whole file or container packet.
  std::vector<BufferPtr> pair_fields(std::vector<BufferPtr> codestreams, const GstVideoCodecState* input,
                                     bool is_packet = false);
  // Appends the pending codestream, if there is one.
  void finish(std::vector<BufferPtr>& frames);
  void flush() { pending_.reset(); }
  // Must be called when the caps change.
  void reset_detection() { mode_ = Mode::unknown; }

 private:
  // While `probing`, the first codestream is held until the timestamp of the second determines the mode.
  enum class Mode : uint8_t { unknown, probing, frames, fields };

  void log_mode(const char* evidence) const;
  void detect_mode(GstBuffer* first, const GstVideoCodecState* input);
  void add_codestream(BufferPtr codestream, std::vector<BufferPtr>& frames);
  bool completes_frame(const GstBuffer* field) const;
  BufferPtr join_fields(GstBuffer* first, GstBuffer* second);

  GstElement* element_;  // Used only for logging.
  FieldCoding choice_;
  Mode mode_ = Mode::unknown;
  std::optional<bool> is_bottom_first_;  // Set if the last complete pair had field flags.
  bool has_pair_per_packet_ = false;
  GstClockTime frame_duration_ = GST_CLOCK_TIME_NONE;
  BufferPtr pending_;
};

}  // namespace j2k
