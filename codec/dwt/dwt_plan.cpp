#include "codec/dwt/dwt_plan.h"

#include <algorithm>
#include <map>
#include <span>

namespace j2k {
namespace {

using Kind = DwtPass::Kind;

// Each strip also filters its halo rows, so tall strips do less redundant work. Short strips distribute a small level
// over more warps.
i32 choose_strip_row_count(u64 sample_count) {
  return sample_count >= 4'000'000   ? Strip::kMaxRowCount
         : sample_count >= 1'000'000 ? 32
         : sample_count >= 200'000   ? 16
                                     : 8;
}

class PassBuilder {
 public:
  PassBuilder(DwtPlan& plan, const Layout& layout, const SizParameters& siz, const DecodeWindow& window,
              CodecDirection direction, bool has_tall_strips)
      : plan_(plan),
        layout_(layout),
        siz_(siz),
        window_(window),
        direction_(direction),
        has_tall_strips_(has_tall_strips) {}

  // `group` is one component, or the three components of the colour transform.
  void add_component_group(std::span<const TileComponent> group, u32 first_component) {
    const Resolution& finest = group[0].resolutions.back();
    if (finest.decode_window.empty()) return;
    // Whether the pass that accesses the pixels includes the finest level.
    const bool has_levels = std::ranges::all_of(group, [](const TileComponent& c) {
      return c.resolutions.size() > 1 && !c.resolutions.back().is_horizontal_only;
    });
    std::vector<DwtLevelParams> pixel_levels;
    pixel_levels.reserve(group.size());
    for (u32 c = 0; c < group.size(); ++c)
      pixel_levels.push_back(add_plane_levels(group[c], first_component + c, has_levels));
    const bool has_mct = group.size() == 3;
    const Kind kind =
        has_levels ? (has_mct ? Kind::mct_pixel_level : Kind::pixel_level) : (has_mct ? Kind::mct_copy : Kind::copy);
    // The colour components precede the others, because their kernel writes whole packed pixels, into which the alpha
    // samples are then stored.
    add_strips({has_mct ? 1 : 2, kind, group[0].reversible}, pixel_levels);
  }

  void append_passes() {
    for (const auto& [key, strips] : strips_) {
      plan_.passes.push_back({key, static_cast<u32>(plan_.strips.size()), static_cast<u32>(strips.size())});
      plan_.strips.insert(plan_.strips.end(), strips.begin(), strips.end());
    }
    if (direction_ == CodecDirection::encode) std::ranges::reverse(plan_.passes);
  }

 private:
  // Adds the levels between intermediate planes, and returns the parameters of the pass that accesses the pixels.
  DwtLevelParams add_plane_levels(const TileComponent& component, u32 component_index, bool has_levels) {
    const std::vector<Resolution>& resolutions = component.resolutions;
    const i32 finest = static_cast<i32>(resolutions.size()) - 1;
    u32 low_band = resolutions[0].first_band;
    PlaneStorage low_storage = layout_.bands[low_band].storage;
    u32 low_word_offset = 0;
    const float ll1_scale = has_levels && finest > 1 ? get_ll1_scale(component, component_index) : 0;
    for (i32 r = 1; r <= finest - (has_levels ? 1 : 0); ++r) {
      const PlaneStorage resolution_storage = PlaneStorage::make(resolutions[r].storage_rect);
      add_plane_bytes(resolution_storage, plan_.coefficient_bytes);
      DwtLevelParams level = make_level(resolutions[r], component_index, low_storage, low_band, true);
      level.resolution_shape = make_plane_shape(resolution_storage, get_level_origin(resolutions[r].area));
      level.low_word_offset = low_word_offset;
      level.resolution_word_offset = low_word_offset = plan_.plane_bytes / 4;
      plan_.plane_bytes += resolution_storage.get_bytes(true);
      if (r == finest - 1) level.resolution_scale = ll1_scale;
      const Kind kind = resolutions[r].is_horizontal_only ? Kind::horizontal_level : Kind::plane_level;
      add_strips({r - finest, kind, component.reversible}, {level});
      low_storage = resolution_storage;
      low_band = kNotCoded;
    }
    DwtLevelParams pixel_level = make_level(resolutions[finest], component_index, low_storage, low_band, has_levels);
    (has_levels ? pixel_level.low_word_offset : pixel_level.resolution_word_offset) = low_word_offset;
    pixel_level.low_scale = ll1_scale;
    return pixel_level;
  }

