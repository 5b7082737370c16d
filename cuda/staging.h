// Copies between device memory and pageable host memory, through pinned staging buffers.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <vector>

#include "codec/runtime/device.h"
#include "cuda/launch_queue.h"

namespace j2k {

// The driver can stage copies too, but for only one thread at a time. This class lets each stream's thread do its own.
class StagingBuffers {
 public:
  // Enqueues `transfer` after the launches of `launches`. Pinned host memory is copied without staging.
  cudaError_t copy(const Transfer& transfer, LaunchQueue& launches);
  // Call this after synchronising the stream. It completes the downloads if `succeeded`, and recycles the buffers.
  void finish_transfers(bool succeeded);

 private:
  struct Slab {
    std::unique_ptr<void, decltype(&cudaFreeHost)> memory;
    size_t capacity = 0, used_bytes = 0;
  };

  cudaError_t copy_staged(const Transfer& transfer, cudaStream_t stream);
  cudaError_t allocate_buffer(size_t bytes, void** buffer);

  std::vector<Slab> slabs_;
  std::vector<Transfer> pending_downloads_;
};

}  // namespace j2k
