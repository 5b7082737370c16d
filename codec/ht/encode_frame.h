// The per-frame arguments of the HT encoder's kernels.
#pragma once

#include "codec/dwt/coefficient_buffer.h"
#include "codec/dwt/requantiser.h"
#include "codec/tier1/block_capacity.h"
#include "codec/tier2/encoded_block.h"

namespace j2k {

// A block of unquantised integers keeps its last bit-plane for this many more Q16 bit-planes. Discarding that plane
// adds twice the squared error that the other planes suggest, since keeping it leaves no error at all.
inline constexpr i32 kLosslessPlaneBiasQ16 = 32768;

// The sizes of the three streams that HtCleanupKernel wrote for a block. All fields are 0 for a block of zeros.
struct HtStreamSizes {
  u16 magsgn_bytes, vlc_bits, mel_symbol_count, zero_bit_planes;
};

// The blocks that a round encodes. The others keep the data of the previous round.
enum class HtBlockSelection : u8 {
  all,
  coarse_subbands,
  changed_discard,  // The blocks that discard another number of bit-planes than in the previous round.
};

struct HtEncodeFrame {
  EncoderCoefficients coefficients;
  const Requantiser* requantisers;
  const i32* discard_offsets_q16;  // By subband: subtracted from `discarded_planes_q16`.
  u32 discarded_planes_q16;        // A fraction discards one more bit-plane in that fraction of the blocks.
  u32 previous_discarded_planes_q16;
  HtBlockSelection selection;

  u8* streams;
  const SubbandCapacity* capacities;
  HtStreamSizes* stream_sizes;  // By block.
  EncodedBlockSink sink;
  u32* overflow_flag;  // In pinned host memory: set if a block exceeds its capacity or its subband's bit-planes.

  J2K_FN const Requantiser& get_requantiser(const CodeBlock& block) const {
    return assume_global(requantisers)[block.band];
  }

  J2K_FN u32 count_discarded_planes(const CodeBlock& block, u32 block_index, u32 planes_q16) const {
    const i32 discard_q16 =
        static_cast<i32>(planes_q16 + get_tie_breaker(block_index)) - load<i32>(discard_offsets_q16 + block.band);
    const i32 bias_q16 = get_requantiser(block).multiplier == 0 ? kLosslessPlaneBiasQ16 : 0;
    return discard_q16 < 65536 + bias_q16 ? 0 : min(discard_q16 >> 16, 31);
  }

  J2K_FN bool keeps_previous_data(const CodeBlock& block, u32 block_index) const {
    if (selection == HtBlockSelection::all) return false;
    if (selection == HtBlockSelection::coarse_subbands) return !get_requantiser(block).is_coarse;
    return count_discarded_planes(block, block_index, discarded_planes_q16) ==
           count_discarded_planes(block, block_index, previous_discarded_planes_q16);
  }
};

// The layout of one block's part of HtEncodeFrame::streams.
struct HtBlockStreams {
  u8* forward;  // The MagSgn bytes, followed by the MEL bytes.
  u8* vlc;
  u8* mel_symbols;
  u32 max_magsgn_bits;

  J2K_FN HtBlockStreams(const HtEncodeFrame& frame, const CodeBlock& block, u32 block_index)
      : HtBlockStreams(frame.streams + block_index * BlockCapacity::kFixedBytes, block,
                       assume_global(frame.capacities)[block.band]) {}
  J2K_FN HtBlockStreams(u8* start, const CodeBlock& block, u32 quad_group_bytes)
      : forward(start),
        vlc(forward + BlockCapacity::get_block_bytes(block, quad_group_bytes) -
            (16 * block.get_quad_group_count() + 8)),
        mel_symbols(vlc - (round_up(2 * block.get_quad_group_count(), 4) + 16)),
        max_magsgn_bits(BlockCapacity::get_max_magsgn_bits(block, quad_group_bytes)) {}

 private:
  J2K_FN HtBlockStreams(u8* base, const CodeBlock& block, SubbandCapacity capacity)
      : HtBlockStreams(base + (capacity.offset_bias + block.first_quad_group * capacity.quad_group_bytes), block,
                       capacity.quad_group_bytes) {}
};

}  // namespace j2k
