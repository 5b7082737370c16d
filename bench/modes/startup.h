// Measures the time from pipeline creation to an element's first output frame.
#pragma once

#include "bench/session.h"

namespace j2k::bench {

// The process must not have used CUDA or the plugin yet. Returns false if loading the plugin creates a context.
bool run_startup(Session& session, const Workload& workload, Direction direction);

}  // namespace j2k::bench
