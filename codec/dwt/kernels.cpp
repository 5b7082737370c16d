#include "codec/dwt/kernels/horizontal_level_kernel.h"
#include "codec/dwt/zero_blocks_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(HorizontalLevelKernel<ReversibleFilter>);
J2K_DEFINE_KERNEL(HorizontalLevelKernel<IrreversibleFilter>);
J2K_DEFINE_KERNEL(ZeroBlocksKernel);

}  // namespace j2k
