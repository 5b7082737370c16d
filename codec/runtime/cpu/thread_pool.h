// A thread pool that runs parallel loops on idle cores.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace j2k {

// Counts the cores in the calling thread's affinity mask. Under Slurm or taskset, that is below hardware_concurrency().
unsigned count_usable_cores();

class ThreadPool {
 public:
  explicit ThreadPool(unsigned core_count) : core_count_(core_count) {}
  ~ThreadPool();

  unsigned get_core_count() const { return core_count_; }

  // Calls body(index) for each index below `iteration_count`, and returns when all calls have finished. `body` must not
  // throw. The calling thread runs iterations too, and runs all of them if other callers occupy every core.
  void parallel_for(unsigned iteration_count, const std::function<void(unsigned)>& body);

 private:
  struct Task {
    const std::function<void(unsigned)>& body;
    unsigned iteration_count, started_count = 0, finished_count = 0;
  };

  void run_iteration(Task& task, std::unique_lock<std::mutex>& lock);
  void run_worker_loop();

  unsigned core_count_;
  std::mutex mutex_;
  std::condition_variable work_available_, task_finished_;
  std::vector<Task*> pending_tasks_;  // Tasks with iterations that no thread has started.
  unsigned busy_thread_count_ = 0;
  bool is_stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace j2k
