// The workers of one encoder or decoder, and their share of the device's memory budget.
#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "codec/runtime/scheduling/batching.h"
#include "codec/runtime/scheduling/memory_budget.h"

namespace j2k {

// A worker keeps scratch memory for the largest batch that it has run: that many slots. The pool grows on demand, as
// far as the budget allows. It is not thread-safe.
template <class Worker>
class WorkerPool {
 public:
  struct Lease {
    std::unique_ptr<Worker> worker;  // Null until the first batch.
    size_t slot_count = 0;
    size_t new_slot_count = 0;  // The slots that this batch allocates.
  };

  WorkerPool(const Device& device, const Batching& batching) : device_(device), batching_(batching) {}
  ~WorkerPool() { release_budget(slot_count_); }

  size_t get_busy_count() const { return busy_count_; }
  size_t get_slot_count() const { return slot_count_; }

  // Returns a worker with at least one slot, or nothing if the caller must wait for a busy worker. It adds slots to the
  // worker, as far as possible, until that has `frame_count`.
  std::optional<Lease> acquire_worker(size_t frame_count) {
    Lease lease;
    if (!idle_.empty()) {
      lease = std::move(idle_.back());  // The worker that ran last has warm caches.
      idle_.pop_back();
    } else if (busy_count_ == batching_.worker_count) {
      return std::nullopt;
    }
    lease.new_slot_count = lease.slot_count < frame_count ? acquire_slots(frame_count - lease.slot_count) : 0;
    lease.slot_count += lease.new_slot_count;
    if (lease.slot_count == 0) return std::nullopt;
    ++busy_count_;
    return lease;
  }

  // If the lease has no worker, its slots are released.
  void return_worker(Lease lease) {
    --busy_count_;
    if (MemoryBudget* budget = device_.get_memory_budget(); budget != nullptr && lease.new_slot_count != 0) {
      budget->confirm_allocation(lease.new_slot_count * batching_.slot_bytes);
    }
    idle_.push_back(std::move(lease));
    if (!idle_.back().worker) destroy_last_idle_worker();
    destroy_surplus_workers();
  }

  // Releases slots down to `max_slot_count`, some only when their batch ends, and suspends growth.
  void shrink(size_t max_slot_count) {
    max_slot_count_ = std::max<size_t>(max_slot_count, 1);
    next_growth_time_ = Clock::now() + kDelayAfterFailure;
    destroy_surplus_workers();
  }

 private:
  using Clock = std::chrono::steady_clock;
  // Asking for the free memory is a driver call, and a failed allocation repeats a batch.
  static constexpr std::chrono::seconds kDelayAfterDenial{1}, kDelayAfterFailure{10};

  size_t acquire_slots(size_t requested_count) {
    const Clock::time_point now = Clock::now();
    if (now >= next_growth_time_) max_slot_count_ = SIZE_MAX;
    const size_t max_count = std::min(requested_count, max_slot_count_ - std::min(max_slot_count_, slot_count_));
    MemoryBudget* budget = device_.get_memory_budget();
    size_t count = max_count;
    if (budget != nullptr && max_count != 0) {
      count =
          budget->acquire_slots(slot_count_ == 0 ? 1 : 0, max_count, batching_.slot_bytes, device_.get_free_memory());
    }
    slot_count_ += count;
    if (count < max_count) {
      max_slot_count_ = slot_count_;
      next_growth_time_ = std::max(next_growth_time_, now + kDelayAfterDenial);
    }
    return count;
  }

  void destroy_surplus_workers() {
    while (slot_count_ > max_slot_count_ && !idle_.empty()) destroy_last_idle_worker();
  }

  void destroy_last_idle_worker() {
    const size_t count = idle_.back().slot_count;
    idle_.pop_back();
    slot_count_ -= count;
    release_budget(count);
  }

  void release_budget(size_t slot_count) const {
    if (MemoryBudget* budget = device_.get_memory_budget()) budget->release_slots(slot_count * batching_.slot_bytes);
  }

  const Device& device_;
  Batching batching_;
  std::vector<Lease> idle_;
  size_t busy_count_ = 0;
  size_t slot_count_ = 0;
  size_t max_slot_count_ = SIZE_MAX;  // It applies until `next_growth_time_`.
  Clock::time_point next_growth_time_;
};

}  // namespace j2k
