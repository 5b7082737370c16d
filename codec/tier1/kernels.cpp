#include "codec/runtime/kernel_definition.h"
#include "codec/tier1/magnitude_histogram_kernel.h"
#include "codec/tier1/stats_kernel.h"

namespace j2k {

J2K_DEFINE_KERNEL(CoefficientStatsKernel);
J2K_DEFINE_KERNEL(MagnitudeHistogramKernel);

}  // namespace j2k
