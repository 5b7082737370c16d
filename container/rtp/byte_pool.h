// Reuses the memory of received codestreams, since a new allocation of that size faults in each of its pages.
#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "codec/runtime/int_math.h"

namespace j2k::rtp {

// Any thread may release a vector, even after the pool's destruction.
using PooledBytes = std::shared_ptr<std::vector<u8>>;

class BytePool {
 public:
  // Returns an empty vector.
  PooledBytes acquire_vector() {
    auto vector = std::make_unique<std::vector<u8>>();
    if (const std::scoped_lock lock(state_->mutex); !state_->idle_vectors.empty()) {
      vector->swap(state_->idle_vectors.back());
      state_->idle_vectors.pop_back();
    }
    return {vector.release(), [state = state_](std::vector<u8>* released) { state->release_vector(released); }};
  }

 private:
  struct State {
    static constexpr size_t kMaxIdleCount = 8, kMaxIdleVectorBytes = 32U << 20;

    State() { idle_vectors.reserve(kMaxIdleCount); }

    void release_vector(std::vector<u8>* released) {
      const std::unique_ptr<std::vector<u8>> vector(released);
      vector->clear();
      const std::scoped_lock lock(mutex);
      if (idle_vectors.size() < kMaxIdleCount && vector->capacity() <= kMaxIdleVectorBytes)
        idle_vectors.push_back(std::move(*vector));
    }

    std::mutex mutex;
    std::vector<std::vector<u8>> idle_vectors;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace j2k::rtp
