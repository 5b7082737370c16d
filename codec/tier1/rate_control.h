// The rate-control state that both block coders share: a frame's quantisation, and the request for its next round.
#pragma once

#include <optional>

#include "codec/runtime/logger.h"
#include "codec/tier1/rate_plan.h"
#include "codec/tier1/size_model.h"

namespace j2k {

// What the steps before and after the block encoder must do for a frame in the next round.
struct RoundRequest {
  bool is_finished = false;      // The frame needs no further round, and can be assembled.
  bool needs_transform = false;  // The coefficients must be stored anew, in another format.
  bool needs_measurement = false;
  bool is_last = false;  // No measurement can require another round, so this one may assemble the frame.
};

struct RateControlContext {
  const EncodePlan& plan;
  const Logger& logger;
};

inline constexpr u32 kMaxWholeEncodingCount = 3;
inline constexpr double kGuaranteedFill = 0.98;

// Rate control uses only the frame's own coefficients. It finishes only on a size that has just been measured.
class RateControl {
 public:
  const RoundRequest& get_request() const { return request_; }
  const QuantisationPlan& get_quantisation() const {
    return quantisation_ ? *quantisation_ : rate_.initial_quantisation;
  }

  const RatePlan& get_rate_plan() const { return rate_; }

  // Reports a coefficient that the bit-planes in the main header cannot represent.
  [[noreturn]] void throw_bit_plane_overflow() const;

 protected:
  RateControl(const RateControlContext& context, const RatePlan& rate) : context_(context), rate_(rate) {}

  // Quantises fixed-point coefficients at `log_step`, and the coarse subbands at `log_step + coarse_offset`.
  void select_step(double log_step, double coarse_offset = 0, u32 extra_plane_count = 0);
  // Returns this frame's own copy of the quantisation.
  QuantisationPlan& get_mutable_quantisation() {
    return quantisation_ ? *quantisation_ : quantisation_.emplace(rate_.initial_quantisation);
  }
  bool fills_size_limit(u64 bytes) const { return bytes >= kGuaranteedFill * rate_.limits.max_bytes; }
  // Records that the next round encodes every block.
  void count_whole_encoding();
  // Returns the log step of the caller's quantiser step, or of the profile's minimum step.
  double get_min_log_step() const;
  SizeSearch::Goal make_goal(double first_min_fill, double min_fill) const {
    return {rate_.limits.max_bytes, rate_.empty_frame_bytes, first_min_fill, min_fill};
  }
  // Throws Error if the status is `too_large`.
  bool should_continue(SizeSearch::Status status) const;
  [[noreturn]] void throw_size_limit_too_small() const;

  const RateControlContext& context_;
  const RatePlan& rate_;
  RoundRequest request_;
  double log_step_ = 0;
  u32 whole_encoding_count_ = 0;

 private:
  std::optional<QuantisationPlan> quantisation_;
};

}  // namespace j2k
