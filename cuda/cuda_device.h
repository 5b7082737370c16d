// The Device that runs kernels on a CUDA GPU.
#pragma once

#include <memory>

#include "codec/runtime/device.h"

namespace j2k {

// Makes one CUDA context current on the calling thread. Calls may nest, and may come from any thread.
class CudaContext {
 public:
  virtual ~CudaContext() = default;
  virtual void push() noexcept = 0;
  virtual void pop() noexcept = 0;
};

// Wraps a CUcontext, which must outlive the result. Null selects the context that the CUDA runtime uses on this thread.
// Throws Error with ErrorCode::device_failure if there is no driver or no GPU.
std::shared_ptr<CudaContext> borrow_context(void* context);

// The device, and every allocation from it, keeps `context` alive.
// Throws Error with ErrorCode::device_failure if the context's GPU cannot run the kernels.
std::shared_ptr<Device> make_cuda_device(std::shared_ptr<CudaContext> context);

// Creates a device on the primary context of GPU `ordinal`. It also throws if there is no driver or no such GPU.
std::shared_ptr<Device> make_cuda_device(int ordinal);

}  // namespace j2k
