// How many workers an encoder or decoder has, and how many frames each takes at once.
#pragma once

#include <algorithm>

#include "codec/runtime/device.h"
#include "codec/runtime/int_math.h"

namespace j2k {

struct Workload {
  u64 bytes_per_sample = 0;            // The approximate scratch memory.
  u64 samples_per_batch = 48'000'000;  // A batch of this size hides the cost of its launches.
  u64 min_batch_frames = 1;            // Applies as far as the budget allows.
  u64 budget_bytes = u64{2} << 30;     // The scratch memory of all batches together.
  u64 gpu_worker_count = 4;            // More where the host has much work, or a kernel is serial.
  u64 max_batch_frames = 16;
};

struct Batching {
  unsigned worker_count = 1;
  unsigned max_batch_frames = 1;
  // Batches beyond those of the workers. Frames leave in order, so finished frames also count as in flight.
  unsigned queued_batch_count = 1;
  u64 slot_bytes = 1;  // The approximate scratch memory of one frame.

  static Batching choose(const Device& device, u64 sample_count, const Workload& workload) {
    const u64 frame_bytes = sample_count * workload.bytes_per_sample;
    u64 max_frames = workload.budget_bytes / frame_bytes;
    // Six frames let the host, the bus and the GPU work concurrently, so huge frames may exceed the budget on a large
    // GPU.
    if (device.get_total_memory() != 0) {
      max_frames = std::min(std::max<u64>(max_frames, 6), device.get_total_memory() / 4 / frame_bytes);
    }
    // The caller holds up to two pictures of 2 bytes a sample for each frame that is being coded. Together with the
    // scratch memory they stay within the limit, and within half of the memory that is free now.
    const u64 available_bytes = std::min(device.get_free_memory() / 2, device.get_memory_limit());
    max_frames = std::clamp<u64>(available_bytes / (frame_bytes + 4 * sample_count), 1, std::max<u64>(max_frames, 1));
    const u64 max_workers = std::min<u64>(device.get_optimal_stream_count(), max_frames);
    if (device.is_host()) return {.worker_count = static_cast<unsigned>(max_workers), .slot_bytes = frame_bytes};

    Batching batching{.slot_bytes = frame_bytes};
    batching.worker_count = std::min<u64>(max_workers, workload.gpu_worker_count);
    const u64 optimal_frames = std::max(ceil_div(workload.samples_per_batch, sample_count), workload.min_batch_frames);
    batching.max_batch_frames =
        std::min({optimal_frames, max_frames / batching.worker_count, workload.max_batch_frames});
    batching.queued_batch_count = ceil_div(batching.worker_count, 3U);
    return batching;
  }

  unsigned get_frames_in_flight() const { return (worker_count + queued_batch_count) * max_batch_frames; }
};

}  // namespace j2k
