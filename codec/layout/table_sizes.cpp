#include "codec/layout/table_sizes.h"

#include <array>

#include "codec/api/size_limits.h"
#include "codec/runtime/error.h"

namespace j2k {
namespace {

// One resolution's counts along one axis, summed over a range of tiles. The counts in two dimensions are their
// products.
struct AxisCounts {
  u64 precinct_count = 0, low_block_count = 0, high_block_count = 0;
};

// The tiles of a rectangle along one axis.
struct TileAxis {
  Interval first_tile, image, tile_indices;
  u8 Log2Size::* dimension;

  Interval get_span() const {
    return image.intersect(
        {first_tile.lo + tile_indices.lo * first_tile.size(), first_tile.lo + tile_indices.hi * first_tile.size()});
  }
};

Interval find_tile_indices(Interval first_tile, Interval area) {
  return {(area.lo - first_tile.lo) / first_tile.size(), ceil_div(area.hi - first_tile.lo, first_tile.size())};
}

// T.800 B.6 and B.7. Precinct boundaries are code-block boundaries, so the blocks are counted per subband.
std::array<AxisCounts, kMaxLevels + 1> count_along_axis(TileAxis axis, u32 subsampling, const ComponentStyle& style) {
  std::array<AxisCounts, kMaxLevels + 1> counts;
  for (i64 tile_index = axis.tile_indices.lo, end = axis.tile_indices.hi; tile_index < end; ++tile_index) {
    axis.tile_indices = {tile_index, tile_index + 1};
    Interval resolution = axis.get_span().subsample(subsampling);
    for (u32 r = style.level_count + 1U; r-- > 0;) {
      const bool is_split = r != 0 && (axis.dimension == &Log2Size::x || !style.is_horizontal_only(r));
      const int log2_precinct = style.log2_precinct_sizes[r].*axis.dimension;
      const int log2_block = std::min<int>(style.log2_block_size.*axis.dimension, log2_precinct - (is_split ? 1 : 0));
      counts[r].precinct_count += resolution.get_partition_range(log2_precinct).size();
      if (is_split) {
        counts[r].high_block_count += resolution.to_subband(true).get_partition_range(log2_block).size();
        resolution = resolution.to_subband(false);
      }
      counts[r].low_block_count += resolution.get_partition_range(log2_block).size();
    }
  }
  return counts;
}

// Adds the tiles in `tile_indices`, coded with `style`, to `sizes`. A `factor` of -1 subtracts them.
void add_tile_counts(const SizParameters& siz, const Rect& tile_indices, const TileStyle& style, i64 factor,
                     TableSizes& sizes) {
  const TileAxis x_axis{siz.first_tile.x, siz.area.x, tile_indices.x, &Log2Size::x};
  const TileAxis y_axis{siz.first_tile.y, siz.area.y, tile_indices.y, &Log2Size::y};
  for (size_t c = 0; c < siz.components.size(); ++c) {
    const ComponentParameters& component = siz.components[c];
    const ComponentStyle& component_style = style.components[c];
    const auto x = count_along_axis(x_axis, component.sub_x, component_style);
    const auto y = count_along_axis(y_axis, component.sub_y, component_style);
    sizes.sample_count +=
        factor * Rect{x_axis.get_span(), y_axis.get_span()}.subsample(component.sub_x, component.sub_y).get_area();
    sizes.subband_count +=
        factor * tile_indices.get_area() * component_style.count_subbands(component_style.level_count);
    for (u32 r = 0; r <= component_style.level_count; ++r) {
      const u64 precinct_count = factor * x[r].precinct_count * y[r].precinct_count;
      const u64 low_block_count = x[r].low_block_count * y[r].low_block_count;
      const u64 block_count =
          (x[r].low_block_count + x[r].high_block_count) * (y[r].low_block_count + y[r].high_block_count);
      sizes.precinct_count += precinct_count;
      sizes.packet_count += precinct_count * style.layer_count;
      sizes.block_count += factor * (r == 0 ? low_block_count : block_count - low_block_count);
    }
  }
}

void check_table_size(u64 count, u64 limit, const char* item_name, const auto&... limit_origin) {
  if (count > limit) {
    throw Error(ErrorCode::over_limit, "the image has ", count, " ", item_name, ", which exceeds the limit of ", limit,
                limit_origin...);
  }
}

// Code-blocks of 32x32 samples or more stay well below this count.
u64 get_proportionate_block_count(u64 sample_count) { return sample_count / 512; }

// A flat picture has almost no bytes, so this many code-blocks are accepted without any: 4x4 blocks at UHD.
u64 get_max_empty_block_count(u64 sample_count) { return get_proportionate_block_count(sample_count) + (1U << 21); }

}  // namespace

TableSizes::TableSizes(const CodingParameters& parameters, const Rect& area, u64 max_pixels) {
  const SizParameters& siz = parameters.siz;
  const Rect tile_indices{find_tile_indices(siz.first_tile.x, area.x), find_tile_indices(siz.first_tile.y, area.y)};
  const auto check = [&](u64 count, u64 limit, const char* item_name) {
    check_table_size(count, limit, item_name, " for max-pixels=", clamp_max_pixels(max_pixels));
  };
  // The subbands bound the time that counting takes, so those of the tiles without overrides are checked first.
  u64 main_subband_count = 0;
  for (const ComponentStyle& style : parameters.styles.main.components) main_subband_count += 3 * style.level_count + 1;
  const u64 main_tile_count =
      tile_indices.get_area() - std::min<u64>(tile_indices.get_area(), parameters.styles.overrides.size());
  check(main_tile_count * main_subband_count, get_max_subband_count(max_pixels), "subbands");

  add_tile_counts(siz, tile_indices, parameters.styles.main, 1, *this);
  for (const auto& [tile_index, style] : parameters.styles.overrides) {
    const i64 x = tile_index % siz.get_tile_count_x();
    const i64 y = tile_index / siz.get_tile_count_x();
    const Rect tile{{x, x + 1}, {y, y + 1}};
    if (tile.intersect(tile_indices).empty() || style == parameters.styles.main) continue;
    add_tile_counts(siz, tile, parameters.styles.main, -1, *this);
    add_tile_counts(siz, tile, style, 1, *this);
  }
  check(subband_count, get_max_subband_count(max_pixels), "subbands");
  check(precinct_count, get_max_block_count(max_pixels), "precincts");
  check(block_count, get_max_block_count(max_pixels), "code-blocks");
  check(packet_count, get_max_packet_cost(max_pixels), "packets");
}

void TableSizes::check_against_packet_bytes(u64 packet_bytes) const {
  constexpr u64 kMaxBlocksPerByte = 8, kSmallEntryCount = 1U << 18;
  // A packet has at least one byte. A truncated frame whose tables are of ordinary size is decoded all the same.
  if (subband_count + precinct_count + block_count > get_proportionate_block_count(sample_count) + kSmallEntryCount)
    check_table_size(precinct_count, packet_bytes, "precincts", ", the number of bytes in its packets");
  check_table_size(block_count, get_max_empty_block_count(sample_count) + kMaxBlocksPerByte * packet_bytes,
                   "code-blocks", " for ", sample_count, " samples in ", packet_bytes, " bytes");
}

void TableSizes::check_for_encoding() const {
  check_table_size(block_count, get_max_empty_block_count(sample_count), "code-blocks", " for ", sample_count,
                   " samples; use larger code-blocks and precincts");
}

}  // namespace j2k
