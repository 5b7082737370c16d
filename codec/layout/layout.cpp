#include "codec/layout/layout.h"

#include <bit>

#include "codec/layout/table_sizes.h"
#include "codec/runtime/error.h"

namespace j2k {
namespace {

// Returns the area of a resolution that synthesis reads to produce `window`.
Rect add_filter_margin(const Rect& window, bool reversible) {
  if (window.empty()) return {};
  const i64 margin = reversible ? 2 : 4;
  const auto widen = [&](Interval interval) {
    return Interval{std::max<i64>(0, interval.lo - margin), interval.hi + margin};
  };
  return {widen(window.x), widen(window.y)};
}

// Returns the bounding rectangle of all subbands of a resolution.
Rect get_subband_bounds(const Resolution& resolution) {
  const auto halve = [](Interval interval) { return Interval{interval.lo / 2, ceil_div(interval.hi, 2)}; };
  return {halve(resolution.area.x), resolution.is_horizontal_only ? resolution.area.y : halve(resolution.area.y)};
}

Rect get_subband_area(const Resolution& resolution, u32 orientation) {
  const Rect area = resolution.area.to_subband(orientation);
  return {area.x, resolution.is_horizontal_only ? resolution.area.y : area.y};
}

// Returns the area of a subband that synthesis reads to produce the resolution's decode window.
Rect get_subband_window(const Resolution& resolution, u32 orientation, bool reversible) {
  const Rect window = add_filter_margin(resolution.decode_window, reversible).to_subband(orientation);
  return {window.x, resolution.is_horizontal_only ? resolution.decode_window.y : window.y};
}

class LayoutBuilder {
 public:
  LayoutBuilder(Layout& layout, const CodingParameters& parameters, const DecodeWindow& window)
      : layout_(layout), parameters_(parameters), window_(window) {}

  void add_tile(u32 tile_index) {
    const TileStyle& style = parameters_.styles[tile_index];
    tile_area_ = parameters_.siz.get_tile_area(tile_index);
    Tile tile;
    tile.first_band = layout_.bands.size();
    tile.first_precinct = layout_.precincts.size();
    tile.mct = style.mct;
    tile.is_selected = !tile_area_.intersect(window_.area).empty();
    for (component_index_ = 0; tile.is_selected && component_index_ < style.components.size(); ++component_index_) {
      tile.components.push_back(add_component(style.components[component_index_]));
    }
    tile.band_count = layout_.bands.size() - tile.first_band;
    tile.precinct_count = layout_.precincts.size() - tile.first_precinct;
    layout_.tiles.push_back(std::move(tile));
  }

 private:
  TileComponent add_component(const ComponentStyle& style) {
    check_reduce(window_.reduce, style);
    const ComponentParameters& component = parameters_.siz.components[component_index_];
    const u32 top_resolution = style.level_count - window_.reduce;
    std::vector<Resolution> resolutions(style.level_count + 1U);
    Rect area = tile_area_.subsample(component.sub_x, component.sub_y);
    Rect window;
    for (u32 r = style.level_count + 1U; r-- > 0;) {
      if (r == top_resolution) window = window_.get_component_area(component);
      resolutions[r] = {area, window.intersect(area),
                        r == style.level_count ? area : get_subband_bounds(resolutions[r + 1])};
      resolutions[r].is_horizontal_only = style.is_horizontal_only(r);
      area = get_subband_area(resolutions[r], 0);
      window = get_subband_window(resolutions[r], 0, style.reversible);
    }
    for (u32 r = 0; r <= style.level_count; ++r) {
      add_bands(style, r, top_resolution, resolutions);
      add_precincts(style, r, resolutions[r]);
    }
    resolutions.resize(top_resolution + 1);
    return {std::move(resolutions), style.reversible};
  }

