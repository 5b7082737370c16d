#include "codec/dwt/kernels/dwt_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(DwtLevelKernel<IrreversibleFilter, 3, true, true>);
J2K_DEFINE_KERNEL(DwtLevelKernel<IrreversibleFilter, 1, true, true>);
J2K_DEFINE_KERNEL(DwtLevelKernel<IrreversibleFilter, 1, false, true>);
J2K_DEFINE_KERNEL(PixelCopyKernel<IrreversibleFilter, 3, true>);
J2K_DEFINE_KERNEL(PixelCopyKernel<IrreversibleFilter, 1, true>);

}  // namespace j2k
