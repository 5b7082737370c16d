// Cumulative statistics of an encoder or decoder.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace j2k {

// All members are thread-safe. Several encoders or decoders may share one object.
class Stats {
 public:
  using Timings = std::map<std::string, double>;  // Maps a kernel or operation name to its total seconds.

  std::atomic<uint64_t> frame_count = 0;
  std::atomic<uint64_t> codestream_bytes = 0;
  std::atomic<uint64_t> damaged_frame_count = 0;
  std::atomic<uint64_t> raw_bytes_copied = 0;  // Pixel data copied between host and device.
  std::atomic<bool> collect_timings = false;

  void add_time(const std::string& name, double seconds) {
    const std::scoped_lock lock(mutex_);
    timings_[name] += seconds;
  }

  Timings get_timings() const {
    const std::scoped_lock lock(mutex_);
    return timings_;
  }

 private:
  mutable std::mutex mutex_;
  Timings timings_;
};

}  // namespace j2k
