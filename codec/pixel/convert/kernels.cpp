#include "codec/pixel/convert/conversion_kernels.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(ResampleKernel);
J2K_DEFINE_KERNEL(ColorKernel<float>);
J2K_DEFINE_KERNEL(ColorKernel<double>);

}  // namespace j2k
