// The HT block coder (T.814).
#pragma once

#include <memory>

#include "codec/tier1/block_decoder.h"
#include "codec/tier1/block_encoder.h"
#include "codec/tier1/block_recoder.h"

namespace j2k {

// `context` must outlive the encoder.
std::unique_ptr<BlockEncoder> make_ht_block_encoder(const RateControlContext& context, DeviceBlockTable blocks,
                                                    TableUploader& plan_tables);
std::unique_ptr<BlockDecoder> make_ht_block_decoder();
// The coded blocks lie in arenas that share `scratch_peak`.
std::unique_ptr<BlockRecoder> make_ht_block_recoder(Device& device, PeakCapacity& scratch_peak);

}  // namespace j2k
