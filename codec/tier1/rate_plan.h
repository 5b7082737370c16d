// The limits and the initial quantisation for a RateTarget. Frames with the same target share it.
#pragma once

#include "codec/dwt/quantisation_plan.h"
#include "codec/tier1/block_capacity.h"
#include "codec/tier2/packet_plan.h"

namespace j2k {

// The layout of a frame's coded HT blocks.
struct CapacityPlan {
  std::vector<SubbandCapacity> subbands;
  u64 bytes = 0;
};

struct RatePlan {
  // Throws Error if the target is invalid for the encoder's settings, or a frame could be too large.
  RatePlan(const EncodePlan& plan, const PacketPlan& packets, RateTarget target);

  RateTarget target;
  FrameLimits limits;
  Quantiser quantiser;
  // True for the 9/7 wavelet with no step from the caller. The first transform then stores fixed-point coefficients.
  bool defers_quantisation;
  // The quantisation of the first round: lossless, at the caller's step, or at the minimum step. No later round has
  // more bit-planes.
  QuantisationPlan initial_quantisation;
  bool ll1_is_16bit;      // See ForwardDwtFrame.
  u64 subband_bytes;      // The largest QuantisationPlan::subband_bytes of any round.
  u64 empty_frame_bytes;  // The size of a codestream whose blocks are all empty.
  // In the worst case, each block has the capacity of the subband with most bit-planes.
  CapacityPlan worst_case_capacities, natural_capacities;
  u64 max_assembled_bytes;  // An upper bound on the data of all blocks in the codestream.
};

}  // namespace j2k
