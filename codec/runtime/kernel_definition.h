// J2K_DEFINE_KERNEL(type) compiles a kernel. Each file that uses it is built twice: by the host compiler with the
// definition below, and by nvcc with the one in cuda/kernel_entry.cuh.
#pragma once

#ifndef __CUDACC__

#include <type_traits>

#include "codec/runtime/cpu_dispatch.h"
#include "codec/runtime/kernel.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

template <class K>
J2K_HOT void run_work_items(const void* arguments, u32 first, u32 end, u32 frame_index) {
  const K& kernel = *static_cast<const K*>(arguments);
  struct {
    typename K::SharedStorage storage;
    typename K::Tables tables;
  } shared;
  if constexpr (!std::is_same_v<typename K::Tables, Empty>) shared.tables = *kernel.tables;
  for (u32 work_item = first; work_item < end; ++work_item) {
    kernel.run(work_item, frame_index, shared.storage, shared.tables);
  }
}

template <class K>
KernelInfo& get_kernel() {
  static KernelInfo info{K::kName, K::kWarpsPerBlock, K::kPriority, run_work_items<K>, nullptr, sizeof(K)};
  return info;
}

}  // namespace j2k

// NOLINTNEXTLINE(bugprone-macro-parentheses): the replacement is a declaration.
#define J2K_DEFINE_KERNEL(...) template KernelInfo& get_kernel<__VA_ARGS__>()

#endif
