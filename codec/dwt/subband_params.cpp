#include "codec/dwt/subband_params.h"

#include <algorithm>
#include <span>

#include "codec/runtime/error.h"

namespace j2k {
namespace {

using Step = Quantisation::Step;

Step get_subband_step(const Quantisation& quantisation, const Band& band) {
  if (quantisation.style == Quantisation::Style::derived) {  // Equation E-5.
    const Step ll_step = quantisation.steps[0];
    return {static_cast<u8>(std::max(ll_step.exponent - std::max(band.resolution - 1, 0), 0)), ll_step.mantissa};
  }
  return quantisation.steps[band.quant_step_index];
}

// One launch accesses the three high-pass subbands of a level, of all three components if it includes the colour
// transform. If any of those subbands requires 32 bits, this function gives all of them 32 bits.
void unify_storage_widths(std::span<const TileComponent> group, std::vector<SubbandParams>& subbands) {
  const auto unify_level = [&](std::span<const TileComponent> components, size_t level_index) {
    bool needs_32bit = false;
    for (const bool is_write_pass : {false, true}) {
      for (const TileComponent& component : components) {
        if (component.resolutions.size() < level_index + 2) continue;
        const Resolution& resolution = component.resolutions[component.resolutions.size() - 1 - level_index];
        if (resolution.is_horizontal_only) continue;
        for (SubbandParams& subband : std::span(subbands).subspan(resolution.first_band, 3)) {
          needs_32bit = needs_32bit || subband.is_32bit;
          if (is_write_pass) subband.is_32bit = needs_32bit;
        }
      }
    }
  };
  unify_level(group, 0);
  for (const TileComponent& component : group) {
    for (size_t level_index = 1; level_index + 1 < component.resolutions.size(); ++level_index)
      unify_level({&component, 1}, level_index);
  }
}

SubbandParams make_subband_params(const Band& band, u32 depth, const Quantisation& quantisation,
                                  CodecDirection direction) {
  const Step step = get_subband_step(quantisation, band);
  const int bit_plane_count = std::max(quantisation.guard_bits + step.exponent - 1, 0) + quantisation.roi_shift;
  if (bit_plane_count > static_cast<int>(kMaxBitPlanes)) {
    throw Error(ErrorCode::unsupported, "a subband of component ", band.component, " has ", bit_plane_count,
                " bit-planes, more than the limit of ", kMaxBitPlanes);
  }
  const double step_size = (1 + step.mantissa / 2048.0) *
                           get_power_of_two(get_range_bits(depth, band.orientation) - step.exponent);  // Equation E-3.
  const int fraction_bits = direction == CodecDirection::decode && !band.reversible ? 1 : 0;
  return {.scale_factor = static_cast<float>(direction == CodecDirection::encode ? 1 / step_size : step_size / 2),
          .bit_plane_count = static_cast<u8>(bit_plane_count),
          .roi_shift = quantisation.roi_shift,
          .is_32bit = band.orientation == 0 || bit_plane_count + fraction_bits > 15,
          .reversible = band.reversible,
          .style = band.block_style,
          .orientation = band.orientation,
          .word_offset = 0};
}

}  // namespace

void compute_subband_params(const CodingParameters& parameters, const Layout& layout,
                            const PerTile<TileQuantisation>& quantisation, CodecDirection direction,
                            std::vector<SubbandParams>& subbands) {
  subbands.resize(layout.bands.size());
  std::span<const SubbandParams> default_subbands;  // The entries of the first tile without overrides.
  for (u32 tile_index = 0; tile_index < layout.tiles.size(); ++tile_index) {
    const Tile& tile = layout.tiles[tile_index];
    const std::span tile_subbands = std::span(subbands).subspan(tile.first_band, tile.band_count);
    const bool uses_main_header = tile.is_selected && !quantisation.overrides.contains(tile_index) &&
                                  !parameters.styles.overrides.contains(tile_index);
    if (uses_main_header && !default_subbands.empty()) {
      std::ranges::copy(default_subbands, tile_subbands.begin());
      continue;
    }
    if (uses_main_header) default_subbands = tile_subbands;
    std::ranges::transform(std::span(layout.bands).subspan(tile.first_band, tile.band_count), tile_subbands.begin(),
                           [&](const Band& band) {
                             return make_subband_params(band, parameters.siz.components[band.component].depth,
                                                        quantisation[tile_index][band.component], direction);
                           });
    for (size_t first_component = 0; first_component < tile.components.size();
         first_component += tile.get_component_group_size(first_component)) {
      unify_storage_widths(
          std::span(tile.components).subspan(first_component, tile.get_component_group_size(first_component)),
          subbands);
    }
  }
}

u64 allocate_subbands(const Layout& layout, std::span<SubbandParams> subbands) {
  u64 total_bytes = 0;
  const auto allocate_resolution = [&](const Resolution& resolution, bool is_lowest) {
    const u32 band_count = is_lowest || resolution.is_horizontal_only ? 1 : 3;
    for (u32 band = resolution.first_band; band < resolution.first_band + band_count; ++band) {
      subbands[band].word_offset = total_bytes / 4;
      total_bytes += layout.bands[band].storage.get_bytes(subbands[band].is_32bit);
    }
  };
  for (const Tile& tile : layout.tiles) {
    for (const TileComponent& component : tile.components) {
      for (size_t r = 0; r + 1 < component.resolutions.size(); ++r)
        allocate_resolution(component.resolutions[r], r == 0);
    }
    for (const TileComponent& component : tile.components)
      allocate_resolution(component.resolutions.back(), component.resolutions.size() == 1);
  }
  return total_bytes;
}

}  // namespace j2k
