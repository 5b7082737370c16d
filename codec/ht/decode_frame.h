// The per-frame arguments of the HT decoder's kernels.
#pragma once

#include "codec/layout/block_kernel.h"
#include "codec/tier1/block_decode_frame.h"

namespace j2k {

struct HtDecodeFrame : BlockDecodeFrame {
  const HtDecodeJob* jobs;
  u32 job_count;
  // Each array has four words per quad group of the layout.
  u32* quads;        // A QuadWord per quad, in 16 bits.
  u32* refinements;  // A RefinementWord per group of 4x4 samples.
};

}  // namespace j2k
