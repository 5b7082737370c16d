#include "bench/cpu_affinity.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string>

#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

// Errors are ignored, because a thread may exit during the iteration.
void set_affinity_of_all_threads(const cpu_set_t& cpu_set) {
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    sched_setaffinity(std::stoi(thread.path().filename()), sizeof cpu_set, &cpu_set);
  }
}

}  // namespace

ScopedCpuAffinity::ScopedCpuAffinity(unsigned core_count) {
  sched_getaffinity(0, sizeof original_set_, &original_set_);
  if (core_count == 0) return;
  cpu_set_t restricted_set{};
  for (unsigned core_index = 0; core_index < CPU_SETSIZE && CPU_COUNT(&restricted_set) < static_cast<int>(core_count);
       ++core_index) {
    if (CPU_ISSET(core_index, &original_set_)) CPU_SET(core_index, &restricted_set);
  }
  if (sched_setaffinity(0, sizeof restricted_set, &restricted_set) != 0)
    throw Error(ErrorCode::device_failure, "sched_setaffinity failed for --cores=", core_count, ": ",
                std::strerror(errno));
  set_affinity_of_all_threads(restricted_set);
}

ScopedCpuAffinity::~ScopedCpuAffinity() { set_affinity_of_all_threads(original_set_); }

}  // namespace j2k::bench
