#include "codec/pixel/byte_swap_kernel.h"
#include "codec/pixel/remap_kernel.h"
#include "codec/pixel/repack_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(ByteSwapKernel);
J2K_DEFINE_KERNEL(RemapKernel);
J2K_DEFINE_KERNEL(RepackKernel<false>);
J2K_DEFINE_KERNEL(RepackKernel<true>);

}  // namespace j2k
