#include "codec/dwt/subband_weights.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "codec/dwt/reversible_bound.h"

namespace j2k {
namespace {

struct SubbandPosition {
  SubbandPosition(u32 step_index, u32 level_count)
      : orientation(step_index == 0 ? 0 : (step_index - 1) % 3 + 1),
        level(step_index == 0 ? level_count : level_count - (step_index - 1) / 3) {}

  u32 orientation, level;
};

// Returns the norm of a synthesis basis vector at `level`, times the subband's nominal gain. Beyond the table, it grows
// by sqrt(2) per level.
double get_synthesis_norm(bool reversible, u32 level, bool is_high_pass) {
  constexpr u32 kTableLevelCount = 6;
  constexpr double kNorms[2][2][kTableLevelCount + 1] = {
      {{1, 1.4021, 2.0304, 2.9012, 4.1153, 5.8245, 8.2388}, {1, 1.4425, 1.9669, 2.8839, 4.1475, 5.8946, 8.3472}},
      {{1, 1.2247, 1.6583, 2.3184, 3.2692, 4.6199, 6.5324}, {1, 1.6956, 1.9203, 2.5187, 3.4888, 4.9077, 6.9313}}};
  const u32 table_level = std::min(level, kTableLevelCount);
  return kNorms[reversible ? 1 : 0][is_high_pass ? 1 : 0][table_level] * std::exp2((level - table_level) / 2.0);
}

// The norms of the columns of the inverse irreversible colour transform.
constexpr float kIctNorms[] = {1.7321F, 1.8051F, 1.5734F};

// Returns the norm of a component's column of the inverse colour transform, relative to that of luma.
double get_mct_norm(bool reversible, u32 component) {
  return reversible && component != 0 ? 0.4787 : kIctNorms[component] / kIctNorms[0];
}

// Returns the contrast sensitivity weight for Y, Cb or Cr at a viewing distance of 1,700 samples (T.800 annex J). A
// subband of a subsampled component has the frequencies of a coarser level, and each of its samples covers more pixels.
double get_visual_weight(u32 channel, SubbandPosition band, const ComponentParameters& component) {
  constexpr u32 kTableLevelCount = 5;
  constexpr double kWeights[3][kTableLevelCount][2] = {
      {{0.2758, 0.0901}, {0.8378, 0.7018}, {1, 1}, {1, 1}, {1, 1}},
      {{0.0863, 0.0263}, {0.2564, 0.1362}, {0.4691, 0.3346}, {0.6523, 0.5444}, {0.7797, 0.7078}},
      {{0.1835, 0.0773}, {0.4130, 0.2598}, {0.6464, 0.5040}, {0.8254, 0.7220}, {0.9424, 0.8769}}};
  // With 4:2:2, HL is one level coarser than LH, and HH takes the weight of LH.
  const bool is_422 = component.sub_x > component.sub_y;
  const u32 level = band.level + std::bit_width(std::min(component.sub_x, component.sub_y)) - 1 +
                    (is_422 && band.orientation == 1 ? 1 : 0);
  const double weight = band.orientation == 0 || level > kTableLevelCount
                            ? 1
                            : kWeights[channel][level - 1][is_422 ? 0 : band.orientation / 3];
  return std::round(1e4 * weight * std::sqrt(component.sub_x * component.sub_y)) / 1e4;  // As WG1 N101553 tabulates it.
}

// Returns 0 at `zero_value`, 1 at `one_value`, and interpolates the logarithm between them.
template <class Real>
Real compute_log_fraction(Real value, Real zero_value, Real one_value) {
  return std::clamp<Real>((std::log(value) - std::log(zero_value)) / (std::log(one_value) - std::log(zero_value)), 0,
                          1);
}

// The factor by which JPEG scales its quantisation tables.
template <class Real>
Real get_jpeg_scale(Real quality) {
  return quality < 50 ? 50 / std::max<Real>(quality, 1) : 2 - std::min<Real>(quality, 100) / 50;
}

// This falls from 1 at a Qfactor of 65 to 0 at 97. Qfactor's steps are computed in single precision, so that their
// mantissas are rounded like OpenJPH's.
float get_qfactor_visual_exponent(u32 qfactor) {
  return compute_log_fraction(get_jpeg_scale<float>(qfactor), get_jpeg_scale(97.0F), get_jpeg_scale(65.0F));
}

// Returns the exponent of the visual weights, which fade at high rates. It does not depend on the picture, so every
// generation of a frame has the same weights.
double choose_visual_exponent(const EncodePlan& plan, const FrameLimits& limits) {
  constexpr double kUnweightedStep = 0.006, kWeightedStep = 0.028;  // Those of the Qfactors 97 and 65.
  constexpr double kUnweightedBitsPerPixel = 6, kWeightedBitsPerPixel = 1;
  if (limits.qfactor != 0) return get_qfactor_visual_exponent(limits.qfactor);
  if (!plan.settings.visual) return 0;
  if (limits.quant_step != 0) return compute_log_fraction(limits.quant_step, kUnweightedStep, kWeightedStep);
  return compute_log_fraction(8.0 * limits.max_bytes / plan.format.width / plan.format.height, kUnweightedBitsPerPixel,
                              kWeightedBitsPerPixel);
}

// FFmpeg drops a subband whose step, in sample values and times the gain of its own filters, exceeds 65535.
double get_max_subband_step(u32 depth, u32 level) {
  constexpr double kMaxSignalledStep = 2 - 0x1p-11, kMaxGainAtLevel1 = 2.65, kGainPerLevel = 1.514;
  return std::min(kMaxSignalledStep,
                  65535 / get_power_of_two(depth) / (kMaxGainAtLevel1 * std::pow(kGainPerLevel, level - 1.0)));
}

Quantisation::Step round_to_signalled_step(double step) {
  const int exponent = -std::ilogb(step);
  const i64 mantissa = std::min<i64>(std::lround((step * get_power_of_two(exponent) - 1) * 2048), 2047);
  return {static_cast<u8>(exponent), static_cast<u16>(mantissa)};
}

}  // namespace

double get_step_for_quality(double quality) {
  return std::min(0.004 + 0.078 * std::pow(get_jpeg_scale(quality), 0.76), kMaxQuantStep);
}

double get_step_for_qfactor(u32 qfactor, u32 depth) {
  constexpr float kWeightedScale = 0.04F, kUnweightedScale = 0.1F;
  const float scale =
      kUnweightedScale * std::pow(kWeightedScale / kUnweightedScale, get_qfactor_visual_exponent(qfactor));
  return scale * get_jpeg_scale<float>(qfactor) + std::ldexp(std::sqrt(0.5F), -static_cast<int>(depth));
}

SubbandWeights::SubbandWeights(const EncodePlan& plan, const FrameLimits& limits)
    : is_ht_(plan.settings.coder == BlockCoder::ht),
      is_imf_ht_(is_ht_ && plan.settings.profile == Profile::imf),
      has_qfactor_(limits.qfactor != 0) {
  const CodingParameters& parameters = plan.parameters;
  const EncoderSettings& settings = plan.settings;
  const double visual_exponent = choose_visual_exponent(plan, limits);
  const TileStyle& tile = parameters.styles.main;
  const ComponentStyle& style = tile.components[0];
  // The filters exceed their nominal gain by a factor of less than 2 (9/7) or 4 (5/3). Some profiles require more guard
  // bits. So does FFmpeg, which discards an HT block that uses its most significant bit-plane, as white text on black
  // would with the 9/7 wavelet. For the 5/3 wavelet, see choose_reversible_exponent.
  const bool is_cinema_4k = settings.profile == Profile::dci && style.level_count == 6;
  const bool is_imf_ht_above_5_levels = is_imf_ht_ && style.level_count > 5;
  guard_bits_ = style.reversible ? (is_imf_ht_above_5_levels ? 3 : 2) : (is_cinema_4k || is_ht_ ? 2 : 1);
  for (u32 c = 0; c < parameters.siz.components.size(); ++c) {
    const u32 channel = c < 3 && (tile.mct || plan.format.color == ColorModel::yuv) ? c : 0;
    std::vector<SubbandWeight>& component_weights = weights_.emplace_back();
    for (u32 step_index = 0; step_index <= 3U * style.level_count; ++step_index) {
      const SubbandPosition band(step_index, style.level_count);
      const double x_norm = get_synthesis_norm(style.reversible, band.level, band.orientation % 2 != 0);
      const double y_norm = get_synthesis_norm(style.reversible, band.level, band.orientation >= 2);
      const auto get_weighted_norm = [&](u32 weight_channel) -> double {
        const double weight = get_visual_weight(weight_channel, band, parameters.siz.components[c]);
        if (!has_qfactor_) return x_norm * y_norm * std::pow(weight, visual_exponent);
        // Qfactor applies the colour transform's norms to YCbCr input too.
        return static_cast<float>(x_norm) * static_cast<float>(y_norm) *
               static_cast<float>(get_mct_norm(false, weight_channel)) *
               std::pow(static_cast<float>(weight), static_cast<float>(visual_exponent));
      };
      const double importance =
          get_weighted_norm(channel) * (tile.mct && !has_qfactor_ ? get_mct_norm(style.reversible, channel) : 1);
      // Cinema servers expect the same steps for all components, so with that profile only truncation applies the
      // components' weights.
      component_weights.push_back(
          {style.reversible ? importance : get_weighted_norm(settings.profile == Profile::dci ? 0 : channel),
           importance, get_max_subband_step(parameters.siz.components[c].depth, band.level), band.level > 2});
    }
  }
}

// The exponent is the subband's nominal range unless its magnitude bound needs more bit-planes. Raising single
// exponents instead of the guard bits leaves HH of the finer levels as it is, and with it their storage width.
u8 SubbandWeights::choose_reversible_exponent(u32 depth, u32 level, u32 orientation) const {
  const u32 bound = get_reversible_magnitude_bound(depth, level, orientation);
  // FFmpeg decodes HT magnitudes only up to 2^(bit_plane_count - 1).
  const int bit_plane_count = is_ht_ ? std::bit_width(bound - 1) + 1 : std::bit_width(bound);
  const int exponent = std::max<int>(get_range_bits(depth, orientation), bit_plane_count + 1 - guard_bits_);
  // IMF fixes the magnitude bound in CAP, at the bit-planes of HH with its nominal exponent. They hold every
  // coefficient of the profile's depths.
  return is_imf_ht_ ? std::min<int>(exponent, get_range_bits(depth, 3)) : exponent;
}

TileQuantisation SubbandWeights::make_quantisation(const CodingParameters& parameters, StepParameters steps,
                                                   int max_exponent) const {
  const TileStyle& tile = parameters.styles.main;
  const ComponentStyle& style = tile.components[0];
  TileQuantisation result(weights_.size(),
                          {.style = style.reversible ? Quantisation::Style::none : Quantisation::Style::expounded,
                           .guard_bits = guard_bits_,
                           .steps = {}});
  for (u32 c = 0; c < weights_.size(); ++c) {
    result[c].steps.reserve(weights_[c].size());
    for (u32 step_index = 0; step_index < weights_[c].size(); ++step_index) {
      const SubbandPosition band(step_index, style.level_count);
      const u32 depth = parameters.siz.components[c].depth + (tile.mct ? 1 : 0);
      const SubbandWeight weight = weights_[c][step_index];
      if (style.reversible) {
        result[c].steps.push_back({choose_reversible_exponent(depth, band.level, band.orientation), 0});
        continue;
      }
      double ideal_step = steps.base_step * (weight.is_coarse ? steps.coarse_factor : 1) / weight.divisor;
      if (has_qfactor_) ideal_step = static_cast<float>(ideal_step);
      Quantisation::Step step =
          round_to_signalled_step(std::max(std::min(ideal_step, weight.max_step), get_power_of_two(-max_exponent)));
      // A low byte of FF could form a marker with the first byte of the next step, though never EOC.
      if (step.mantissa % 256 == 255 && !has_qfactor_) --step.mantissa;
      step.exponent += steps.extra_plane_count;
      result[c].steps.push_back(step);
    }
  }
  return result;
}

}  // namespace j2k
