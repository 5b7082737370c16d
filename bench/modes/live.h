// Encoder and decoder pairs that receive frames in real time, as from a capture card.
#pragma once

#include "bench/session.h"

namespace j2k::bench {

// Returns whether every pair completed with valid output. Late frames are reported as a metric, not as a failure.
bool run_live_pairs(Session& session, const Workload& workload);

}  // namespace j2k::bench
