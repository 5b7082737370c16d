// Predicts the arrival time of a live source's next frame.
#pragma once

#include <chrono>
#include <optional>

namespace j2k {

// Tracks arrival times, and makes no prediction while their jitter exceeds kWakeMargin / 2.
class ArrivalPredictor {
 public:
  using Clock = std::chrono::steady_clock;
  struct Window {
    Clock::time_point from, to;
  };

  // The margin on each side of the predicted time, which covers frame jitter and timer latency.
  static constexpr std::chrono::microseconds kWakeMargin{500};

  ArrivalPredictor() = default;
  // Prediction is disabled if `period` is so short that the windows would cover over a quarter of the time.
  explicit ArrivalPredictor(Clock::duration period) : period_(period < 8 * kWakeMargin ? Clock::duration{} : period) {}

  void record_arrival(Clock::time_point arrival) {
    const Clock::duration error = arrival - predicted_arrival_;
    if (abs(error) < period_ / 4) {
      predicted_arrival_ += period_ + error / kSmoothingFrames;
      jitter_ += (abs(error) - jitter_) / kSmoothingFrames;
    } else {
      predicted_arrival_ = arrival + period_;
      jitter_ = 2 * kWakeMargin;
    }
  }

  std::optional<Window> predict_next_window() const {
    if (jitter_ > kWakeMargin / 2) return std::nullopt;
    return Window{predicted_arrival_ - kWakeMargin, predicted_arrival_ + kWakeMargin};
  }

 private:
  static constexpr int kSmoothingFrames = 8;

  Clock::duration period_{}, jitter_ = 2 * kWakeMargin;
  Clock::time_point predicted_arrival_;
};

}  // namespace j2k
