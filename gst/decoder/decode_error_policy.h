// Decides whether a decoding error posts a warning or ends the stream. docs/elements.md has the table.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "codec/api/image_info.h"
#include "gst/common/error_reporting.h"
#include "gst/common/gst_ptr.h"
#include "gst/decoder/decoder_properties.h"

namespace j2k {

// Identifies a frame in messages.
struct FramePosition {
  uint64_t index = 0;
  GstClockTime timestamp = GST_CLOCK_TIME_NONE;
};

// Calls must follow the frame order, and so come from one thread at a time.
class DecodeErrorPolicy {
 public:
  DecodeErrorPolicy(GstVideoDecoder* base, const PropertyStore<DecoderProperties>& properties, uint64_t max_pixels)
      : base_(base), properties_(properties), max_pixels_(max_pixels) {}

  // These two post a warning, or an error if the `strict` property is set. A damaged frame has a picture.
  GstFlowReturn report_damaged_frame(const ErrorReport& error, FramePosition position);
  // Also posts an error if `error` is fatal, or if more frames in a row are lost than `max-errors` allows.
  GstFlowReturn report_lost_frame(GstBuffer* input, const ErrorReport& error, FramePosition position);
  void record_output();
  // Posts the last error if the stream had no output. The base class would fail too, but without the cause.
  GstFlowReturn finish_stream() const;

 private:
  // An error repeats if its signature equals the previous one.
  struct ErrorSignature {
    ErrorCode code = ErrorCode::device_failure;
    std::string_view file_name = {};
    uint32_t line = 0, column = 0;
    std::optional<ImageInfo> header = std::nullopt;  // Unset if the frame's header cannot be parsed.

    bool operator==(const ErrorSignature&) const = default;
  };

  GstFlowReturn report_error(const ErrorReport& error, const char* consequence);
  ErrorSignature make_signature(GstBuffer* input, const ErrorOrigin& origin) const;
  bool is_fatal(GstBuffer* input, const ErrorOrigin& origin);

  GstVideoDecoder* base_;
  const PropertyStore<DecoderProperties>& properties_;
  uint64_t max_pixels_;
  bool has_output_ = false;
  std::optional<ErrorReport> last_error_;
  ErrorSignature last_signature_;
  int64_t lost_frame_count_ = 0;       // Since the last decoded frame.
  unsigned repeated_error_count_ = 0;  // Consecutive errors with last_signature_ since the last output frame.
};

}  // namespace j2k
