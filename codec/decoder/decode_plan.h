// The tables that follow from a codestream's coding parameters and the decoder's settings.
#pragma once

#include <utility>
#include <vector>

#include "codec/dwt/dwt_plan.h"
#include "codec/layout/output_description.h"
#include "codec/layout/packet_order.h"

namespace j2k {

struct DecodePlan {
  DecodePlan(CodingParameters coding_parameters, const DecoderSettings& settings, bool is_for_host = false)
      : parameters(std::move(coding_parameters)),
        window(compute_decode_window(parameters, settings)),
        layout(parameters, window, settings.max_pixels),
        dwt(layout, parameters.siz, window, CodecDirection::decode, is_for_host),
        packet_orders(order_packets(parameters, layout, settings.max_pixels)) {}

  CodingParameters parameters;
  DecodeWindow window;
  Layout layout;
  DwtPlan dwt;
  std::vector<PacketOrder> packet_orders;
};

}  // namespace j2k
