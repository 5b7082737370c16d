// Runs one workload in every direction and interface that the options select.
#pragma once

#include "bench/session.h"

namespace j2k::bench {

// Prints each run when it completes. A failed run prints its error, and the remaining runs continue. Returns whether
// all runs completed with valid output.
bool run_workload(Session& session, const Workload& workload);

}  // namespace j2k::bench
