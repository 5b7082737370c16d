// Schedules submitted frames onto workers, in batches.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <iterator>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "codec/runtime/error.h"
#include "codec/runtime/launch_policy.h"
#include "codec/runtime/scheduling/worker_pool.h"

namespace j2k {

// One frame's request, and its result or error.
template <class Request, class Result>
struct FrameTask {
  Request request;
  Result result = {};
  std::exception_ptr error = nullptr;
  std::promise<Result> promise = {};
};

// A thread takes the pending frames and never waits for a batch to fill: a live source gets batches of one frame, and a
// file gets full batches. The thread borrows a Worker for each batch. Threads and workers are created on demand.
// If a batch runs out of memory, it is repeated with fewer frames in flight. It fails only if one frame does not fit.
// A Worker has:
//   void run(std::span<Task> batch, bool low_latency);   `low_latency` is true if no other frame is in flight
//   void synchronize_after_error() noexcept;             waits for the device after `run` has thrown
template <class Worker>
class FrameQueue final : private MemoryBudget::Client {
 public:
  using Task = typename Worker::Task;

  // The device must outlive the queue.
  FrameQueue(const Device& device, Batching batching, std::function<std::unique_ptr<Worker>()> make_worker)
      : budget_(device.get_memory_budget()),
        batching_(batching),
        make_worker_(std::move(make_worker)),
        workers_(device, batching) {
    if (budget_ != nullptr) budget_->add_client(*this);
  }

  ~FrameQueue() {
    Lock lock(mutex_);
    is_closing_ = true;
    for (std::condition_variable* wakeup : idle_threads_) wakeup->notify_one();
    lock.unlock();
    for (std::thread& thread : threads_) thread.join();
    lock.lock();
    while (try_run_batch(lock)) continue;  // Runs the deferred frames whose futures were never awaited.
    lock.unlock();
    if (budget_ != nullptr) budget_->remove_client(*this);
  }

  unsigned get_optimal_frames_in_flight() const { return batching_.get_frames_in_flight(); }

