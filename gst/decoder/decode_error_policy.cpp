#include "gst/decoder/decode_error_policy.h"

#include <exception>
#include <format>
#include <utility>

#include "gst/common/logging.h"
#include "gst/decoder/coded_frame.h"

namespace j2k {
namespace {

// Corruption rarely causes the same error twice. This many identical errors in a row mean that the settings or
// downstream are incompatible with the stream.
constexpr unsigned kFatalRepeatCount = 3;

bool is_configuration_error(ErrorCode code) {
  return code == ErrorCode::invalid_argument || code == ErrorCode::format_mismatch;
}

bool is_frame_corrupt(GstBuffer* input, uint64_t max_pixels) try {
  return !is_consistent(CodedFrame(input).get_codestream(), max_pixels);
} catch (const std::exception& exception) {
  return ErrorReport(exception).origin.scope != ErrorScope::device;
}

std::optional<ImageInfo> try_read_frame_header(GstBuffer* input, uint64_t max_pixels) try {
  DecoderSettings settings;
  settings.max_pixels = max_pixels;
  return read_image_info(CodedFrame(input).get_codestream(), settings);
} catch (const std::exception&) {
  return std::nullopt;
}

ErrorReport append_position(ErrorReport error, FramePosition position) {
  const StringPtr timestamp(g_strdup_printf("%" GST_TIME_FORMAT, GST_TIME_ARGS(position.timestamp)));
  error.message += std::format(" (frame {}, timestamp {})", position.index,
                               GST_CLOCK_TIME_IS_VALID(position.timestamp) ? timestamp.get() : "none");
  return error;
}

}  // namespace

GstFlowReturn DecodeErrorPolicy::report_error(const ErrorReport& error, const char* consequence) {
  GstElement* element = GST_ELEMENT_CAST(base_);
  J2K_DEBUG(element, "%s (%s): %s", consequence, get_error_code_name(error.origin.code), error.message.c_str());
  if (properties_.get_snapshot().strict) return post_error(element, error);
  post_warning(element, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE, consequence, error);
  return GST_FLOW_OK;
}

DecodeErrorPolicy::ErrorSignature DecodeErrorPolicy::make_signature(GstBuffer* input, const ErrorOrigin& origin) const {
  // All errors with device scope share one signature, since a failed device can fail at any call and for any size.
  if (origin.scope == ErrorScope::device) return {};
  return {origin.code, origin.location.file_name(), origin.location.line(), origin.location.column(),
          try_read_frame_header(input, max_pixels_)};
}

// A corrupt header can request too much memory, or a format that the settings or downstream exclude. So a configuration
// error is fatal only if it repeats, and a device error only if it repeats or the frame is intact.
bool DecodeErrorPolicy::is_fatal(GstBuffer* input, const ErrorOrigin& origin) {
  const bool has_device_scope = origin.scope == ErrorScope::device;
  if (!has_device_scope && !is_configuration_error(origin.code)) return false;
  ErrorSignature signature = make_signature(input, origin);
  repeated_error_count_ = signature == last_signature_ ? repeated_error_count_ + 1 : 1;
  last_signature_ = std::move(signature);
  J2K_DEBUG(base_, "%s error at %s:%u: occurrence %u, fatal at %u", get_error_code_name(origin.code),
            origin.location.file_name(), origin.location.line(), repeated_error_count_, kFatalRepeatCount);
  return repeated_error_count_ >= kFatalRepeatCount || (has_device_scope && !is_frame_corrupt(input, max_pixels_));
}

GstFlowReturn DecodeErrorPolicy::report_damaged_frame(const ErrorReport& error, FramePosition position) {
  return report_error(append_position(error, position), "Damaged frame");
}

GstFlowReturn DecodeErrorPolicy::report_lost_frame(GstBuffer* input, const ErrorReport& error, FramePosition position) {
  const bool is_fatal_error = is_fatal(input, error.origin);
  // The failure of a device is not a property of the frame.
  last_error_ = is_fatal_error && error.origin.scope == ErrorScope::device ? error : append_position(error, position);
  // The base class would restart its count for max-errors at each replacement.
  const gint max_errors = gst_video_decoder_get_max_errors(base_);
  ++lost_frame_count_;
  if (is_fatal_error || (max_errors >= 0 && lost_frame_count_ > max_errors))
    return post_error(GST_ELEMENT_CAST(base_), *last_error_);
  const bool is_frame = !GST_BUFFER_FLAG_IS_SET(input, GST_BUFFER_FLAG_DECODE_ONLY);
  return report_error(*last_error_, is_frame ? "Lost frame" : "Skipped data");
}

void DecodeErrorPolicy::record_output() {
  has_output_ = true;
  repeated_error_count_ = 0;
  lost_frame_count_ = 0;
}

GstFlowReturn DecodeErrorPolicy::finish_stream() const {
  return !has_output_ && last_error_ ? post_error(GST_ELEMENT_CAST(base_), *last_error_) : GST_FLOW_OK;
}

}  // namespace j2k
