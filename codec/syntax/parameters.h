// The contents of codestream headers, which the encoder writes and the decoder reads.
#pragma once

#include <array>
#include <bit>
#include <map>
#include <vector>

#include "codec/api/progression.h"
#include "codec/api/rsiz.h"
#include "codec/syntax/block_style.h"
#include "codec/syntax/interval.h"

namespace j2k {

inline constexpr u32 kMaxLevels = 32;

struct ComponentParameters {
  u8 depth = 8;
  bool is_signed = false;
  u8 sub_x = 1, sub_y = 1;
  bool is_float = false;  // From NLT: the samples are half floats, whose sign and magnitude are coded as an integer.

  bool operator==(const ComponentParameters&) const = default;
};

// SIZ, T.800 A.5.1.
struct SizParameters {
  u16 rsiz = 0;
  Rect area;
  Rect first_tile;  // The first tile is not clipped to `area`.
  std::vector<ComponentParameters> components;

  i64 get_tile_count_x() const { return ceil_div(area.x.hi - first_tile.x.lo, first_tile.x.size()); }
  i64 get_tile_count_y() const { return ceil_div(area.y.hi - first_tile.y.lo, first_tile.y.size()); }
  i64 get_tile_count() const { return get_tile_count_x() * get_tile_count_y(); }
  Rect get_tile_area(i64 index) const {
    const auto translate = [](Interval first, i64 tile_offset) {
      return Interval{first.lo + tile_offset * first.size(), first.hi + tile_offset * first.size()};
    };
    return Rect{translate(first_tile.x, index % get_tile_count_x()),
                translate(first_tile.y, index / get_tile_count_x())}
        .intersect(area);
  }

  bool operator==(const SizParameters&) const = default;
};

struct Log2Size {
  u8 x = 15, y = 15;

  bool operator==(const Log2Size&) const = default;
};

// The part of COD that COC may override, T.800 A.6.1.
struct ComponentStyle {
  u8 level_count = 0;
  Log2Size log2_block_size;
  u8 block_style = 0;  // A mask of BlockStyle flags.
  bool reversible = true;
  std::array<Log2Size, kMaxLevels + 1> log2_precinct_sizes;  // Indexed by resolution, lowest first.
  // Bit r is set if resolution r is split only horizontally, into the next lower one and one subband (T.801 A.3.3).
  u64 horizontal_only_mask = 0;

  bool is_horizontal_only(u32 resolution) const { return (horizontal_only_mask >> resolution & 1) != 0; }
  // Returns how many of the levels above `resolution` halve the height.
  u32 count_vertical_levels(u32 resolution) const {
    return level_count - resolution - std::popcount(horizontal_only_mask >> resolution >> 1);
  }
  // Returns how many of the highest resolutions can be discarded with the aspect ratio kept.
  u32 count_reducible_levels() const { return level_count - std::bit_width(horizontal_only_mask >> 1); }
  // Returns the number of subbands in the resolutions up to `resolution`.
  u32 count_subbands(u32 resolution) const {
    return 1 + 3 * resolution - 2 * std::popcount(horizontal_only_mask & ((u64{2} << resolution) - 1));
  }

  bool operator==(const ComponentStyle&) const = default;
};

// An entry of POC, T.800 A.6.6.
struct PocEntry {
  Interval resolutions, components;
  u32 layer_count = 0;
  Progression progression = Progression::lrcp;

  bool operator==(const PocEntry&) const = default;
};

// The 4K cinema profile puts the packets of the 2K image first.
inline constexpr std::array<PocEntry, 2> kCinema4kPocEntries = {
    {{{0, 6}, {0, 3}, 1, Progression::cprl}, {{6, 7}, {0, 3}, 1, Progression::cprl}}};

struct TileStyle {
  u32 layer_count = 1;
  Progression progression = Progression::lrcp;
  bool mct = false;

  std::vector<ComponentStyle> components;

  bool operator==(const TileStyle&) const = default;
};

// A value from the main header, with the overrides from tile-part headers by tile index.
template <class T>
struct PerTile {
  T main;
  std::map<u32, T> overrides;

  const T& operator[](u32 tile_index) const {
    const auto entry = overrides.find(tile_index);
    return entry == overrides.end() ? main : entry->second;
  }

  bool operator==(const PerTile&) const = default;
};

// All parameters that determine a Layout. They rarely change between frames.
struct CodingParameters {
  SizParameters siz;
  PerTile<TileStyle> styles;
  PerTile<std::vector<PocEntry>> progression_changes;

  bool operator==(const CodingParameters&) const = default;
};

// Returns the nominal dynamic range of a subband in bits (equation E-4).
constexpr int get_range_bits(u32 depth, u32 orientation) { return static_cast<int>(depth + (orientation + 1) / 2); }

// QCD or QCC, T.800 A.6.4, with the shift of RGN.
struct Quantisation {
  enum class Style : u8 { none, derived, expounded };
  struct Step {
    u8 exponent = 0;
    u16 mantissa = 0;

    bool operator==(const Step&) const = default;
  };

  Style style = Style::none;
  u8 guard_bits = 0;
  u8 roi_shift = 0;
  std::vector<Step> steps;  // LL, then HL, LH and HH from coarse to fine.

  bool operator==(const Quantisation&) const = default;
};

using TileQuantisation = std::vector<Quantisation>;  // Indexed by component.

}  // namespace j2k
