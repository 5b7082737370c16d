// J2K_DEFINE_KERNEL for nvcc: compiles a kernel's __global__ function, and registers it in the kernel's descriptor.
#pragma once

#include <type_traits>

#include "codec/runtime/kernel.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

template <class K>
__global__ void __launch_bounds__(K::kWarpsPerBlock* kWarpSize, K::kMinBlocksPerSm)
    run_kernel(const K kernel, const u32 work_item_count) {
  __shared__ typename K::SharedStorage storage[K::kWarpsPerBlock / K::kWarpsPerStorage];
  __shared__ typename K::Tables tables;
  if constexpr (!std::is_same_v<typename K::Tables, Empty>) {
    for (u32 i = threadIdx.x; i < sizeof tables / sizeof(uint4); i += K::kWarpsPerBlock * kWarpSize) {
      reinterpret_cast<uint4*>(&tables)[i] = __ldg(reinterpret_cast<const uint4*>(kernel.tables) + i);
    }
    __syncthreads();
  }
  // The shuffle proves to the compiler that the index is warp-uniform, so uniform code uses uniform registers.
  const u32 warp_index = K::kWarpsPerBlock == 1 ? 0 : __shfl_sync(kAllLanes, threadIdx.x / kWarpSize, 0);
  const u32 work_item = blockIdx.x * K::kWarpsPerBlock + warp_index;
  if (work_item < work_item_count) kernel.run(work_item, blockIdx.y, storage[warp_index / K::kWarpsPerStorage], tables);
}

// Its initialiser runs when the program or the plugin is loaded.
template <class K>
const void* registered_function = get_kernel<K>().cuda_function = reinterpret_cast<const void*>(&run_kernel<K>);

}  // namespace j2k

#define J2K_DEFINE_KERNEL(...) template const void* registered_function<__VA_ARGS__>