  // Returns the factor from the first level's LL coefficients to 16-bit integers, or 0 if they require 32 bits. That
  // plane is a sixth of the encoder's memory traffic. The 9/7 filter at most doubles a sample's magnitude, so 16 bits
  // give a precision of 2^-15 of the sample range.
  float get_ll1_scale(const TileComponent& component, u32 component_index) const {
    if (direction_ == CodecDirection::decode || component.reversible) return 0;
    return static_cast<float>(get_power_of_two(15 - siz_.components[component_index].depth));
  }

  struct Point {
    i64 x, y;
  };
  static Point get_level_origin(const Rect& area) { return {area.x.lo & ~i64{15}, area.y.lo & ~i64{1}}; }
  static PlaneShape make_plane_shape(const PlaneStorage& storage, Point origin) {
    return {static_cast<i32>(storage.pitch), static_cast<i32>(storage.get_index(origin.x, origin.y))};
  }

  DwtLevelParams make_level(const Resolution& resolution, u32 component, const PlaneStorage& low_storage, u32 low_band,
                            bool has_subbands) const {
    const Point level_origin = get_level_origin(resolution.area);
    const auto to_level_interval = [](Interval interval, i64 origin) {
      return interval.empty()
                 ? Interval32{}
                 : Interval32{static_cast<i32>(interval.lo - origin), static_cast<i32>(interval.hi - origin)};
    };
    const Rect picture_area = window_.get_component_area(siz_.components[component]);
    DwtLevelParams level{};
    level.x = to_level_interval(resolution.area.x, level_origin.x);
    level.y = to_level_interval(resolution.area.y, level_origin.y);
    level.window_x = to_level_interval(resolution.decode_window.x, level_origin.x);
    level.window_y = to_level_interval(resolution.decode_window.y, level_origin.y);
    level.low_band = low_band;
    level.high_band = resolution.first_band;
    level.component = component;
    level.pixel_x = static_cast<i32>(level_origin.x - picture_area.x.lo);
    level.pixel_y = static_cast<i32>(level_origin.y - picture_area.y.lo);
    if (has_subbands) {
      level.band_x = level_origin.x / 2;
      level.band_y = resolution.is_horizontal_only ? level_origin.y : level_origin.y / 2;
      level.occupancy_map = resolution.occupancy_map;
      level.band_shape = make_plane_shape(low_storage, {level.band_x, level.band_y});
    } else {
      level.resolution_shape = make_plane_shape(low_storage, level_origin);
    }
    return level;
  }

  void add_strips(DwtPass::Key key, const std::vector<DwtLevelParams>& levels) {
    const Interval32 x = levels[0].window_x;
    const Interval32 y = levels[0].window_y;
    if (x.lo == x.hi || y.lo == y.hi) return;
    const u32 first_level = plan_.levels.size();
    plan_.levels.insert(plan_.levels.end(), levels.begin(), levels.end());
    const i32 row_count =
        has_tall_strips_ ? Strip::kMaxRowCount : choose_strip_row_count(levels.size() * (x.hi - x.lo) * (y.hi - y.lo));
    // The filter outputs rows in pairs: even then odd in analysis, odd then even in synthesis.
    const i32 parity = direction_ == CodecDirection::encode ? 0 : 1;
    for (i32 top = y.lo - ((y.lo ^ parity) & 1); top < y.hi; top += row_count) {
      for (i32 left = x.lo & -get_lane_column_count(levels.size()); left < x.hi;
           left += get_strip_column_count(levels.size())) {
        strips_[key].push_back({first_level, left, top, std::min(row_count, y.hi - top)});
      }
    }
  }

  DwtPlan& plan_;
  const Layout& layout_;
  const SizParameters& siz_;
  const DecodeWindow& window_;
  CodecDirection direction_;
  bool has_tall_strips_;
  std::map<DwtPass::Key, std::vector<Strip>> strips_;
};

}  // namespace

DwtPlan::DwtPlan(const Layout& layout, const SizParameters& siz, const DecodeWindow& window, CodecDirection direction,
                 bool has_tall_strips)
    : coefficient_bytes(layout.subband_bytes) {
  PassBuilder builder(*this, layout, siz, window, direction, has_tall_strips);
  for (const Tile& tile : layout.tiles) {
    for (u32 first_component = 0; first_component < tile.components.size();
         first_component += tile.get_component_group_size(first_component)) {
      builder.add_component_group(
          std::span(tile.components).subspan(first_component, tile.get_component_group_size(first_component)),
          first_component);
    }
  }
  builder.append_passes();
}

}  // namespace j2k
