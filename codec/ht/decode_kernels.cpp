#include "codec/ht/magsgn_kernel.h"
#include "codec/ht/vlc_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(HtVlcKernel);
J2K_DEFINE_KERNEL(HtRefinementKernel);
J2K_DEFINE_KERNEL(HtMagSgnKernel<false>);
J2K_DEFINE_KERNEL(HtMagSgnKernel<true>);

}  // namespace j2k
