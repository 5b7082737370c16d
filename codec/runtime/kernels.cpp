#include "codec/runtime/clear_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(ClearKernel);

}  // namespace j2k
