#include "gst/common/output_queue.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "gst/common/error_reporting.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/logging.h"

namespace j2k {
namespace {

// Returns whether `source` is linked to an element, directly or through the ghost pads of bins.
bool is_linked_to_element(GstPad* source) {
  const ObjectPtr<GstPad> peer(gst_pad_get_peer(source));
  if (!GST_IS_PROXY_PAD(peer.get())) return peer != nullptr;
  const ObjectPtr<GstProxyPad> next_source(gst_proxy_pad_get_internal(GST_PROXY_PAD(peer.get())));
  return next_source && is_linked_to_element(GST_PAD_CAST(next_source.get()));
}

// A full queue accepts frames again when fewer than this many are in flight. With many small frames, a wake-up for each
// would cost more than the frame.
size_t get_refill_threshold(size_t max_frame_count) { return max_frame_count - max_frame_count / 32; }

// A stall leaves a live element a backlog of at most four frames.
constexpr unsigned kMaxTransientBacklogFrames = 16;

}  // namespace

// The output thread waits only once for each batch, so the growth is proportional.
void OutputQueue::AdaptiveLimit::record_frame(bool has_waited_for_codec, size_t frames_in_flight) {
  if (warm_up_frame_count != 0) {
    --warm_up_frame_count;
  } else if (has_waited_for_codec && !is_frozen && frames_in_flight >= get_refill_threshold(frame_count)) {
    frame_count += frame_count / kInitialFramesInFlight;
  }
}

OutputQueue::OutputQueue(GstElement* element, GRecMutex* stream_lock,
                         std::function<void(Clock::duration)> on_frame_time)
    : element_(element),
      stream_lock_(stream_lock),
      on_frame_time_(std::move(on_frame_time)),
      thread_([this] { run_output_loop(); }) {}

OutputQueue::~OutputQueue() {
  {
    const std::scoped_lock lock(mutex_);
    is_flushing_ = is_stopping_ = true;
  }
  not_empty_.notify_one();
  thread_.join();
}

void OutputQueue::set_frame_period(Clock::duration period, std::shared_ptr<Stream> warm_up_stream) {
  const std::scoped_lock lock(mutex_);
  arrival_predictor_ = ArrivalPredictor(period);
  warm_up_stream_ = std::move(warm_up_stream);
}

void OutputQueue::reset_adaptive_limit(bool is_adaptive) {
  const std::scoped_lock lock(mutex_);
  adaptive_limit_ = AdaptiveLimit(is_adaptive);
}

void OutputQueue::set_backlog_queued(bool is_queued) {
  const std::scoped_lock lock(mutex_);
  is_backlog_queued_ = is_queued;
  backlog_frame_count_ = 0;
}

LaunchPolicy OutputQueue::choose_launch_policy() const {
  const std::scoped_lock lock(mutex_);
  if (entries_.empty()) return LaunchPolicy::deferred;
  return is_backlog_queued_ ? LaunchPolicy::queued : LaunchPolicy::async;
}

void OutputQueue::freeze_adaptive_limit() {
  const std::scoped_lock lock(mutex_);
  adaptive_limit_.is_frozen = true;
  adaptive_limit_.frame_count = std::max<size_t>(entries_.size(), 1);
}

size_t OutputQueue::get_adaptive_limit() const {
  const std::scoped_lock lock(mutex_);
  return adaptive_limit_.frame_count;
}

void OutputQueue::drain() {
  J2K_DEBUG(element_, "waiting for all frames in flight");
  const ScopedUnlock unlocked(stream_lock_);
  wait_for_capacity(1);
}

void OutputQueue::flush() {
  J2K_DEBUG(element_, "discarding all frames in flight");
  std::unique_lock lock(mutex_);
  is_flushing_ = true;
  lock.unlock();
  drain();
  lock.lock();
  is_flushing_ = false;
  adaptive_limit_ = AdaptiveLimit(adaptive_limit_.is_adaptive);
  flow_ = GST_FLOW_OK;
}

bool OutputQueue::empty() const {
  const std::scoped_lock lock(mutex_);
  return entries_.empty();
}

GstFlowReturn OutputQueue::take_flow() {
  const std::scoped_lock lock(mutex_);
  return has_failed() ? flow_ : std::exchange(flow_, GST_FLOW_OK);
}

bool OutputQueue::wait_for_capacity(size_t max_frame_count) {
  std::unique_lock lock(mutex_);
  if (const size_t limit = std::min(max_frame_count, adaptive_limit_.frame_count); entries_.size() >= limit) {
    wake_threshold_ = get_refill_threshold(limit);
    not_full_.wait(lock, [&] { return entries_.size() < wake_threshold_; });
    wake_threshold_ = 0;
  }
  return !has_failed();
}

void OutputQueue::enqueue_frame(std::unique_ptr<PendingFrame> frame) {
  Entry entry{std::move(frame), Clock::now()};
  {
    const std::scoped_lock lock(mutex_);
    arrival_predictor_.record_arrival(entry.submit_time);
    entries_.push_back(std::move(entry));
    J2K_LOG(element_, "frame queued, %zu in flight", entries_.size());
  }
  ++arrival_count_;
  not_empty_.notify_one();
}

// Only upstream can decide whether GST_FLOW_NOT_LINKED is an error, since a demuxer may have other streams. A flow is
// normally returned for a later buffer, which a short stream does not have.
void OutputQueue::drain_if_unlinked() {
  const ObjectPtr<GstPad> source(gst_element_get_static_pad(element_, "src"));
  has_been_linked_ = is_linked_to_element(source.get());
  if (!has_been_linked_) wait_for_capacity(1);
}

void OutputQueue::run_output_loop() {
  pthread_setname_np(pthread_self(), "cudaj2k-output");
  std::unique_lock lock(mutex_);
  while (true) {
    wait_for_entry(lock);
    if (entries_.empty()) return;
    Entry entry = std::move(entries_.front());
    lock.unlock();
    const GstFlowReturn flow = complete_frame(std::move(entry));
    lock.lock();
    if (flow < GST_FLOW_OK) flow_ = flow;
    entries_.pop_front();
    J2K_LOG(element_, "frame dequeued with flow %s, %zu in flight", gst_flow_get_name(flow), entries_.size());
    if (entries_.size() < wake_threshold_) {
      lock.unlock();  // Otherwise the woken thread would immediately block on the mutex.
      not_full_.notify_one();
      lock.lock();
    }
  }
}

void OutputQueue::wait_for_entry(std::unique_lock<std::mutex>& lock) {
  const auto has_work = [this] { return is_stopping_ || !entries_.empty(); };
  if (const auto window = arrival_predictor_.predict_next_window();
      window && !not_empty_.wait_until(lock, window->from, has_work)) {
    const unsigned previous_count = arrival_count_;
    const std::shared_ptr<Stream> warm_up_stream = warm_up_stream_;
    lock.unlock();
    if (warm_up_stream) warm_up_stream->warm_up();
    while (arrival_count_ == previous_count && Clock::now() < window->to) std::this_thread::yield();
    lock.lock();
  }
  not_empty_.wait(lock, has_work);
}

GstFlowReturn OutputQueue::complete_frame(Entry entry) {
  return call_and_post_errors(element_, [&] {
    const std::unique_ptr<PendingFrame> frame = std::move(entry.frame);
    const bool has_waited = frame->wait();
    if (has_waited) on_frame_time_(Clock::now() - entry.submit_time);
    std::unique_lock lock(mutex_);
    adaptive_limit_.record_frame(has_waited, entries_.size());
    backlog_frame_count_ = has_waited && entries_.size() > 1 ? backlog_frame_count_ + 1 : 0;
    if (backlog_frame_count_ > kMaxTransientBacklogFrames) is_backlog_queued_ = false;
    const bool should_discard = is_flushing_ || has_failed();
    lock.unlock();
    return should_discard ? GST_FLOW_OK : frame->push();
  });
}

}  // namespace j2k
