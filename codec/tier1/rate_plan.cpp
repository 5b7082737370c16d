#include "codec/tier1/rate_plan.h"

#include <algorithm>
#include <span>

#include "codec/runtime/error.h"

namespace j2k {
namespace {

// 16 bits resolve an eighth of a 12-bit sample. Deeper samples need a step that is large enough to hide the error.
bool is_16bit_ll1_sufficient(const EncodePlan& plan, const FrameLimits& limits) {
  return std::ranges::max(plan.parameters.siz.components, {}, &ComponentParameters::depth).depth <= 12 ||
         limits.quant_step >= get_power_of_two(-10);
}

u64 sum_block_capacities(const Layout& layout, const QuantisationPlan& quantisation) {
  u64 bytes = 0;
  for (const CodeBlock& block : layout.blocks) {
    bytes += BlockCapacity::get_block_bytes(
        block, BlockCapacity::get_quad_group_bytes(quantisation.subbands[block.band].bit_plane_count));
  }
  return bytes;
}

// In a natural picture with loss, the MagSgn bits of a block at the two finest levels average far fewer bit-planes than
// its subband has.
constexpr u32 kNaturalBitPlaneCounts[] = {3, 6};

// `level_plane_counts` lowers `bit_plane_count` for the finest levels.
CapacityPlan plan_capacities(const EncodePlan& plan, u32 bit_plane_count, std::span<const u32> level_plane_counts) {
  const Layout& layout = plan.layout;
  const u32 level_count = plan.parameters.styles.main.components[0].level_count;
  CapacityPlan capacities{std::vector<SubbandCapacity>(layout.bands.size())};
  i64 offset_bias = 0, quad_group_bytes = 0;
  // The blocks of a resolution are consecutive, so its subbands share one bias.
  for (const PrecinctBand& band : layout.precinct_bands) {
    const u32 resolution = layout.bands[band.band].resolution;
    const u32 plane_count = resolution != 0 && level_count - resolution < level_plane_counts.size()
                                ? std::min(level_plane_counts[level_count - resolution], bit_plane_count)
                                : bit_plane_count;
    const i64 band_bytes = BlockCapacity::get_quad_group_bytes(plane_count);
    offset_bias += layout.blocks[band.first_block].first_quad_group * (quad_group_bytes - band_bytes);
    quad_group_bytes = band_bytes;
    capacities.subbands[band.band] = {static_cast<u32>(offset_bias), static_cast<u32>(quad_group_bytes)};
  }
  capacities.bytes =
      offset_bias + layout.quad_group_count * quad_group_bytes + layout.blocks.size() * BlockCapacity::kFixedBytes;
  return capacities;
}

}  // namespace

RatePlan::RatePlan(const EncodePlan& plan, const PacketPlan& packets, RateTarget target)
    : target(target),
      limits(get_frame_limits(plan.format, plan.settings, target)),
      quantiser(plan, packets.tile_part_tiles, limits),
      defers_quantisation(limits.quant_step == 0 && !plan.is_reversible()),
      initial_quantisation(defers_quantisation
                               ? quantiser.make_plan({limits.min_quant_step}, CoefficientFormat::fixed_point)
                               : quantiser.make_plan({limits.quant_step}, CoefficientFormat::quantised)),
      ll1_is_16bit(is_16bit_ll1_sufficient(plan, limits)),
      subband_bytes(initial_quantisation.subband_bytes),
      empty_frame_bytes(initial_quantisation.header.bytes.size() + packets.get_min_bytes()),
      worst_case_capacities(plan_capacities(plan, initial_quantisation.max_bit_plane_count, {})),
      natural_capacities(plan_capacities(plan, initial_quantisation.max_bit_plane_count, kNaturalBitPlaneCounts)),
      max_assembled_bytes(limits.max_bytes != 0 ? std::min<u64>(limits.max_bytes, worst_case_capacities.bytes)
                                                : sum_block_capacities(plan.layout, initial_quantisation)) {
  if (limits.max_bytes != 0 && !defers_quantisation && !plan.is_reversible()) {
    subband_bytes =
        std::max(subband_bytes, quantiser.make_plan({limits.quant_step}, CoefficientFormat::fixed_point).subband_bytes);
  }
  if (limits.max_bytes != 0 && limits.max_bytes < empty_frame_bytes) {
    throw Error(ErrorCode::invalid_argument, "a size limit of ", limits.max_bytes,
                " bytes is too small: the headers take ", empty_frame_bytes, " bytes");
  }
  if (packets.get_max_overhead_bytes() + worst_case_capacities.bytes > UINT32_MAX) {
    throw Error({ErrorCode::over_limit, ErrorScope::stream}, "a frame of ", plan.format.width, "x", plan.format.height,
                " with ", initial_quantisation.max_bit_plane_count, " bit-planes could need more than 4 GiB");
  }
}

}  // namespace j2k
