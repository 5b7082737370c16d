#include "tools/cudaj2k/common/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <format>
#include <mutex>
#include <utility>

namespace j2k::tool {
namespace {

std::mutex output_mutex;
bool is_bar_visible = false;

// The caller holds output_mutex.
void erase_bar() {
  if (std::exchange(is_bar_visible, false)) std::fputs("\r\033[K", stderr);
}

size_t get_terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string format_remaining_time(double seconds) {
  const auto count = std::llround(seconds);
  if (count < 3600) return std::format("{}:{:02}", count / 60, count % 60);
  return std::format("{}:{:02}:{:02}", count / 3600, count / 60 % 60, count % 60);
}

}  // namespace

void print_message(std::string_view text) {
  const std::scoped_lock lock(output_mutex);
  erase_bar();
  std::fputs(std::format("cudaj2k: {}\n", text).c_str(), stderr);
}

ProgressBar::ProgressBar(std::string label, ProgressUnit unit, uint64_t total_count)
    : label_(std::move(label)), unit_(unit), total_count_(total_count), is_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  const std::scoped_lock lock(output_mutex);
  erase_bar();
}

void ProgressBar::update(uint64_t done_count) {
  using namespace std::chrono_literals;
  const auto now = Clock::now();
  const std::scoped_lock lock(output_mutex);
  if (start_time_ == Clock::time_point{}) {
    start_time_ = print_time_ = now;
    start_count_ = done_count;
  } else if (now - print_time_ < (is_terminal_ ? 200ms : 10s)) {
    return;
  }
  if (!is_terminal_ && now == start_time_) return;
  print_time_ = now;

  const std::string status = format_status(done_count, now);
  if (!is_terminal_) {
    std::fputs(std::format("{}: {}\n", label_, status).c_str(), stderr);
    return;
  }
  constexpr size_t kBarWidth = 20;
  std::string line = label_ + " ";
  if (total_count_ > 0) {
    const std::string filled(kBarWidth * std::min(done_count, total_count_) / total_count_, '#');
    line += std::format("[{:-<{}}] ", filled, kBarWidth);
  }
  // A line that wraps could not be redrawn.
  std::fputs(std::format("\r{:.{}}\033[K", line + status, get_terminal_width() - 1).c_str(), stderr);
  is_bar_visible = true;
}

std::string ProgressBar::format_status(uint64_t done_count, Clock::time_point now) const {
  const bool counts_frames = unit_ == ProgressUnit::frames;
  const uint64_t unit_size = counts_frames ? 1 : 1'000'000;
  const uint64_t total_count = std::max(total_count_, done_count);  // The total may be an estimate.
  std::string status = std::to_string(done_count / unit_size);
  if (total_count_ > 0) status += std::format("/{}", total_count / unit_size);
  status += counts_frames ? " frames" : " MB";
  if (done_count <= start_count_) return status;
  const double rate =
      static_cast<double>(done_count - start_count_) / std::chrono::duration<double>(now - start_time_).count();
  status += std::format(", {:.1f} {}", rate / static_cast<double>(unit_size), counts_frames ? "fps" : "MB/s");
  if (total_count_ > 0)
    status += std::format(", {} left", format_remaining_time(static_cast<double>(total_count - done_count) / rate));
  return status;
}

}  // namespace j2k::tool
