#include "codec/part1/bit_plane_kernel.h"
#include "codec/part1/encode_kernel.h"
#include "codec/part1/truncation_kernels.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(ExtractBitPlanesKernel);
J2K_DEFINE_KERNEL(Part1EncodeKernel);
J2K_DEFINE_KERNEL(ComputeRdSlopesKernel);
J2K_DEFINE_KERNEL(SelectTruncationKernel);

}  // namespace j2k
