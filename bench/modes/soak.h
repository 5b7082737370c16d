// Soak test: runs an encoder and a decoder at full speed for many frames, to detect memory growth.
#pragma once

#include "bench/session.h"

namespace j2k::bench {

// Returns whether the run completed with a valid last frame. Memory growth is reported as a metric, not as a failure.
bool run_soak(Session& session, const Workload& workload);

}  // namespace j2k::bench
