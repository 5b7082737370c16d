// Restricts the process to a number of CPU cores for the duration of a scope.
#pragma once

#include <sched.h>

namespace j2k::bench {

// The affinity applies to all threads, including the CUDA driver's and those created within the scope. Throws Error on
// failure.
class ScopedCpuAffinity {
 public:
  // A `core_count` of 0 allows all cores.
  explicit ScopedCpuAffinity(unsigned core_count);
  ScopedCpuAffinity(const ScopedCpuAffinity&) = delete;
  ScopedCpuAffinity& operator=(const ScopedCpuAffinity&) = delete;
  ~ScopedCpuAffinity();

 private:
  cpu_set_t original_set_{};
};

}  // namespace j2k::bench
