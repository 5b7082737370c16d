// The CUDA implementation of Stream.
#pragma once

#include <memory>

#include "cuda/cuda_device.h"

namespace j2k {

std::unique_ptr<Stream> make_cuda_stream(std::shared_ptr<CudaContext> context, Stats& stats);

}  // namespace j2k
