// Parallel loop for the benchmark's setup and validation.
#pragma once

#include <cstddef>
#include <functional>

namespace j2k::bench {

// Calls `function` for each index below `thread_count`, each on its own thread. If a call throws, the exception is
// rethrown after all threads have finished.
void run_in_parallel(size_t thread_count, const std::function<void(size_t)>& function);

}  // namespace j2k::bench
