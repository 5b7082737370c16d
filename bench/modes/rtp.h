// Measures the RFC 9828 elements: alone beside the stock pair, and in real time over loopback UDP.
#pragma once

#include "bench/session.h"

namespace j2k::bench {

// `workload.rtp` must be set.
bool run_rtp_case(Session& session, const Workload& workload);

}  // namespace j2k::bench
