// Measures the rate of a stream of frames, without its start-up.
#pragma once

#include <cstddef>
#include <ctime>

#include "bench/measure.h"

namespace j2k::bench {

// The timed interval starts and ends at the first frame after a deadline, so frames that arrive in bursts do not bias
// the rate. The methods must not run concurrently.
class RateMeter {
 public:
  // The run ends early after `max_frame_count` frames or `max_bytes` bytes, of which at most a third is warm-up.
  RateMeter(Seconds duration, size_t max_frame_count, size_t max_bytes)
      : duration_(duration), max_frame_count_(max_frame_count), max_bytes_(max_bytes) {}

  // Returns false for the frame that ends the run, and for all later ones.
  bool add_frame(size_t byte_count);
  // Throws Error if the run has not ended.
  Measurement get_measurement() const;

 private:
  enum class Phase : uint8_t { warm_up, timed, finished };

  struct Checkpoint {
    Clock::time_point time;
    std::clock_t cpu_time = 0;
    size_t frame_count = 0;
  };

  bool is_warm_up_complete(Clock::time_point now);

  Seconds duration_;
  size_t max_frame_count_, max_bytes_;
  Phase phase_ = Phase::warm_up;
  size_t frame_count_ = 0, byte_count_ = 0;
  Checkpoint start_, end_;

  size_t warm_up_round_count_ = 0;
  Clock::time_point round_start_;
  double round_start_mib_ = 0;
};

}  // namespace j2k::bench
