#include "codec/ht/recode/cleanup_kernels.h"
#include "codec/ht/recode/refinement_encode_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(HtRefinementEncodeKernel);
J2K_DEFINE_KERNEL(HtRecodeCleanupKernel);
J2K_DEFINE_KERNEL(HtRecodeTerminateKernel);

}  // namespace j2k
