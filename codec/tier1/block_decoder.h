// The decoder's step from coded blocks to coefficients. HT and Part 1 implement it, and a frame may have blocks of
// both.
#pragma once

#include "codec/layout/block_kernel.h"
#include "codec/runtime/scratch_plan.h"
#include "codec/runtime/table_uploader.h"
#include "codec/tier1/block_decode_frame.h"
#include "codec/tier2/block_list.h"

namespace j2k {

// The methods are called in the order of their declaration. Slots are numbered from 0 in each batch.
class BlockDecoder {
 public:
  virtual ~BlockDecoder() = default;

  // `coefficient_bytes` is the size of one frame's coefficient buffer. The layout must stay alive until the next call.
  virtual void set_plan(const Layout& layout, u64 coefficient_bytes, DeviceBlockTable blocks,
                        TableUploader& plan_tables) = 0;

  virtual void begin_batch() = 0;
  // Takes the jobs for this block coder from `blocks`, which must outlive the batch.
  virtual void begin_frame(size_t slot, const BlockList& blocks, bool low_latency, ScratchPlan& scratch) = 0;
  virtual void add_frame(size_t slot, const BlockDecodeFrame& frame, TableUploader& tables) = 0;
  virtual void add_tables(TableUploader& tables) = 0;

  // Launches the serial kernels over the whole batch. They do not access the coefficient buffers.
  virtual void enqueue_entropy_decoding(Stream& stream) const = 0;
  // Launches the kernels that write the coefficients of a sub-batch.
  virtual void enqueue_reconstruction(Stream& stream, size_t first_slot, size_t frame_count) const = 0;
};

}  // namespace j2k
