// The raw video that the encoder requests from upstream.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <mutex>

#include "gst/common/gst_ptr.h"
#include "gst/encoder/encoder_properties.h"

namespace j2k {

// All that determines the formats in the sink caps.
struct FormatRequest {
  // The use of the formats that every reader of JP2 files displays correctly.
  enum class FileFormats : uint8_t { ignored, preferred, required };

  EncoderSettings profile_settings;
  bool requests_xyz = false;
  FileFormats file_formats = FileFormats::ignored;

  bool operator==(const FormatRequest&) const = default;
};

// Answers the sink pad's queries, on any thread.
class SinkCaps {
 public:
  explicit SinkCaps(GstVideoEncoder* encoder) : encoder_(encoder) {}

  // Returns the caps in order of preference. `filter` may be null.
  CapsPtr query_caps(const EncoderProperties& properties, GstCaps* filter);
  // Ignores the properties, so that `set_format` can report why it rejects the caps.
  bool accepts_caps(const GstCaps* caps) const;

 private:
  CapsPtr get_format_caps(const FormatRequest& request);

  GstVideoEncoder* encoder_;
  std::mutex mutex_;
  FormatRequest cached_request_;
  CapsPtr cached_caps_;
};

}  // namespace j2k
