// The arguments common to all kernels that process the code-blocks of a frame.
#pragma once

#include "codec/layout/jobs.h"
#include "codec/runtime/simt/warp.h"

namespace j2k {

template <class Frame>
struct BlockKernel : Kernel {
  const Frame* frames;
  const CodeBlock* blocks;
  u32 block_count;
};

// The device's copy of Layout::blocks.
struct DeviceBlockTable {
  const CodeBlock* blocks = nullptr;
  u32 block_count = 0;

  template <class Frame>
  BlockKernel<Frame> bind_frames(const Frame* device_frames) const {
    return {{}, device_frames, blocks, block_count};
  }
};

}  // namespace j2k
