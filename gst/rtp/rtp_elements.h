// The element types for RFC 9828 and its UDP transport.
#pragma once

#include <gst/gst.h>

namespace j2k {

inline constexpr int kDefaultRtpPort = 5004;

GType get_rtp_payloader_type();
GType get_rtp_depayloader_type();
GType get_udp_sink_type();
GType get_udp_source_type();

}  // namespace j2k
