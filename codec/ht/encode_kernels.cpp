#include "codec/ht/cleanup_kernel.h"
#include "codec/ht/terminate_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(HtCleanupKernel<false>);
J2K_DEFINE_KERNEL(HtCleanupKernel<true>);
J2K_DEFINE_KERNEL(HtTerminateKernel);

}  // namespace j2k
