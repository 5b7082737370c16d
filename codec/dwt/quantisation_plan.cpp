#include "codec/dwt/quantisation_plan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "codec/dwt/subband_params.h"

namespace j2k {
namespace {

// The magnitude bits of fixed-point coefficients in 16 and in 32 bits of storage. `requantise` accepts up to 24.
constexpr int kFixedPointBits16 = 15, kFixedPointBits32 = 23;
// With a larger exponent, the first byte of a step in QCD could be D9 (see eoc_emulation.h).
constexpr int kMaxStepExponent = 26;

// The two finest levels are nearly all of the memory traffic. 16 bits suffice for a level whose precision is then well
// below any step that rate control is likely to choose.
u32 count_16bit_levels(const EncodePlan& plan, const FrameLimits& limits) {
  if (8 * limits.max_bytes > 3 * plan.format.get_sample_count()) return 0;
  const double min_step = limits.quant_step != 0 ? limits.quant_step : limits.min_quant_step;
  // The largest SubbandWeight::divisor of level 1.
  const double max_divisor = plan.settings.visual || limits.qfactor != 0 ? 4.5 : 2.1;
  return std::clamp(std::ilogb(min_step / max_divisor) + kFixedPointBits16 + 1, 0, 2);
}

u32 choose_stats_stride(u64 frame_sample_count, u32 level) {
  constexpr u64 kSufficientSamples = 750'000;  // They predict the size of a level to about 0.3%.
  constexpr u64 kMaxStride = 16;
  const u64 sample_count = 3 * frame_sample_count >> 2 * std::min(level, 16U);
  return std::bit_floor(std::clamp<u64>(sample_count / kSufficientSamples, 1, kMaxStride));
}

// All tiles have the parameters of the first.
template <class T>
void repeat_first_tile(std::vector<T>& table, size_t subbands_per_tile, size_t subband_count) {
  table.resize(subband_count);
  for (size_t first_index = subbands_per_tile; first_index < subband_count; first_index += subbands_per_tile) {
    std::copy_n(table.data(), subbands_per_tile, &table[first_index]);
  }
}

}  // namespace

Quantiser::Quantiser(const EncodePlan& plan, const std::vector<u16>& tile_part_tiles, const FrameLimits& limits)
    : plan_(plan),
      limits_(limits),
      weights_(plan, limits),
      tlm_tiles_(plan.settings.tlm ? tile_part_tiles : std::vector<u16>{}) {}

QuantisationPlan Quantiser::make_plan(StepParameters steps, CoefficientFormat format) const {
  const CodingParameters& parameters = plan_.parameters;
  const bool is_fixed_point = format == CoefficientFormat::fixed_point;
  const PerTile<TileQuantisation> quantisation{
      weights_.make_quantisation(parameters, steps, is_fixed_point ? kFixedPointBits32 : kMaxStepExponent), {}};
  QuantisationPlan result;
  result.header = write_main_header(parameters, limits_.rsiz, quantisation.main, tlm_tiles_, plan_.metadata_text);
  compute_subband_params(parameters, plan_.layout, quantisation, CodecDirection::encode, result.subbands);

  const size_t subbands_per_tile = plan_.layout.tiles[0].band_count;
  const u32 level_count_16bit = is_fixed_point ? count_16bit_levels(plan_, limits_) : 0;
  const u32 level_count = parameters.styles.main.components[0].level_count;
  const u64 sample_count = plan_.format.get_sample_count();  // This visits every component.
  result.requantisers.reserve(result.subbands.size());
  result.slope_params.reserve(result.subbands.size());
  for (size_t index = 0; index < subbands_per_tile; ++index) {
    const Band& band = plan_.layout.bands[index];
    const SubbandWeight weight = weights_.get_weight(band.component, band.quant_step_index);
    SubbandParams& subband = result.subbands[index];
    const double range =
        get_power_of_two(get_range_bits(parameters.siz.components[band.component].depth, band.orientation));
    const double quant_step = band.reversible ? 1 / range : 1 / (subband.scale_factor * range);
    double stored_step = quant_step;  // The value of a stored coefficient of 1, as a fraction of `range`.
    if (is_fixed_point) {
      subband.is_32bit = band.resolution == 0 || band.resolution + level_count_16bit <= level_count;
      stored_step = get_power_of_two(subband.is_32bit ? -kFixedPointBits32 : -kFixedPointBits16);
      subband.scale_factor = static_cast<float>(1 / (stored_step * range));
    }
    result.max_bit_plane_count = std::max<u32>(result.max_bit_plane_count, subband.bit_plane_count);
    result.requantisers.push_back(
        {.unit = static_cast<float>(stored_step * weight.divisor),
         .multiplier = is_fixed_point ? static_cast<u32>(std::min(stored_step / quant_step * 0x1p32, 0x1p32 - 1)) : 0,
         .stats_stride =
             band.resolution == 0 ? 1 : choose_stats_stride(sample_count, level_count + 1 - band.resolution),
         .is_coarse = weight.is_coarse});

    const double error = quant_step * weight.importance / (band.reversible ? limits_.min_quant_step : steps.base_step);
    // Resolutions 0 to 5 of a cinema component are its 2K tile-part.
    const bool has_tile_part_limit = limits_.max_tile_part_bytes != 0 && band.resolution <= 5;
    result.slope_params.push_back(
        {static_cast<float>(error * error), has_tile_part_limit ? band.component : kLimitedTilePartCount});
  }

  result.min_unit = std::ranges::min(result.requantisers, {}, &Requantiser::unit).unit;
  result.discard_offsets_q16.resize(subbands_per_tile);
  for (size_t index = 0; plan_.is_reversible() && index < subbands_per_tile; ++index) {
    result.discard_offsets_q16[index] =
        static_cast<i32>(65536 * std::log2(result.requantisers[index].unit / result.min_unit));
  }

  const size_t subband_count = result.subbands.size();
  repeat_first_tile(result.subbands, subbands_per_tile, subband_count);
  result.subband_bytes = allocate_subbands(plan_.layout, result.subbands);
  repeat_first_tile(result.requantisers, subbands_per_tile, subband_count);
  repeat_first_tile(result.slope_params, subbands_per_tile, subband_count);
  repeat_first_tile(result.discard_offsets_q16, subbands_per_tile, subband_count);
  return result;
}

}  // namespace j2k
