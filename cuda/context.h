// Helpers for CUDA runtime calls: error checking, and a scoped current context.
#pragma once

#include <cuda_runtime_api.h>

#include "codec/runtime/error.h"
#include "cuda/cuda_device.h"

namespace j2k {

// Throws Error unless `status` is cudaSuccess. `action` completes the phrase "CUDA failed".
inline void check_cuda(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    throw Error(status == cudaErrorMemoryAllocation ? ErrorCode::out_of_device_memory : ErrorCode::device_failure,
                "CUDA failed ", action, ": ", cudaGetErrorString(status));
  }
}

class ContextScope {
 public:
  explicit ContextScope(CudaContext& context) : context_(context) { context.push(); }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() { context_.pop(); }

 private:
  CudaContext& context_;
};

}  // namespace j2k
