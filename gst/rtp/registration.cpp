#include "gst/common/elements.h"
#include "gst/rtp/rtp_elements.h"

namespace j2k {

bool register_rtp_elements(GstPlugin* plugin) {
  // rtpj2kpay is secondary. An autoplugger must keep choosing it, since its receivers may lack this format.
  return register_element(plugin, "rtpj2ksclpay", "RFC 9828 payloader", GST_RANK_MARGINAL, get_rtp_payloader_type()) &&
         register_element(plugin, "rtpj2kscldepay", "RFC 9828 depayloader", GST_RANK_SECONDARY,
                          get_rtp_depayloader_type()) &&
         register_element(plugin, "udpbatchsink", "UDP batch sender", GST_RANK_NONE, get_udp_sink_type()) &&
         register_element(plugin, "udpbatchsrc", "UDP batch receiver", GST_RANK_NONE, get_udp_source_type());
}

}  // namespace j2k
