#include "bench/jobs/rate_meter.h"

#include <algorithm>
#include <cmath>

#include "codec/api/runtime.h"

namespace j2k::bench {

bool RateMeter::add_frame(size_t byte_count) {
  if (phase_ == Phase::finished) return false;
  const auto now = Clock::now();
  byte_count_ += byte_count;
  const double progress = std::max(1.0 * ++frame_count_ / max_frame_count_, 1.0 * byte_count_ / max_bytes_);
  if (phase_ == Phase::warm_up && (3 * progress >= 1 || is_warm_up_complete(now))) {
    start_ = {now, std::clock(), frame_count_};
    phase_ = Phase::timed;
  } else if (phase_ == Phase::timed && (progress >= 1 || now - start_.time >= duration_)) {
    end_ = {now, std::clock(), frame_count_};
    phase_ = Phase::finished;
  }
  return phase_ != Phase::finished;
}

// The first frame starts the first round. Rounds continue while the buffer pools grow.
bool RateMeter::is_warm_up_complete(Clock::time_point now) {
  constexpr size_t kMinRoundCount = 2, kMaxRoundCount = 5;
  constexpr double kMaxGrowthMib = 8;
  if (frame_count_ > 1 && now - round_start_ < duration_ / 6) return false;
  const double resident_mib = get_resident_mib();
  const bool is_memory_stable = resident_mib < round_start_mib_ + kMaxGrowthMib;
  round_start_ = now;
  round_start_mib_ = resident_mib;
  return warm_up_round_count_++ >= (is_memory_stable ? kMinRoundCount : kMaxRoundCount);
}

Measurement RateMeter::get_measurement() const {
  if (phase_ != Phase::finished)
    throw Error(ErrorCode::malformed, "the output ended after ", frame_count_, " frames, expected ", max_frame_count_);
  const double elapsed = Seconds(end_.time - start_.time).count();
  Measurement result;
  result.fps = (end_.frame_count - start_.frame_count) / elapsed;
  result.cpu_load = (end_.cpu_time - start_.cpu_time) / elapsed / CLOCKS_PER_SEC;
  result.device_mib = NAN;
  result.validation.mean_bytes = 1.0 * byte_count_ / frame_count_;
  return result;
}

}  // namespace j2k::bench
