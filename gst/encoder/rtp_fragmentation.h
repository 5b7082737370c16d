// Works around rtpj2kdepay, which ends a frame at any packet whose payload starts with the bytes FF 4F (SOC). Coded
// data may contain them, and with the default MTU that damages one frame in 40 at 2 MB.
#pragma once

#include <gst/gst.h>

namespace j2k {

// Makes the rtpj2kpay `payloader` lower its MTU by a few bytes for each frame that would have such a packet. Further
// calls have no effect.
void avoid_false_soc_packets(GstElement* payloader);

}  // namespace j2k
