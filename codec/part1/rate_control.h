// Rate control for Part 1, by post-compression rate-distortion optimisation (T.800 J.14).
//
// The histogram selects a step that exceeds the size limit slightly, on a StepLattice. The blocks are encoded once, and
// truncated at a slope threshold; only the truncation is repeated. Each quality layer has a threshold of its own.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "codec/part1/step_lattice.h"
#include "codec/tier1/layer_search.h"
#include "codec/tier1/rate_control.h"

namespace j2k {

class Part1RateControl : public RateControl {
 public:
  enum class Phase : u8 {
    statistics,  // Computes the block statistics, and the histogram if a step is to be selected.
    unlimited,   // Encodes a frame that has one layer and no size limit, and keeps all passes.
    slopes,      // Encodes, and computes the slope of each pass.
    truncation,  // Truncates at trial thresholds.
  };

  Part1RateControl(const RateControlContext& context, const RatePlan& rate);

  Phase get_phase() const { return phase_; }
  bool needs_slopes() const { return rate_.limits.max_bytes != 0 || context_.plan.settings.layer_count > 1; }
  // Passes whose log slope is predicted to be lower need not be encoded.
  std::optional<float> get_min_log_slope() const { return min_log_slope_; }
  // The smallest TruncationPoint::slope_key that is sent, for a value of SlopeParams::limit_index.
  u32 get_slope_threshold(u32 limit_index) const;
  // See Part1EncodeFrame.
  std::span<const u32> get_layer_thresholds() const {
    return layer_search_ ? layer_search_->get_thresholds() : std::span<const u32>();
  }
  u32 get_filler_threshold() const { return filler_threshold_; }
  u32 get_max_filler_bytes() const;

  // One of these follows each round: in the statistics phase, in the slopes phase, and in the other two.
  void add_histogram(std::span<const u32> histogram);
  void add_slope_histogram(std::span<const u32> slope_histogram);
  void add_measurement(const CodestreamSize& size);

 private:
  void enter_phase(Phase phase);
  void encode_again(double fill);
  void start_truncation();
  bool enforce_tile_part_limits(const CodestreamSize& size);
  bool add_frame_size(u64 bytes);
  bool has_tile_part_limits() const { return rate_.limits.max_tile_part_bytes != 0; }
  // The size of all block data by slope threshold, with each tile-part held to its limit.
  SizeCurve make_frame_curve() const;

  Phase phase_ = Phase::statistics;
  SizeCurve bytes_by_step_;
  bool has_histogram_peaks_ = false;
  StepLattice lattice_;
  std::optional<float> min_log_slope_;
  // These two are indexed by SlopeParams::limit_index. A threshold is in slope bins.
  std::array<SizeCurve, kLimitedTilePartCount + 1> bytes_by_slope_;
  std::array<double, kLimitedTilePartCount + 1> min_thresholds_ = {};
  std::optional<SizeSearch> search_;  // Its value is a slope threshold. It is unset without a size limit.
  std::optional<LayerSearch> layer_search_;
  u32 filler_threshold_ = 0;
};

}  // namespace j2k
