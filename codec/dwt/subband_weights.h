// The distortion weight of each subband, and the quantiser steps that are derived from the weights.
#pragma once

#include <vector>

#include "codec/layout/encode_plan.h"
#include "codec/syntax/profiles.h"

namespace j2k {

struct SubbandWeight {
  double divisor;     // The subband's step, as a fraction of its nominal range, is base_step / divisor.
  double importance;  // The picture error per subband error of one nominal range. It must be close to `divisor`.
  double max_step;    // As a fraction of the nominal range.
  bool is_coarse;     // The subband belongs to neither of the two finest levels.
};

// The parameters from which the steps of all subbands are derived.
struct StepParameters {
  double base_step;
  double coarse_factor = 1;  // Multiplies the steps of the coarse subbands.
  // Each signalled step is then divided by exactly 2^extra_plane_count.
  u32 extra_plane_count = 0;
};

class SubbandWeights {
 public:
  SubbandWeights(const EncodePlan& plan, const FrameLimits& limits);

  // `step_index` is the subband's index in QCD.
  SubbandWeight get_weight(u32 component, u32 step_index) const { return weights_[component][step_index]; }

  // Returns parameters with enough bit-planes for any picture. The steps, which apply only to the 9/7 wavelet, are at
  // least 2^-max_exponent.
  TileQuantisation make_quantisation(const CodingParameters& parameters, StepParameters steps, int max_exponent) const;

 private:
  // `depth` includes the bit that the colour transform adds.
  u8 choose_reversible_exponent(u32 depth, u32 level, u32 orientation) const;

  std::vector<std::vector<SubbandWeight>> weights_;
  bool is_ht_, is_imf_ht_, has_qfactor_;
  u8 guard_bits_;
};

}  // namespace j2k