  void add_bands(const ComponentStyle& style, u32 r, u32 top_resolution, std::vector<Resolution>& resolutions) {
    // A level loads from the storage of all four subbands, even if some are empty.
    const auto is_decoded = [&](u32 level) { return !resolutions[level].decode_window.empty(); };
    Resolution& resolution = resolutions[r];
    resolution.first_band = layout_.bands.size();
    const u32 last_orientation = r == 0 ? 0 : resolution.is_horizontal_only ? 1 : 3;
    for (u32 orientation = r == 0 ? 0 : 1; orientation <= last_orientation; ++orientation) {
      const Rect area = r == 0 ? resolution.area : get_subband_area(resolution, orientation);
      const Rect storage_rect = r == 0 ? resolution.storage_rect : get_subband_bounds(resolution);
      layout_.bands.push_back({.area = area,
                               .decode_window = r == 0 ? resolution.decode_window
                                                       : get_subband_window(resolution, orientation, style.reversible),
                               .storage = is_decoded(r == 0 && r < top_resolution ? 1 : r)
                                              ? PlaneStorage::make(storage_rect)
                                              : PlaneStorage{storage_rect},
                               .component = static_cast<u16>(component_index_),
                               .resolution = static_cast<u8>(r),
                               .orientation = static_cast<u8>(orientation),
                               .block_style = style.block_style,
                               .reversible = style.reversible,
                               .quant_step_index = static_cast<u8>(layout_.bands.size() - resolutions[0].first_band)});
      add_plane_bytes(layout_.bands.back().storage, layout_.subband_bytes);
    }
  }

  // T.800 B.6.
  void add_precincts(const ComponentStyle& style, u32 r, Resolution& resolution) {
    const Log2Size size = style.log2_precinct_sizes[r];
    const Rect index_range{resolution.area.x.get_partition_range(size.x),
                           resolution.area.y.get_partition_range(size.y)};
    const ComponentParameters& component = parameters_.siz.components[component_index_];
    const int shift_x = r == 0 ? 0 : 1, shift_y = resolution.is_horizontal_only ? 0 : shift_x;
    const Log2Size block_size{static_cast<u8>(std::min<int>(style.log2_block_size.x, size.x - shift_x)),
                              static_cast<u8>(std::min<int>(style.log2_block_size.y, size.y - shift_y))};
    if (r != 0 && !resolution.is_horizontal_only && !resolution.decode_window.empty())
      resolution.occupancy_map = allocate_occupancy_map(get_subband_bounds(resolution), block_size);
    const auto get_grid_position = [](i64 precinct_index, u32 log2, i64 subsampling, Interval tile) {
      return static_cast<u32>(std::max(tile.lo, (precinct_index << log2) * subsampling));
    };
    for (i64 y = index_range.y.lo; y < index_range.y.hi; ++y) {
      for (i64 x = index_range.x.lo; x < index_range.x.hi; ++x) {
        Precinct precinct{
            .first_precinct_band = static_cast<u32>(layout_.precinct_bands.size()),
            .resolution = static_cast<u8>(r),
            .component = static_cast<u16>(component_index_),
            .x = get_grid_position(x, size.x + style.level_count - r, component.sub_x, tile_area_.x),
            .y = get_grid_position(y, size.y + style.count_vertical_levels(r), component.sub_y, tile_area_.y)};
        const Rect precinct_area{Interval::get_partition_element(x, size.x - shift_x),
                                 Interval::get_partition_element(y, size.y - shift_y)};
        for (u32 band = resolution.first_band; band < layout_.bands.size(); ++band) {
          const Rect area = precinct_area.intersect(layout_.bands[band].area);
          if (area.empty()) continue;
          add_precinct_band(band, area, block_size, resolution.occupancy_map);
          ++precinct.precinct_band_count;
          precinct.is_selected |= !area.intersect(layout_.bands[band].decode_window).empty();
        }
        layout_.precincts.push_back(precinct);
      }
    }
  }

  OccupancyMap allocate_occupancy_map(const Rect& area, Log2Size block_size) {
    if (std::min(block_size.x, block_size.y) < OccupancyMap::kMinBlockLog2) return {};
    OccupancyMap map{0, static_cast<u32>(area.x.get_partition_range(block_size.x).size()), block_size.x, block_size.y};
    map.bias = layout_.occupancy_word_count - map.get_word_index(area.x.lo, area.y.lo);
    layout_.occupancy_word_count += map.pitch * area.y.get_partition_range(block_size.y).size();
    return map;
  }

  // Returns the occupancy index of the block that is about to be added.
  u32 assign_occupancy_index(const OccupancyMap& map, const Rect& block, u32 orientation) {
    if (map.pitch != 0) return 4 * map.get_word_index(block.x.lo, block.y.lo) + orientation - 1;
    if (layout_.unmapped_blocks.size() % 4 == 0) next_unmapped_index_ = 4 * layout_.occupancy_word_count++;
    layout_.unmapped_blocks.push_back(layout_.blocks.size());
    return next_unmapped_index_++;
  }

