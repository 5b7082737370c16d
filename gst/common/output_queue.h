// An element's frames in flight, and the thread that pushes each one as soon as it is complete.
#pragma once

#include <gst/gst.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <span>
#include <thread>

#include "codec/api/runtime.h"
#include "gst/common/arrival_predictor.h"

namespace j2k {

// One frame in flight. Destroying it without calling `push` discards the frame.
class PendingFrame {
 public:
  virtual ~PendingFrame() = default;
  // Blocks until the codec has finished the frame. Returns whether it had to wait.
  virtual bool wait() = 0;
  // Runs on the output thread, without the stream lock. An exception is a fatal error.
  virtual GstFlowReturn push() = 0;
};

// The futures of a PendingFrame: one for the frame, or one for each field. The destructor waits for them, so as the
// last member it keeps the other members alive while the codec uses them.
template <class Result>
class FutureGroup {
 public:
  ~FutureGroup() { wait(); }

  void add(std::future<Result> future) { futures_[future_count_++] = std::move(future); }
  std::span<std::future<Result>> get_futures() { return {futures_.data(), future_count_}; }

  bool wait() {
    bool has_waited = false;
    for (const std::future<Result>& future : get_futures()) {
      if (!future.valid() || future.wait_for(std::chrono::seconds(0)) == std::future_status::ready) continue;
      future.wait();
      has_waited = true;
    }
    return has_waited;
  }

 private:
  std::array<std::future<Result>, 2> futures_;
  size_t future_count_ = 0;
};

// With an adaptive limit, this many frames may be in flight at first.
inline constexpr unsigned kInitialFramesInFlight = 4;

// Finishing a frame takes the base class's stream lock. So `submit`, `drain` and `flush`, whose callers hold that
// lock exactly once, release it while they run.
class OutputQueue {
 public:
  using Clock = std::chrono::steady_clock;

  // The output thread calls `on_frame_time` with the codec's time for each frame that it had to wait for.
  // `stream_lock` is null if the base class has none.
  OutputQueue(GstElement* element, GRecMutex* stream_lock, std::function<void(Clock::duration)> on_frame_time);
  // Discards the frames in flight. The caller does not hold the stream lock.
  ~OutputQueue();

  // Waits until fewer than `max_frame_count` frames, and than the adaptive limit, are in flight, then queues the result
  // of `start_frame(LaunchPolicy)`, unless that is null or an earlier frame has failed. If no other frame is in flight,
  // the policy is `deferred`, which lets the output thread code the frame itself.
  template <class StartFrame>
  void submit(size_t max_frame_count, StartFrame&& start_frame) {
    const ScopedUnlock unlocked(stream_lock_);
    if (!wait_for_capacity(max_frame_count)) return;
    if (std::unique_ptr<PendingFrame> frame = start_frame(choose_launch_policy())) enqueue_frame(std::move(frame));
    if (!has_been_linked_) drain_if_unlinked();
  }

  // If `is_adaptive`, the limit starts at kInitialFramesInFlight, as it does after each flush. It grows whenever the
  // output thread waits for the codec while the queue is full, so behind a slow source or sink it stays low.
  void reset_adaptive_limit(bool is_adaptive);
  // Lowers the adaptive limit to the frames that are in flight, and keeps it there until it is reset.
  void freeze_adaptive_limit();
  size_t get_adaptive_limit() const;

  // If set, frames that arrive while another is in flight are `queued`, until the backlog proves to be permanent.
  void set_backlog_queued(bool is_queued);

  // Sets the frame period of a live source, or 0. The output thread polls around each predicted arrival, since waking
  // from a long sleep takes 0.1 ms or more. It also warms up `warm_up_stream`, which may be null.
  void set_frame_period(Clock::duration period, std::shared_ptr<Stream> warm_up_stream);

  // Returns when every frame has been pushed.
  void drain();
  // Discards the frames in flight and clears the stored flow return.
  void flush();

  bool empty() const;
  // Returns the flow of the frames pushed so far. An error persists until a flush; other flows are returned once.
  GstFlowReturn take_flow();

 private:
  class ScopedUnlock {
   public:
    explicit ScopedUnlock(GRecMutex* mutex) : mutex_(mutex) {
      if (mutex_) g_rec_mutex_unlock(mutex_);
    }
    ~ScopedUnlock() {
      if (mutex_) g_rec_mutex_lock(mutex_);
    }

   private:
    GRecMutex* mutex_;
  };

  struct Entry {
    std::unique_ptr<PendingFrame> frame;
    Clock::time_point submit_time;
  };

  struct AdaptiveLimit {
    explicit AdaptiveLimit(bool is_adaptive)
        : is_adaptive(is_adaptive), frame_count(is_adaptive ? kInitialFramesInFlight : SIZE_MAX) {}

    void record_frame(bool has_waited_for_codec, size_t frames_in_flight);

    bool is_adaptive, is_frozen = false;
    size_t frame_count;
    unsigned warm_up_frame_count = kInitialFramesInFlight;  // These also load kernels and allocate scratch memory.
  };

  bool has_failed() const { return flow_ <= GST_FLOW_NOT_NEGOTIATED; }
  LaunchPolicy choose_launch_policy() const;
  bool wait_for_capacity(size_t max_frame_count);
  void enqueue_frame(std::unique_ptr<PendingFrame> frame);
  void drain_if_unlinked();
  void run_output_loop();
  void wait_for_entry(std::unique_lock<std::mutex>& lock);
  GstFlowReturn complete_frame(Entry entry);

  GstElement* element_;
  GRecMutex* stream_lock_;
  std::function<void(Clock::duration)> on_frame_time_;
  bool has_been_linked_ = false;  // Only the streaming thread uses this.

  mutable std::mutex mutex_;
  std::condition_variable not_empty_, not_full_;
  std::deque<Entry> entries_;  // The front entry stays, moved from, until its push returns.
  size_t wake_threshold_ = 0;  // The streaming thread sleeps until entries_.size() is below this.
  AdaptiveLimit adaptive_limit_{false};
  bool is_backlog_queued_ = false;
  unsigned backlog_frame_count_ = 0;  // The consecutive frames that the codec finished while later ones waited.
  GstFlowReturn flow_ = GST_FLOW_OK;
  bool is_flushing_ = false, is_stopping_ = false;
  ArrivalPredictor arrival_predictor_;
  std::shared_ptr<Stream> warm_up_stream_;
  std::atomic<unsigned> arrival_count_ = 0;  // The output thread polls this without the lock.
  std::thread thread_;
};

}  // namespace j2k
