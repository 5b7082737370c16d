#include "codec/tier1/layer_search.h"

#include <algorithm>
#include <cmath>

#include "codec/runtime/error.h"

namespace j2k {
namespace {

// Layers that would be smaller than this by halving are spaced more closely instead.
constexpr double kMinFirstLayerBytes = 128;
// The next layer takes the bytes that a layer leaves unused, so a close fill is not worth many rounds.
constexpr double kMinLayerFill = 0.98;
constexpr u32 kMaxLayerMeasurements = 6;

u32 to_slope_threshold(double search_value) { return static_cast<u32>(65536 * search_value); }

}  // namespace

LayerSearch::LayerSearch(const EncodePlan& plan, const RatePlan& rate, const SizeCurve& curve)
    : max_bytes_(plan.settings.layer_max_bytes) {
  const u32 last_layer = plan.settings.layer_count - 1;
  if (max_bytes_.empty()) {
    double data_bytes = curve.get_bytes(0);
    if (rate.limits.max_bytes != 0)
      data_bytes = std::min<double>(data_bytes, rate.limits.max_bytes - rate.empty_frame_bytes);
    const double octave_count = std::log2(std::max(data_bytes / kMinFirstLayerBytes, 1.0));
    for (u32 layer = 0; layer < last_layer; ++layer) {
      const double log_fraction = std::min(octave_count / last_layer, 1.0) * (last_layer - layer);
      thresholds_.push_back(to_slope_threshold(curve.find_value(data_bytes * std::exp2(-log_fraction))));
    }
  }
  for (u32 layer = 0; layer < max_bytes_.size(); ++layer) {
    // An empty packet has one byte.
    const u64 fixed_bytes = rate.empty_frame_bytes - (last_layer - layer) * plan.layout.precincts.size();
    searches_.emplace_back(curve, 0, curve.bytes.size() - 1,
                           SizeSearch::Goal{max_bytes_[layer], fixed_bytes, kMinLayerFill, kMinLayerFill});
    thresholds_.push_back(to_slope_threshold(searches_.back().get_value()));
  }
}

bool LayerSearch::add_measurement(const CodestreamSize& size) {
  bool is_finished = true;
  u64 bytes = size.bytes;
  for (size_t layer = searches_.size(); layer-- > 0;) {
    bytes -= size.layer_bytes[layer + 1];
    SizeSearch& search = searches_[layer];
    if (bytes <= max_bytes_[layer] && search.get_measurement_count() >= kMaxLayerMeasurements) continue;
    const SizeSearch::Status status = search.add_measurement(bytes);
    if (status == SizeSearch::Status::too_large) {
      throw Error(ErrorCode::invalid_argument, "the size of ", max_bytes_[layer], " bytes for layer ", layer + 1,
                  " is too small: the headers take ", bytes, " bytes");
    }
    is_finished &= status == SizeSearch::Status::accepted;
    thresholds_[layer] = to_slope_threshold(search.get_value());
  }
  return is_finished;
}

}  // namespace j2k