  // T.800 B.7.
  void add_precinct_band(u32 band_index, const Rect& area, Log2Size size, const OccupancyMap& occupancy_map) {
    const Band& band = layout_.bands[band_index];
    const Rect index_range{area.x.get_partition_range(size.x), area.y.get_partition_range(size.y)};
    const PrecinctBand precinct_band{
        .first_block = static_cast<u32>(layout_.blocks.size()),
        .first_node = layout_.tag_tree_node_count,
        .band = band_index,
        .column_count = static_cast<u16>(index_range.x.size()),
        .row_count = static_cast<u16>(index_range.y.size()),
        .root_level =
            static_cast<u8>(std::bit_width(static_cast<u32>(std::max(index_range.x.size(), index_range.y.size()) - 1))),
        .last_stripe = static_cast<u8>((std::min(area.y.size(), i64{1} << size.y) - 1) / 4),
        .chunk_count = static_cast<u8>(ceil_div(std::min(area.x.size(), i64{1} << size.x), kChunkColumns))};
    for (u32 level = 1; level <= precinct_band.root_level; ++level)
      layout_.tag_tree_node_count += precinct_band.get_node_count(level);
    for (i64 y = index_range.y.lo; y < index_range.y.hi; ++y) {
      for (i64 x = index_range.x.lo; x < index_range.x.hi; ++x) {
        const Rect block =
            Rect{Interval::get_partition_element(x, size.x), Interval::get_partition_element(y, size.y)}.intersect(
                area);
        const bool is_selected = !block.intersect(band.decode_window).empty();
        layout_.occupancy_indices.push_back(is_selected ? assign_occupancy_index(occupancy_map, block, band.orientation)
                                                        : 0);
        layout_.blocks.push_back({.first_coefficient = static_cast<u32>(band.storage.get_index(block.x.lo, block.y.lo)),
                                  .pitch = band.storage.pitch,
                                  .band = band_index,
                                  .precinct_band = static_cast<u32>(layout_.precinct_bands.size()),
                                  .first_quad_group = layout_.quad_group_count,
                                  .width = static_cast<u16>(block.x.size()),
                                  .height = static_cast<u16>(block.y.size())});
        if (is_selected) layout_.quad_group_count += layout_.blocks.back().get_quad_group_count();
      }
    }
    layout_.precinct_bands.push_back(precinct_band);
  }

  Layout& layout_;
  const CodingParameters& parameters_;
  const DecodeWindow& window_;
  Rect tile_area_;
  size_t component_index_ = 0;
  u32 next_unmapped_index_ = 0;  // The next free occupancy index for an unmapped block.
};

}  // namespace

void check_reduce(u32 reduce, const ComponentStyle& style) {
  if (const u32 level_count = style.count_reducible_levels(); reduce > level_count) {
    throw Error(ErrorCode::invalid_argument, "reduce=", reduce, " is too large: the image has ", level_count,
                " decomposition levels", level_count < style.level_count ? " above its horizontal-only ones" : "");
  }
}

Layout::Layout(const CodingParameters& parameters, const DecodeWindow& window, u64 max_pixels) {
  const TableSizes sizes(parameters, window.area, max_pixels);
  bands.reserve(sizes.subband_count);
  precincts.reserve(sizes.precinct_count);
  blocks.reserve(sizes.block_count);
  occupancy_indices.reserve(sizes.block_count);
  LayoutBuilder builder(*this, parameters, window);
  for (u32 tile = 0; tile < parameters.siz.get_tile_count(); ++tile) builder.add_tile(tile);
}

PlaneStorage PlaneStorage::make(const Rect& area) {
  if (area.empty()) return {area};
  const i64 column_count = area.x.hi - (area.x.lo & ~i64{15});
  // In a large plane, each row of a 64-wide block is a whole cache line.
  return {area, static_cast<u32>(round_up(column_count, column_count >= 256 ? 64 : 16))};
}

void add_plane_bytes(const PlaneStorage& plane, u64& buffer_bytes) {
  buffer_bytes += plane.get_bytes(true);
  if (buffer_bytes > kMaxCoefficientBytes) {
    throw Error(ErrorCode::over_limit, "the image needs at least ", buffer_bytes,
                " bytes of coefficients, which exceeds the limit of ", kMaxCoefficientBytes);
  }
}

}  // namespace j2k
