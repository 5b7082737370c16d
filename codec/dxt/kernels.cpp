#include "codec/dxt/dxt_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(DxtEncodeKernel<false, false>);
J2K_DEFINE_KERNEL(DxtEncodeKernel<false, true>);
J2K_DEFINE_KERNEL(DxtEncodeKernel<true, false>);
J2K_DEFINE_KERNEL(DxtEncodeKernel<true, true>);

}  // namespace j2k
