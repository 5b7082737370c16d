// The transcoder's step from decoded coefficients to coded blocks that decode to the same values. HT and Part 1
// implement it.
//
// The coefficients are a block decoder's output for an irreversible subband without a region of interest: each
// magnitude has one fractional bit, and its lowest set bit marks the midpoint of its quantisation interval.
//
// A block of either coder is a cleanup pass at some bit-plane, and up to two passes of the next lower one. Without the
// vertically causal style, both coders' significance propagation passes visit the same samples (T.800 D.3.1, T.814
// 7.4), and with it they visit a subset of those. So the same passes without that style give the same values.
#pragma once

#include <span>

#include "codec/layout/block_kernel.h"
#include "codec/tier1/block_encoder.h"

namespace j2k {

// A code-block that has data in the source.
struct SourceBlock {
  u32 block;
  u32 bytes;
  u8 bit_plane_count;  // An upper bound on the bits of its magnitudes.
  u8 cleanup_bit_plane;
  u8 refinement_pass_count;  // 0, 1 or 2.
};

// The methods are called in the order of their declaration. Slots are numbered from 0 in each batch.
class BlockRecoder {
 public:
  virtual ~BlockRecoder() = default;

  // If so, the stream is synchronised before `add_output`, and each frame needs a coefficient buffer of its own.
  virtual bool has_readback() const = 0;
  // The layout must stay alive until the next call.
  virtual void set_plan(const Layout& layout, DeviceBlockTable blocks, TableUploader& plan_tables) = 0;

  // Returns an upper bound on the size of the coded blocks. Uses no device, and may be repeated for the last slot.
  virtual u64 begin_frame(size_t slot, std::span<const SourceBlock> blocks,
                          std::span<const SubbandParams> subbands) = 0;

  virtual void begin_batch() = 0;
  // `scratch` is device memory and `readback` pinned host memory.
  virtual void plan_memory(size_t slot, ScratchPlan& scratch, ScratchPlan& readback) = 0;
  virtual void add_frame(size_t slot, const CoefficientBuffer& coefficients, const EncodedBlockSink& sink,
                         TableUploader& tables) = 0;
  virtual void add_tables(TableUploader& tables) = 0;
  // Follows the kernels that write the coefficients of a sub-batch.
  virtual void enqueue_sub_batch(Stream& stream, size_t first_slot, size_t frame_count, bool low_latency) const = 0;

  // Returns the buffer from which the offsets in the frame's EncodedBlocks count.
  virtual const u8* add_output(size_t slot, const BlockEncoder::Round& round) = 0;
  virtual void add_output_tables(TableUploader& tables) = 0;
  // Fills the sinks, whose blocks and nodes must be zero.
  virtual void enqueue_output(Stream& stream) const = 0;

  // After the batch has completed: throws Error if a block could not be encoded.
  virtual void finish_frame(size_t slot) const = 0;

 protected:
  // An HT cleanup pass can represent the magnitude 2^Mb, which no valid codestream has.
  [[noreturn]] static void throw_magnitude_overflow() {
    throw Error(ErrorCode::malformed, "malformed code-block: a magnitude exceeds the bit-planes (Mb) of its subband");
  }
};

}  // namespace j2k
