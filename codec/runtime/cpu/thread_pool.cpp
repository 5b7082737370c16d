#include "codec/runtime/cpu/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <array>

namespace j2k {

unsigned count_usable_cores() {
  std::array<cpu_set_t, 8> affinity_mask{};  // Linux supports at most 8192 CPUs.
  sched_getaffinity(0, sizeof affinity_mask, affinity_mask.data());
  return std::max(CPU_COUNT_S(sizeof affinity_mask, affinity_mask.data()), 1);
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  work_available_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::parallel_for(unsigned iteration_count, const std::function<void(unsigned)>& body) {
  Task task{body, iteration_count};
  std::unique_lock lock(mutex_);
  const unsigned thread_count = std::min(iteration_count, core_count_ - std::min(busy_thread_count_, core_count_));
  while (workers_.size() + 1 < thread_count) workers_.emplace_back([this] { run_worker_loop(); });
  if (iteration_count != 0) pending_tasks_.push_back(&task);
  for (unsigned notified_count = 1; notified_count < thread_count; ++notified_count) work_available_.notify_one();
  while (task.started_count < iteration_count) run_iteration(task, lock);
  task_finished_.wait(lock, [&] { return task.finished_count == iteration_count; });
}

void ThreadPool::run_iteration(Task& task, std::unique_lock<std::mutex>& lock) {
  const unsigned index = task.started_count++;
  if (task.started_count == task.iteration_count) std::erase(pending_tasks_, &task);
  ++busy_thread_count_;
  lock.unlock();
  task.body(index);
  lock.lock();
  --busy_thread_count_;
  if (++task.finished_count == task.iteration_count) task_finished_.notify_all();
}

void ThreadPool::run_worker_loop() {
  std::unique_lock lock(mutex_);
  for (;;) {
    work_available_.wait(lock,
                         [&] { return is_stopping_ || (!pending_tasks_.empty() && busy_thread_count_ < core_count_); });
    if (is_stopping_) return;
    run_iteration(*pending_tasks_.front(), lock);
  }
}

}  // namespace j2k
