#include "codec/tier2/plt_kernel.h"

#include "codec/runtime/kernel_definition.h"

namespace j2k {

J2K_DEFINE_KERNEL(EncodeBlockHeadersKernel);
J2K_DEFINE_KERNEL(WritePacketHeadersKernel);
J2K_DEFINE_KERNEL(ComputePacketOffsetsKernel);
J2K_DEFINE_KERNEL(AssembleCodestreamKernel);
J2K_DEFINE_KERNEL(WritePltKernel);

}  // namespace j2k
