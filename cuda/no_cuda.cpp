// Replaces the CUDA backend where the kernels are not compiled: with gpu_arch=none, and in some test programs.
#include "codec/runtime/error.h"
#include "cuda/cuda_device.h"

namespace j2k {

std::shared_ptr<Device> make_cuda_device(int /*ordinal*/) {
  throw Error(ErrorCode::device_failure, "this build has no CUDA kernels (gpu_arch=none)");
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::shared_ptr<Device> make_cuda_device(std::shared_ptr<CudaContext> /*context*/) { return make_cuda_device(0); }

}  // namespace j2k
