// The interface to the hardware that runs the codec's kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "codec/runtime/stats.h"
#include "codec/runtime/stream.h"

namespace j2k {

// Owned memory. Any thread may release it, and it keeps alive whatever its deleter needs.
using Allocation = std::shared_ptr<uint8_t>;

class MemoryBudget;

class Device {
 public:
  virtual ~Device() = default;

  // Whether kernels can read and write any host memory directly.
  virtual bool is_host() const = 0;
  // The number of streams that saturates the device.
  virtual unsigned get_optimal_stream_count() const = 0;
  // The size of the device's memory in bytes, or 0 if memory does not limit the frames in flight.
  virtual uint64_t get_total_memory() const { return 0; }
  // The bytes that no process has allocated.
  virtual uint64_t get_free_memory() const { return UINT64_MAX; }
  // The bytes that may be allocated through this object: see limited_device.h.
  virtual uint64_t get_memory_limit() const { return UINT64_MAX; }
  // The budget that all Devices of one GPU share, or null.
  virtual MemoryBudget* get_memory_budget() const { return nullptr; }

  // Both kinds of allocation are aligned to 256 bytes.
  virtual Allocation allocate(size_t bytes) = 0;
  // Allocates host memory that kernels can write, and that is copied at bus speed.
  virtual Allocation allocate_pinned(size_t bytes) = 0;

  // The stream adds its kernel times to `stats`. The device and `stats` must outlive it.
  virtual std::unique_ptr<Stream> make_stream(Stats& stats) = 0;
  // Returns an event that completes with the work that is now pending on a caller's CUDA stream.
  virtual StreamEvent record_event(void* /*cuda_stream*/) { return nullptr; }
};

}  // namespace j2k
