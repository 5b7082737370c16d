// A kernel for short copies between device memory and pinned host memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "cuda/launch_queue.h"

namespace j2k {

// Whether the kernel is preferable to the copy engine. A stream takes 7 microseconds to switch between kernels and the
// engine, and the engine is shared by all streams, so a small table would queue there behind whole codestreams.
// However, a kernel that writes host memory slows other kernels, and the engine is 6% faster for long copies.
inline bool should_use_copy_kernel(const void* destination, const void* source, size_t bytes) {
  return bytes <= 768 << 10 &&
         (reinterpret_cast<uintptr_t>(destination) | reinterpret_cast<uintptr_t>(source)) % 16 == 0;
}

// Fails if the current device cannot run the code that nvcc generated for this build.
cudaError_t load_copy_kernel();

// `destination` and `source` must be device pointers.
KernelLaunch make_copy_launch(void* destination, const void* source, size_t bytes);

}  // namespace j2k
