// An ordered sequence of copies and kernel launches on a Device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

namespace j2k {

struct KernelInfo;

// From Device::record_event or Stream::record_event.
using StreamEvent = std::shared_ptr<void>;

enum class CopyKind : uint8_t { to_device, to_host };

// A copy of `rows` rows of `bytes` bytes each.
struct Transfer {
  CopyKind direction = CopyKind::to_device;
  void* to = nullptr;
  const void* from = nullptr;
  size_t bytes = 0;
  size_t rows = 1, to_pitch = 0, from_pitch = 0;
  bool low_latency = false;  // Minimise this copy's latency, even if that slows other streams.
};

inline void copy_on_host(const Transfer& transfer) {
  for (size_t row = 0; row < transfer.rows; ++row) {
    std::memcpy(static_cast<uint8_t*>(transfer.to) + row * transfer.to_pitch,
                static_cast<const uint8_t*>(transfer.from) + row * transfer.from_pitch, transfer.bytes);
  }
}

// One thread at a time may use a stream. Failures throw Error with ErrorScope::device.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual void copy(const Transfer& transfer) = 0;
  virtual void fill(void* device, uint8_t value, size_t bytes, size_t rows, size_t pitch) = 0;
  // Runs one warp for each work item of each frame. `arguments` points to an object of the kernel's type.
  virtual void launch_kernel(const KernelInfo& kernel, const void* arguments, uint32_t work_item_count,
                             uint32_t frame_count) = 0;
  // Returns an event that completes with the work that is now pending, or null if the stream is synchronous.
  virtual StreamEvent record_event() = 0;
  // Makes later work wait until the event has completed.
  virtual void wait_for_event(const StreamEvent& event) = 0;
  // Returns when all work has completed. With `low_latency` it spins before it blocks.
  virtual void synchronize(bool low_latency) = 0;
  // Exercises the driver's code paths without side effects, so that the next work on this thread starts faster.
  virtual void warm_up() noexcept {}
};

// Copies `count` items from device memory to host memory.
template <class T>
void enqueue_download(Stream& stream, T* host, const T* device, size_t count, bool low_latency) {
  stream.copy({.direction = CopyKind::to_host,
               .to = host,
               .from = device,
               .bytes = count * sizeof(T),
               .low_latency = low_latency});
}

}  // namespace j2k
