// Kernel descriptors, and the launch of a kernel by its type.
#pragma once

#include "codec/runtime/int_math.h"
#include "codec/runtime/kernel_priority.h"
#include "codec/runtime/stream.h"

namespace j2k {

struct KernelInfo {
  const char* name;  // The key in Stats::Timings.
  u32 warps_per_block;
  KernelPriority priority;
  // Runs the work items [first, end) of one frame on the calling thread.
  void (*run_on_host)(const void* arguments, u32 first, u32 end, u32 frame_index);
  // The __global__ function. Its parameters are the kernel object and the work item count; a grid's x counts thread
  // blocks and its y frames. It is null in a program that is linked without cuda/.
  const void* cuda_function;
  u32 argument_bytes;  // The size of the kernel object.
};

// J2K_DEFINE_KERNEL defines it, in the .cpp file beside the kernel's header.
template <class K>
KernelInfo& get_kernel();

template <class K>
void launch(Stream& stream, const K& kernel, size_t work_item_count, size_t frame_count) {
  if (work_item_count != 0 && frame_count != 0) {
    stream.launch_kernel(get_kernel<K>(), &kernel, work_item_count, frame_count);
  }
}

}  // namespace j2k
