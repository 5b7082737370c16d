// Wraps a CUDA context that the application or the CUDA runtime owns.
#include <cuda.h>
#include <dlfcn.h>

#include "cuda/context.h"
#include "cuda/cuda_device.h"

namespace j2k {
namespace {

// The runtime API has no context functions, and linking libcuda would prevent loading on a machine without a driver.
template <class Function>
Function* load_driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = driver != nullptr ? dlsym(driver, name) : nullptr;
  if (function == nullptr) {
    throw Error(ErrorCode::device_failure, "the NVIDIA driver's CUDA library could not be loaded: libcuda.so.1 ",
                driver == nullptr ? "is required for " : "has no function ", name);
  }
  return reinterpret_cast<Function*>(function);
}

class BorrowedContext final : public CudaContext {
 public:
  explicit BorrowedContext(CUcontext context) : context_(context) {
    if (context_ != nullptr) return;
    check_cuda(cudaFree(nullptr), "to initialise the GPU");  // Makes the runtime's context current.
    load_driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&context_);
  }

  void push() noexcept override { push_(context_); }
  void pop() noexcept override {
    CUcontext popped = nullptr;
    pop_(&popped);
  }

 private:
  decltype(&cuCtxPushCurrent) push_ = load_driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) pop_ = load_driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2");
  CUcontext context_;
};

}  // namespace

std::shared_ptr<CudaContext> borrow_context(void* context) {
  return std::make_shared<BorrowedContext>(static_cast<CUcontext>(context));
}

}  // namespace j2k
