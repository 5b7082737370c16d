// A scoped timer that adds the duration of host work to Stats under `name`.
#pragma once

#include <chrono>
#include <utility>

#include "codec/runtime/stats.h"

namespace j2k {

class Stopwatch {
 public:
  Stopwatch(Stats& stats, const char* name) : stats_(stats), name_(name), start_time_(Clock::now()) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() {
    innermost = enclosing_;
    if (!stats_.collect_timings) return;
    const Clock::duration duration = Clock::now() - start_time_;
    stats_.add_time(name_, std::chrono::duration<double>(duration).count());
    if (enclosing_ != nullptr) enclosing_->start_time_ += duration;  // Each interval counts under one name.
  }

 private:
  using Clock = std::chrono::steady_clock;

  static inline thread_local Stopwatch* innermost = nullptr;

  Stopwatch* enclosing_ = std::exchange(innermost, this);
  Stats& stats_;
  const char* name_;
  Clock::time_point start_time_;
};

}  // namespace j2k
