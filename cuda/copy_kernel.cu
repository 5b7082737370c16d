#include "cuda/copy_kernel.h"

#include <algorithm>

namespace j2k {
namespace {

// A few thread blocks saturate the bus, and leave the rest of the GPU to other streams.
constexpr unsigned kThreadsPerBlock = 256, kMaxBlockCount = 48;

struct CopyPointers {
  uint4* destination;
  const uint4* source;
};

__global__ void copy_kernel(CopyPointers pointers, unsigned bytes) {
  const auto [destination, source] = pointers;
  const unsigned thread_index = blockIdx.x * kThreadsPerBlock + threadIdx.x;
  const unsigned vector_count = bytes / sizeof(uint4);
  for (unsigned index = thread_index; index < vector_count; index += gridDim.x * kThreadsPerBlock)
    destination[index] = source[index];
  if (thread_index < bytes % sizeof(uint4)) {
    reinterpret_cast<char*>(destination + vector_count)[thread_index] =
        reinterpret_cast<const char*>(source + vector_count)[thread_index];
  }
}

}  // namespace

cudaError_t load_copy_kernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(&copy_kernel));
}

KernelLaunch make_copy_launch(void* destination, const void* source, size_t bytes) {
  const CopyPointers pointers{static_cast<uint4*>(destination), static_cast<const uint4*>(source)};
  return {.name = "copy",
          .function = reinterpret_cast<const void*>(&copy_kernel),
          .priority = kHighPriority,
          .threads_per_block = kThreadsPerBlock,
          .block_count_x = std::min<unsigned>(bytes / sizeof(uint4) / kThreadsPerBlock + 1, kMaxBlockCount),
          .block_count_y = 1,
          .arguments = copy_object_bytes(&pointers, sizeof pointers),
          .count = static_cast<uint32_t>(bytes)};
}

}  // namespace j2k
