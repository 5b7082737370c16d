// The perceptual metric of the quality sweep.
#pragma once

#include "tests/support/image.h"

namespace j2k::bench {

// Returns the multi-scale structural similarity (Wang, Simoncelli and Bovik, 2003) as -10 log10(1 - MS-SSIM), in dB.
// The three components of YCbCr have the weights 6:1:1, and those of other colour models equal weights.
double compute_ms_ssim_db(const test::Image& first, const test::Image& second, ColorModel color);

}  // namespace j2k::bench