  auto submit(Task task, LaunchPolicy policy) {
    auto future = task.promise.get_future();
    if (policy == LaunchPolicy::deferred) {
      future = std::async(std::launch::deferred, [this, result = std::move(future)]() mutable {
        if (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) run_batch_on_caller();
        return result.get();
      });
    }
    Lock lock(mutex_);
    may_add_slots_ = policy != LaunchPolicy::queued;
    if (policy != LaunchPolicy::deferred) add_thread_if_needed();
    pending_tasks_.push_back(std::move(task));
    if (policy != LaunchPolicy::deferred) wake_thread(lock);
    return future;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  enum class BatchStatus : u8 { finished, out_of_memory };

  MemoryBudget::ShrinkStatus shrink_to_one_slot() override {
    const std::scoped_lock lock(mutex_);
    if (workers_.get_slot_count() <= 1) return MemoryBudget::ShrinkStatus::unchanged;
    workers_.shrink(1);
    return workers_.get_slot_count() > 1 ? MemoryBudget::ShrinkStatus::busy : MemoryBudget::ShrinkStatus::released;
  }

  void add_thread_if_needed() {
    if (workers_.get_busy_count() + pending_tasks_.size() >= threads_.size() &&
        threads_.size() < batching_.worker_count) {
      threads_.emplace_back([this] { run_thread_loop(); });
    }
  }

  // May release the lock. Frames that arrive while a thread wakes up join its batch, and need no system call.
  void wake_thread(Lock& lock) {
    if (idle_threads_.empty() || pending_tasks_.size() <= waking_thread_count_ * batching_.max_batch_frames) return;
    ++waking_thread_count_;
    std::condition_variable* wakeup = idle_threads_.back();  // The thread that ran last has warm caches.
    idle_threads_.pop_back();
    lock.unlock();
    wakeup->notify_one();
  }

  void run_thread_loop() {
    std::condition_variable wakeup;
    Lock lock(mutex_);
    while (true) {
      while (try_run_batch(lock)) continue;
      if (is_closing_) return;
      idle_threads_.push_back(&wakeup);
      wakeup.wait(lock);
      if (std::erase(idle_threads_, &wakeup) == 0) --waking_thread_count_;
    }
  }

  // The caller runs at most one batch, and leaves the remaining frames to a thread.
  void run_batch_on_caller() {
    Lock lock(mutex_);
    try_run_batch(lock);
    if (pending_tasks_.empty()) return;
    add_thread_if_needed();
    wake_thread(lock);
  }

  // Returns false if no frame is pending, or no worker is available.
  bool try_run_batch(Lock& lock) {
    if (pending_tasks_.empty()) return false;
    const bool low_latency = workers_.get_busy_count() == 0 && pending_tasks_.size() == 1;
    const size_t max_frame_count = std::min<size_t>(pending_tasks_.size(), batching_.max_batch_frames);
    auto lease = workers_.acquire_worker(may_add_slots_ ? max_frame_count : workers_.get_slot_count() == 0 ? 1 : 0);
    if (!lease) return false;
    const auto batch_end = pending_tasks_.begin() + std::min(max_frame_count, lease->slot_count);
    std::vector<Task> batch(std::make_move_iterator(pending_tasks_.begin()), std::make_move_iterator(batch_end));
    pending_tasks_.erase(pending_tasks_.begin(), batch_end);
    const bool was_only_slot = workers_.get_slot_count() == 1;
    // The lease may have had too few slots for the frames that were left to this thread.
    if (batch.size() < max_frame_count) wake_thread(lock);

    if (lock.owns_lock()) lock.unlock();
    const BatchStatus status = run_on_worker(lease->worker, batch, low_latency);
    lock.lock();
    if (status == BatchStatus::out_of_memory) {
      const size_t slot_count = workers_.get_slot_count();
      workers_.shrink(slot_count / 2);
      if (!was_only_slot || slot_count > 1) {
        pending_tasks_.insert(pending_tasks_.begin(), std::make_move_iterator(batch.begin()),
                              std::make_move_iterator(batch.end()));
        workers_.return_worker(std::move(*lease));
        return true;
      }
      // One more attempt has a new worker, and the memory that other codecs can release.
      lock.unlock();
      if (budget_ != nullptr) budget_->reclaim_memory();
      run_on_worker(lease->worker, batch, low_latency);
      lock.lock();
    }
    // The worker is idle before the results are set, so a frame that is submitted in response gets `low_latency`.
    workers_.return_worker(std::move(*lease));
    lock.unlock();
    for (Task& task : batch) {
      task.error ? task.promise.set_exception(task.error) : task.promise.set_value(std::move(task.result));
    }
    batch.clear();
    lock.lock();
    return true;
  }

  // If the worker throws, it is destroyed, and every task gets the error.
  BatchStatus run_on_worker(std::unique_ptr<Worker>& worker, std::span<Task> batch, bool low_latency) {
    const auto fail_batch = [&] {
      if (worker) worker->synchronize_after_error();
      worker.reset();
      for (Task& task : batch) task.error = std::current_exception();
    };
    for (Task& task : batch) task.error = nullptr;
    try {
      if (!worker) worker = make_worker_();
      worker->run(batch, low_latency);
    } catch (const Error& error) {
      fail_batch();
      if (error.is_out_of_memory()) return BatchStatus::out_of_memory;
    } catch (...) {
      fail_batch();
    }
    return BatchStatus::finished;
  }

  MemoryBudget* budget_;
  Batching batching_;
  std::function<std::unique_ptr<Worker>()> make_worker_;
  std::mutex mutex_;
  WorkerPool<Worker> workers_;
  std::vector<std::condition_variable*> idle_threads_;
  size_t waking_thread_count_ = 0;  // Threads that have been notified, and have not resumed yet.
  std::deque<Task> pending_tasks_;
  std::vector<std::thread> threads_;
  bool may_add_slots_ = true;  // The policy of the latest frame applies to all pending ones.
  bool is_closing_ = false;
};

}  // namespace j2k
