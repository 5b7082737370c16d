// The main header and the per-subband tables that are derived from a frame's base step.
#pragma once

#include <vector>

#include "codec/dwt/requantiser.h"
#include "codec/dwt/subband_weights.h"
#include "codec/layout/encode_plan.h"
#include "codec/syntax/header_writer.h"

namespace j2k {

// The representation in which the forward transform stores coefficients.
enum class CoefficientFormat : u8 {
  quantised,
  fixed_point,  // The coefficients are the same for every step, and the block coder quantises them.
};

// Each table has an entry for each subband of the layout.
struct QuantisationPlan {
  MainHeader header;
  std::vector<SubbandParams> subbands;
  std::vector<Requantiser> requantisers;
  std::vector<SlopeParams> slope_params;
  // Q16 log2 of the subband's `unit` over `min_unit`: the bit-planes that the subband with the smallest unit discards
  // before this one discards any. 0 for the 9/7 wavelet.
  std::vector<i32> discard_offsets_q16;
  u64 subband_bytes = 0;  // See allocate_subbands.
  u32 max_bit_plane_count = 0;
  double min_unit = 0;  // The smallest Requantiser::unit.
};

class Quantiser {
 public:
  // `tile_part_tiles` has the tile index of each tile-part, for TLM. The plan must outlive the quantiser.
  Quantiser(const EncodePlan& plan, const std::vector<u16>& tile_part_tiles, const FrameLimits& limits);

  QuantisationPlan make_plan(StepParameters steps, CoefficientFormat format) const;

 private:
  const EncodePlan& plan_;
  FrameLimits limits_;
  SubbandWeights weights_;
  std::vector<u16> tlm_tiles_;  // Empty without TLM.
};

}  // namespace j2k
