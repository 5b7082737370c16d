// Tiles, resolutions, bands, precincts and code-blocks (T.800 annex B), flattened into tables.
#pragma once

#include <vector>

#include "codec/api/size_limits.h"
#include "codec/layout/jobs.h"
#include "codec/syntax/parameters.h"

namespace j2k {

enum class CodecDirection : u8 { encode, decode };

// The area and resolution of an image that are to be decoded.
struct DecodeWindow {
  Rect area;       // The area is on the reference grid.
  u32 reduce = 0;  // The number of highest resolutions to discard.

  Rect get_component_area(const ComponentParameters& component) const {
    return area.subsample(i64{component.sub_x} << reduce, i64{component.sub_y} << reduce);
  }
};

// Throws Error if `reduce` exceeds the levels that `style` allows to discard.
void check_reduce(u32 reduce, const ComponentStyle& style);

// A plane that covers `area`, within the coefficient buffer of a frame.
struct PlaneStorage {
  Rect area;
  u32 pitch = 0;  // It is 0 for a plane that takes no memory.

  static PlaneStorage make(const Rect& area);

  // Returns its size, in whole cache lines.
  u64 get_bytes(bool is_32bit) const { return round_up(u64{pitch} * area.y.size() * (is_32bit ? 4 : 2), 128); }
  // Returns the index of the value at the absolute coordinates (x, y).
  i64 get_index(i64 x, i64 y) const { return (y - area.y.lo) * pitch + x - (area.x.lo & ~i64{15}); }
};

// Adds a plane of 32-bit values to `buffer_bytes`. Throws Error if the sum exceeds kMaxCoefficientBytes.
void add_plane_bytes(const PlaneStorage& plane, u64& buffer_bytes);

struct Band {
  Rect area, decode_window;
  PlaneStorage storage;
  u16 component = 0;
  u8 resolution = 0, orientation = 0;
  u8 block_style = 0;
  bool reversible = true;
  u8 quant_step_index = 0;  // The index of the subband's quantiser step in QCD and QCC.
};

struct Resolution {
  Rect area, decode_window;
  Rect storage_rect;  // The allocated area, which matches the other subbands of the level whose LL this is.
  u32 first_band = 0;
  OccupancyMap occupancy_map = {};
  bool is_horizontal_only = false;  // Its level has no vertical filter, and HL is its only subband.
};

struct TileComponent {
  std::vector<Resolution> resolutions;  // The lowest is first. Discarded resolutions are omitted.
  bool reversible = true;
};

struct Precinct {
  u32 first_precinct_band = 0;
  u8 precinct_band_count = 0;  // Subbands with no code-block in this precinct are omitted.
  u8 resolution = 0;
  u16 component = 0;
  u32 x = 0, y = 0;          // The position on the reference grid that position-based progressions sort by.
  bool is_selected = false;  // The precinct intersects the decode window.
};

struct Tile {
  std::vector<TileComponent> components;
  u32 first_band = 0, band_count = 0;
  u32 first_precinct = 0, precinct_count = 0;  // Precincts are ordered by component, resolution and position.
  bool mct = false;
  bool is_selected = false;

  // Returns how many components, starting at `first_component`, are converted to or from pixels together.
  u32 get_component_group_size(size_t first_component) const { return first_component == 0 && mct ? 3 : 1; }
};

struct Layout {
  // Throws Error if a table would exceed its limit, which depends on `max_pixels`.
  Layout(const CodingParameters& parameters, const DecodeWindow& window, u64 max_pixels);

  std::vector<Tile> tiles;
  std::vector<Band> bands;
  std::vector<Precinct> precincts;
  std::vector<PrecinctBand> precinct_bands;
  std::vector<CodeBlock> blocks;
  std::vector<u32> occupancy_indices;  // By block: the index of its occupancy flag, or 0 if it is not selected.
  std::vector<u32> unmapped_blocks;    // The selected blocks that are in no OccupancyMap.
  u32 occupancy_word_count = OccupancyMap::kAllSetWordIndex + 1;
  u32 tag_tree_node_count = 0;
  u32 quad_group_count = 0;
  u64 subband_bytes = 0;  // The size of all subbands if they have 32 bits.
};

}  // namespace j2k
