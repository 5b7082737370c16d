#include "codec/part1/decode_kernel.h"
#include "codec/part1/reconstruction_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(Part1DecodeKernel<false>);
J2K_DEFINE_KERNEL(Part1DecodeKernel<true>);
J2K_DEFINE_KERNEL(ReconstructCoefficientsKernel);

}  // namespace j2k
