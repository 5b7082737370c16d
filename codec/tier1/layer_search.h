// Selects the slope thresholds of the quality layers before the last, all from one curve and in the same rounds.
#pragma once

#include <vector>

#include "codec/tier1/rate_plan.h"
#include "codec/tier1/size_search.h"

namespace j2k {

class LayerSearch {
 public:
  // `curve` predicts the bytes of all block data by slope threshold. The plan must outlive the search.
  LayerSearch(const EncodePlan& plan, const RatePlan& rate, const SizeCurve& curve);

  // Returns the thresholds to measure next, in 1/65536 of the curve's unit. A threshold below that of a later layer has
  // the effect of the later one.
  const std::vector<u32>& get_thresholds() const { return thresholds_; }
  // Returns whether the thresholds stay. Throws Error if a layer's size limit is too small for the headers.
  bool add_measurement(const CodestreamSize& size);

 private:
  const std::vector<u64>& max_bytes_;  // By layer. If it is empty, the thresholds are final without a measurement.
  std::vector<SizeSearch> searches_;   // By entry of `max_bytes_`.
  std::vector<u32> thresholds_;
};

}  // namespace j2k
