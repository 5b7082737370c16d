#include "codec/dwt/kernels/dwt_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(DwtLevelKernel<IrreversibleFilter, 3, true, false>);
J2K_DEFINE_KERNEL(DwtLevelKernel<IrreversibleFilter, 1, true, false>);
J2K_DEFINE_KERNEL(DwtLevelKernel<IrreversibleFilter, 1, false, false>);
J2K_DEFINE_KERNEL(PixelCopyKernel<IrreversibleFilter, 3, false>);
J2K_DEFINE_KERNEL(PixelCopyKernel<IrreversibleFilter, 1, false>);

}  // namespace j2k
