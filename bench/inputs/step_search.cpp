#include "bench/inputs/step_search.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "codec/api/runtime.h"

namespace j2k::bench {

// Uses the secant method on logarithms, because log size is nearly linear in log step.
double find_quant_step(const std::function<size_t(double)>& get_size_for_step, size_t target_bytes, double quant_step) {
  constexpr int kMaxIterationCount = 24;
  constexpr double kMaxLogStepChange = 2;
  struct Point {
    double log_step, log_size_ratio;
  };
  std::optional<Point> previous;
  std::optional<double> best_step;
  size_t best_size = 0;
  for (int iteration = 0; iteration < kMaxIterationCount; ++iteration) {
    const size_t size = get_size_for_step(quant_step);
    if (size <= target_bytes && size > best_size) {
      best_step = quant_step;
      best_size = size;
      if (size >= 0.99 * target_bytes) break;
    }
    const Point point{std::log(quant_step), std::log(size / (0.995 * target_bytes))};
    const double slope =
        previous ? (point.log_size_ratio - previous->log_size_ratio) / (point.log_step - previous->log_step) : -1;
    quant_step *=
        std::exp(std::clamp(-point.log_size_ratio / std::min(slope, -0.1), -kMaxLogStepChange, kMaxLogStepChange));
    previous = point;
  }
  if (!best_step)
    throw Error(ErrorCode::over_limit, "no quantiser step gives a frame of at most ", target_bytes, " bytes after ",
                kMaxIterationCount, " iterations");
  return *best_step;
}

}  // namespace j2k::bench
