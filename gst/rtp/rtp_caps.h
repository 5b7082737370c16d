// Converts between the caps of RTP streams and those of codestreams.
#pragma once

#include <gst/gst.h>

#include <optional>
#include <span>

#include "codec/api/encoder_settings.h"
#include "codec/api/image_info.h"
#include "container/rtp/payload_header.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

inline constexpr const char* kRtpEncodingName = "JPEG2000-SCL";

// What determines the caps of a stream, apart from the caps on the element's other pad.
struct RtpStreamFormat {
  rtp::ImageType image_type = rtp::ImageType::frame;  // That of a frame's first codestream.
  std::optional<ImageInfo> image;                     // Unset if the decoder cannot read the header.
  std::optional<rtp::ColorFields> color;

  bool operator==(const RtpStreamFormat&) const = default;
};

std::optional<ImageInfo> try_read_image_info(std::span<const uint8_t> codestream);

// Returns 0/1 if fixed RTP or codestream caps have no frame rate.
FrameRate read_frame_rate(const GstCaps* caps);

CapsPtr make_rtp_template_caps();
// Returns the parameters of SDP's fmtp attribute.
StructurePtr make_rtp_fields(const RtpStreamFormat& format, FrameRate frame_rate);
CapsPtr make_depayloaded_caps(const RtpStreamFormat& format, const GstCaps* rtp_caps);

}  // namespace j2k
