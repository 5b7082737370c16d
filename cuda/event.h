// CUDA events, and their reuse from frame to frame.
#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "cuda/context.h"

namespace j2k {

using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

// The caller makes the context current.
inline Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, flags), "to create an event");
  return {event, cudaEventDestroy};
}

// Each event that is in use keeps the pool alive. Any thread may use it.
class EventPool : public std::enable_shared_from_this<EventPool> {
 public:
  explicit EventPool(std::shared_ptr<CudaContext> context) : context_(std::move(context)) {}
  ~EventPool() {
    const ContextScope scope(*context_);
    idle_events_.clear();
  }

  StreamEvent record_event(cudaStream_t stream) {
    const ContextScope scope(*context_);
    Event event = take_event();
    check_cuda(cudaEventRecord(event.get(), stream), "to record an event");
    return {event.release(), [pool = shared_from_this()](cudaEvent_t released) {
              const std::scoped_lock lock(pool->mutex_);
              pool->idle_events_.emplace_back(released, cudaEventDestroy);
            }};
  }

 private:
  Event take_event() {
    const std::scoped_lock lock(mutex_);
    if (idle_events_.empty()) return make_event(cudaEventDisableTiming);
    Event event = std::move(idle_events_.back());
    idle_events_.pop_back();
    return event;
  }

  std::shared_ptr<CudaContext> context_;
  std::mutex mutex_;
  std::vector<Event> idle_events_;
};

}  // namespace j2k
