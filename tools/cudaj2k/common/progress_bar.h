// The program's output on standard error: messages, and the progress of a job with its rate and remaining time.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace j2k::tool {

// Prints "cudaj2k: `text`" as one line, in place of any progress bar. It is thread-safe.
void print_message(std::string_view text);

enum class ProgressUnit : uint8_t { frames, bytes };

// On a terminal, the bar is redrawn in place and is erased at the end. Otherwise a plain line is printed every 10
// seconds, so a short job prints nothing.
class ProgressBar {
 public:
  // `label` is a word such as "Encoding". A `total_count` of 0 is unknown.
  ProgressBar(std::string label, ProgressUnit unit, uint64_t total_count);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // It is thread-safe, and cheap enough to call for every frame.
  void update(uint64_t done_count);

 private:
  using Clock = std::chrono::steady_clock;

  std::string format_status(uint64_t done_count, Clock::time_point now) const;

  std::string label_;
  ProgressUnit unit_;
  uint64_t total_count_;
  bool is_terminal_;
  // The rate is measured from the first update, which excludes the start-up.
  uint64_t start_count_ = 0;
  Clock::time_point start_time_, print_time_;
};

}  // namespace j2k::tool
