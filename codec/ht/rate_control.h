// Rate control for HT, whose blocks cannot be truncated.
//
// The histogram predicts the step that fills the size limit, and each encoding corrects it. If the size is close to the
// target, only the coarse subbands change their step. A frame that an earlier generation has quantised gets the same
// steps again. Where no step fits, as with the 5/3 wavelet or a size that is discontinuous in the step, a fraction of
// the blocks has fewer or more bit-planes instead, and each trial encodes only the blocks that change.
#pragma once

#include <optional>
#include <set>
#include <span>

#include "codec/ht/encode_frame.h"
#include "codec/tier1/rate_control.h"

namespace j2k {

class HtRateControl : public RateControl {
 public:
  enum class Phase : u8 {
    initial,        // Encodes losslessly, or at the caller's step.
    statistics,     // Computes the histogram, and encodes nothing.
    magnitudes,     // Computes the magnitude histogram, and encodes nothing.
    possible_step,  // Encodes at steps that may be the previous generation's.
    final_step,     // Encodes at steps that stay, so that only discarding can correct the size.
    step_search,    // Encodes at a trial step.
    coarse_step,    // Encodes the coarse subbands again, at another step.
    discard,        // Encodes with a trial number of discarded bit-planes.
  };

  HtRateControl(const RateControlContext& context, const RatePlan& rate);

  // Graphics have peaks, and so have frames that were decoded from JPEG 2000.
  bool has_peaks() const { return has_histogram_peaks_; }
  Phase get_phase() const { return phase_; }
  HtBlockSelection get_block_selection() const { return selection_; }
  u32 get_discarded_planes_q16() const { return discarded_planes_q16_; }
  u32 get_previous_discarded_planes_q16() const { return previous_discarded_planes_q16_; }
  // The base step at which the magnitude histogram starts.
  double get_min_counted_step() const { return to_quant_step(get_min_detected_log_step()); }

  // One of these follows each round: in the statistics phase, in the magnitudes phase, and in all others.
  void add_histogram(std::span<const u32> histogram);
  void add_magnitude_histogram(std::span<const u32> histogram);
  void add_measurement(u64 bytes);

 private:
  void enter_phase(Phase phase, HtBlockSelection selection = HtBlockSelection::all);
  double get_min_detected_log_step() const;
  void try_step(Phase phase, double log_step, double coarse_offset = 0);
  void continue_step_search(u64 bytes);
  void try_next_step(u64 bytes);
  std::optional<double> find_coarse_offset(u64 bytes) const;
  u32 count_extra_planes(u64 bytes) const;
  void start_discarding(u64 bytes);
  void continue_discarding(u64 bytes);
  void freeze_subbands(double over_limit_value);
  u32 to_discarded_planes_q16(double search_value) const;
  void try_discard_value();

  Phase phase_ = Phase::initial;
  HtBlockSelection selection_ = HtBlockSelection::all;
  SizePrediction prediction_;
  bool has_histogram_peaks_ = false;
  double coarse_offset_ = 0;
  std::optional<SizeSearch> search_;  // Its value is in quarter octaves, like a log step.
  double discard_origin_ = 0;         // The search value at which no block discards a bit-plane.
  u32 discarded_planes_q16_ = 0, previous_discarded_planes_q16_ = 0;
  std::set<u32> frozen_subbands_;  // Their blocks keep their bit-planes, whatever the search value.
  u32 restart_count_ = 0;
};

}  // namespace j2k
