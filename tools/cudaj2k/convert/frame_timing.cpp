#include "tools/cudaj2k/convert/frame_timing.h"

#include <gst/video/video.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "codec/api/runtime.h"

namespace j2k::tool {
namespace {

constexpr std::array<uint32_t, 8> kCommonIntegerRates = {24, 25, 30, 48, 50, 60, 100, 120};

double get_relative_difference(FrameRate rate, FrameRate reference) {
  return std::abs(to_double(rate) / to_double(reference) - 1);
}

// Returns whether `predicate` accepts the count of output frames for each source frame but the last.
bool check_frame_counts(std::span<const GstClockTime> times, FrameCounter counter, const auto& predicate) {
  return std::ranges::all_of(times.subspan(1), [&](GstClockTime time) {
    return predicate(counter.count_output_frames(GST_CLOCK_DIFF(times[0], time)));
  });
}

std::vector<GstClockTime> list_sorted_intervals(std::span<const GstClockTime> times) {
  std::vector<GstClockTime> intervals(times.size() - 1);
  std::ranges::transform(times.subspan(1), times, intervals.begin(), std::minus());
  std::ranges::sort(intervals);
  return intervals;
}

}  // namespace

std::string format_frame_rate(FrameRate rate) { return std::format("{:.5g}", to_double(rate)); }

bool is_common_frame_rate(FrameRate rate) {
  return std::ranges::any_of(kCommonIntegerRates, [&](uint32_t integer_rate) {
    return rate == FrameRate{integer_rate, 1} || rate == FrameRate{integer_rate * 1000, 1001};
  });
}

std::optional<FrameRate> find_exact_rate(std::span<const GstClockTime> times) {
  constexpr size_t kMinFrameCount = 8;  // Fewer may have equal intervals only because the container rounds them.
  const std::vector<GstClockTime> intervals = list_sorted_intervals(times);
  if (times.size() < kMinFrameCount || intervals.front() == 0 || intervals.back() - intervals.front() > GST_USECOND)
    return std::nullopt;
  gint numerator = 0, denominator = 1;
  gst_video_guess_framerate(intervals.front(), &numerator, &denominator);
  return FrameRate{static_cast<uint32_t>(numerator), static_cast<uint32_t>(denominator)};
}

bool follows_rate(std::span<const GstClockTime> times, FrameRate rate) {
  return rate.numerator > 0 &&
         check_frame_counts(times, {rate, true}, [](std::optional<uint64_t> count) { return count == 1; });
}

std::optional<FrameRate> find_rate_for_all_frames(std::span<const GstClockTime> times) {
  const GstClockTime median_interval = list_sorted_intervals(times)[(times.size() - 1) / 2];
  for (const uint32_t rate : kCommonIntegerRates) {
    // A millisecond allows for rounded timestamps.
    if (GST_SECOND / rate <= median_interval + GST_MSECOND &&
        check_frame_counts(times, {{rate, 1}, false},
                           [](std::optional<uint64_t> count) { return count.has_value(); })) {
      return FrameRate{rate, 1};
    }
  }
  return std::nullopt;
}

FrameTiming choose_frame_timing(FrameRate source_rate, std::span<const FrameRate> allowed_rates) {
  constexpr double kMaxSpeedChange = 0.0025;
  const FrameRate nearest_rate =
      std::ranges::min(allowed_rates, {}, [&](FrameRate rate) { return get_relative_difference(rate, source_rate); });
  if (get_relative_difference(nearest_rate, source_rate) <= kMaxSpeedChange) return {source_rate, nearest_rate};
  for (const FrameRate rate : allowed_rates) {
    if (to_double(rate) > to_double(source_rate)) return {rate, rate};
  }
  throw Error(ErrorCode::unsupported, "the input has ", format_frame_rate(source_rate),
              " frames per second, but the maximum is ", format_frame_rate(allowed_rates.back()),
              "; pass --frame-rate to drop frames");
}

FrameTiming make_requested_timing(FrameRate source_rate, FrameRate requested_rate) {
  constexpr double kMaxSpeedChange = 0.05;
  const bool conforms = get_relative_difference(requested_rate, source_rate) <= kMaxSpeedChange;
  return {conforms ? source_rate : requested_rate, requested_rate, true};
}

std::optional<uint64_t> FrameCounter::count_output_frames(GstClockTimeDiff end_time) {
  // Above half a frame, so that jitter in the timestamps does not alternately repeat and drop frames.
  constexpr double kTolerance = 0.75, kMaxDelay = 2;
  const double excess = static_cast<double>(end_time) * rate_ / GST_SECOND - static_cast<double>(frame_count_ + 1);
  if (excess < -kMaxDelay && !may_drop_frames_) return std::nullopt;
  uint64_t count = 1;
  if (excess >= kTolerance) count += std::llround(excess);
  if (excess <= -kTolerance && may_drop_frames_) count = 0;
  frame_count_ += count;
  return count;
}

}  // namespace j2k::tool
