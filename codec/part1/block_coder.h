// The Part 1 block coder (T.800 annex D).
#pragma once

#include <memory>

#include "codec/tier1/block_decoder.h"
#include "codec/tier1/block_encoder.h"
#include "codec/tier1/block_recoder.h"

namespace j2k {

// The decoder's and the recoder's scratch memory depends on a frame's content, so they have arenas that share
// `scratch_peak`.
struct Part1Resources {
  Device& device;
  Stats& stats;
  PeakCapacity& scratch_peak;
};

// `context` must outlive the encoder. `coefficient_bytes` is the size of one frame's coefficient buffer.
std::unique_ptr<BlockEncoder> make_part1_block_encoder(Stats& stats, const RateControlContext& context,
                                                       u64 coefficient_bytes, DeviceBlockTable blocks,
                                                       TableUploader& plan_tables);
std::unique_ptr<BlockDecoder> make_part1_block_decoder(const Part1Resources& resources);
std::unique_ptr<BlockRecoder> make_part1_block_recoder(const Part1Resources& resources);

}  // namespace j2k
