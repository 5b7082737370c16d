#include "codec/syntax/segments.h"

#include "codec/api/picture.h"
#include "codec/api/size_limits.h"
#include "codec/syntax/block_style.h"
#include "codec/syntax/markers.h"

namespace j2k {
namespace {

// The Part 2 extensions, indexed by Rsiz bit (T.801 table A.2).
constexpr const char* kPart2ExtensionNames[] = {"variable DC offset",
                                                "variable scalar quantisation",
                                                "trellis-coded quantisation",
                                                "visual masking",
                                                "single-sample overlap",
                                                "arbitrary decomposition styles",
                                                "arbitrary transformation kernels",
                                                "whole-sample symmetric kernels",
                                                "multiple component transformation",
                                                "non-linear point transformation",
                                                "arbitrarily shaped regions of interest",
                                                "precinct-dependent quantisation"};

constexpr u32 kDecompositionExtensionBit = 5, kNonlinearExtensionBit = std::countr_zero(kRsizNonlinearTransform);
constexpr u32 kDfsIndexFlag = 0x80;

template <class... Parts>
[[noreturn]] void refuse_extension(const ByteReader& body, u32 rsiz_bit, const Parts&... details) {
  body.throw_error(ErrorCode::unsupported, "the Part 2 extension for ", kPart2ExtensionNames[rsiz_bit],
                   " is not supported", details...);
}

// `body` starts after Cnlt. Returns whether the segment makes the samples of `component` half floats (T.801 K.2).
bool is_half_float_transform(ByteReader body, const ComponentParameters& component) {
  const u32 precision = body.read_u8();
  const u32 type = body.read_u8();
  if (type == kNltNone) return false;
  if (type != kNltSignMagnitude)
    refuse_extension(body, kNonlinearExtensionBit, " with type ", type, "; only type 3 is");
  if (!component.is_signed) return false;  // Type 3 changes only negative samples.
  if (component.depth != kHalfFloatDepth || precision != encode_precision(kHalfFloatDepth, true)) {
    refuse_extension(body, kNonlinearExtensionBit, " with a depth of ", +component.depth, " and BDnlt=", precision,
                     "; only half floats are");
  }
  return true;
}

// Returns ComponentStyle::horizontal_only_mask from the DFS segment with `index` (T.801 A.3.3).
u64 read_dfs(const ByteReader& coc, u32 index, const DecompositionStyles& styles) {
  constexpr u32 kBothDirections = 1, kHorizontalOnly = 2;
  for (ByteReader body : styles.dfs_bodies) {
    if (body.read_u16() != index) continue;
    const u32 entry_count = body.read_u8();
    body.require(entry_count != 0, "Ids is 0, minimum 1");
    const std::span<const u8> entries = body.read_bytes(ceil_div(entry_count, 4U));
    u64 mask = 0;
    for (u32 level = 0; level < styles.level_count; ++level) {
      const u32 entry = std::min(level, entry_count - 1);  // The finest level is first, and the last entry repeats.
      const u32 directions = entries[entry / 4] >> (6 - 2 * (entry % 4)) & 3;
      if (directions != kBothDirections && directions != kHorizontalOnly)
        refuse_extension(body, kDecompositionExtensionBit, " with vertical-only or empty levels");
      if (directions == kHorizontalOnly) mask |= u64{1} << (styles.level_count - level);
    }
    return mask;
  }
  refuse_extension(coc, kDecompositionExtensionBit, " without a DFS segment that has this index in the same header");
}

Progression read_progression(ByteReader& body) {
  const u32 order = body.read_u8();
  body.require(order <= static_cast<u32>(Progression::cprl), "the progression order is ", order, ", maximum 4");
  return static_cast<Progression>(order);
}

ComponentStyle read_component_style(ByteReader& body, bool has_precincts, const DecompositionStyles& decompositions) {
  ComponentStyle style;
  style.level_count = body.read_u8();
  if (style.level_count >= kDfsIndexFlag) {
    style.horizontal_only_mask = read_dfs(body, style.level_count - kDfsIndexFlag, decompositions);
    style.level_count = decompositions.level_count;
  }
  body.require(style.level_count <= kMaxLevels, "the decomposition level count is ", +style.level_count, ", maximum ",
               kMaxLevels);
  const u32 log2_width = body.read_u8() + 2U;
  const u32 log2_height = body.read_u8() + 2U;
  body.require(log2_width + log2_height <= 12, "the code-block size is 2^", log2_width, " x 2^", log2_height,
               ", maximum 4096 samples");
  style.log2_block_size = {static_cast<u8>(log2_width), static_cast<u8>(log2_height)};
  style.block_style = body.read_u8();
  // T.814 table A.4: in mixed mode a code-block's first length identifies its coder, so it must cover all passes.
  constexpr u8 kMixedHtMask = BlockStyle::kHt | BlockStyle::kMixed;
  body.require((style.block_style & kMixedHtMask) != kMixedHtMask || !has_multiple_segments(style.block_style),
               "mixed HT and Part 1 code-blocks cannot have the bypass or terminate-all style");
  const u32 transform = body.read_u8();
  if (transform > 1) refuse_extension(body, 6);
  style.reversible = transform == 1;
  for (u32 r = 0; has_precincts && r <= style.level_count; ++r) {
    const u32 log2_sizes = body.read_u8();
    style.log2_precinct_sizes[r] = {static_cast<u8>(log2_sizes & 15), static_cast<u8>(log2_sizes >> 4)};
    const bool is_height_valid = log2_sizes >> 4 != 0 || style.is_horizontal_only(r);
    body.require(r == 0 || ((log2_sizes & 15) != 0 && is_height_valid), "the precinct size of resolution ", r, " is 2^",
                 log2_sizes & 15, " x 2^", log2_sizes >> 4, ", minimum 2x2 above resolution 0");
  }
  return style;
}

}  // namespace

SizParameters read_siz(ByteReader body, u64 max_pixels) {
  SizParameters siz;
  siz.rsiz = body.read_u16();
  for (u32 bit = 0; (siz.rsiz & kRsizExtensions) != 0 && bit < std::size(kPart2ExtensionNames); ++bit) {
    if ((siz.rsiz >> bit & 1) == 0 || bit == kDecompositionExtensionBit || bit == kNonlinearExtensionBit) continue;
    refuse_extension(body, bit);
  }
  Rect& area = siz.area;
  for (i64* field : {&area.x.hi, &area.y.hi, &area.x.lo, &area.y.lo}) *field = body.read_u32();
  Rect& tile = siz.first_tile;
  for (i64* field : {&tile.x.hi, &tile.y.hi, &tile.x.lo, &tile.y.lo}) *field = body.read_u32();
  tile.x.hi += tile.x.lo;
  tile.y.hi += tile.y.lo;
  body.require(!area.empty(), "the image size is ", area.x.size(), "x", area.y.size(), ", minimum 1x1");
  body.require(tile.x.lo <= area.x.lo && tile.y.lo <= area.y.lo && !tile.intersect(area).empty(), "the first tile (",
               tile.x.size(), "x", tile.y.size(), " at ", tile.x.lo, ",", tile.y.lo,
               ") does not contain the image origin ", area.x.lo, ",", area.y.lo);
  max_pixels = std::min(max_pixels, kMaxPixels);
  if (area.x.size() > kMaxDimension || area.y.size() > kMaxDimension || area.get_area() > max_pixels) {
    body.throw_error(ErrorCode::over_limit, "an image of ", area.x.size(), "x", area.y.size(),
                     " is too large: the limits are ", kMaxDimension, " per dimension and max-pixels=", max_pixels);
  }
  body.require(siz.get_tile_count() <= kMaxTiles, "the tile count is ", siz.get_tile_count(), ", maximum ", kMaxTiles);

  const u32 component_count = body.read_u16();
  body.require(component_count >= 1 && component_count <= kMaxComponents, "the component count is ", component_count,
               ", expected 1 to ", kMaxComponents);
  u64 sample_count = 0;
  for (u32 c = 0; c < component_count; ++c) {
    const u32 precision = body.read_u8();
    const ComponentParameters component{static_cast<u8>((precision & 127) + 1), precision >= 128, body.read_u8(),
                                        body.read_u8()};
    body.require(component.sub_x != 0 && component.sub_y != 0, "component ", c, " has subsampling factors ",
                 +component.sub_x, "x", +component.sub_y, ", minimum 1x1");
    if (component.depth > kMaxDepth) {
      body.throw_error(ErrorCode::unsupported, "component ", c, " has ", +component.depth, " bits, maximum ",
                       kMaxDepth);
    }
    sample_count += area.subsample(component.sub_x, component.sub_y).get_area();
    siz.components.push_back(component);
  }
  if (sample_count > get_max_sample_count(max_pixels) || component_count * siz.get_tile_count() > kMaxTileComponents) {
    body.throw_error(ErrorCode::over_limit, "the image has ", sample_count, " samples (maximum ",
                     get_max_sample_count(max_pixels), " = 4 * max-pixels) and ",
                     component_count * siz.get_tile_count(), " tile-components (maximum ", kMaxTileComponents, ")");
  }
  return siz;
}

ComponentStyle read_cod(ByteReader body, TileStyle& tile) {
  const u32 flags = body.read_u8();  // SOP and EPH markers are skipped wherever they occur, so their flags are ignored.
  if (flags > 7)
    body.throw_error(ErrorCode::unsupported, "the Part 2 extension for code-block anchor points is not supported");
  tile.progression = read_progression(body);
  tile.layer_count = body.read_u16();
  body.require(tile.layer_count != 0, "the layer count is 0, minimum 1");
  const u32 transform = body.read_u8();
  if (transform > 1) refuse_extension(body, 8);
  tile.mct = transform == 1;
  return read_component_style(body, (flags & 1) != 0, {});
}

u32 read_component_index(ByteReader& body, size_t component_count) {
  const u32 index = body.read_uint(component_count > 256 ? 2 : 1);
  body.require(index < component_count, "component index ", index, " is out of range: the component count is ",
               component_count);
  return index;
}

ComponentStyle read_coc(ByteReader body, const DecompositionStyles& decompositions) {
  const bool has_precincts = (body.read_u8() & 1) != 0;
  return read_component_style(body, has_precincts, decompositions);
}

void refuse_ads(const ByteReader& body) { refuse_extension(body, kDecompositionExtensionBit, " with an ADS segment"); }

u8 read_rgn(ByteReader body) {
  if (body.read_u8() != 0) refuse_extension(body, 10);
  return body.read_u8();
}

void read_qcc(ByteReader body, Quantisation& quantisation) {
  const u32 flags = body.read_u8();
  if ((flags & 31) > 2)
    body.throw_error(ErrorCode::unsupported, "quantisation style ", flags & 31, " of Part 2 is not supported");
  quantisation.style = static_cast<Quantisation::Style>(flags & 31);
  quantisation.guard_bits = flags >> 5;
  quantisation.steps.clear();
  do {
    const u32 step = quantisation.style == Quantisation::Style::none ? (body.read_u8() & 0xF8) << 8 : body.read_u16();
    quantisation.steps.push_back({static_cast<u8>(step >> 11), static_cast<u16>(step & 0x7FF)});
  } while (body.get_remaining_bytes() != 0 && quantisation.steps.size() <= size_t{3} * kMaxLevels);
}

void read_nlt_segments(std::span<const ByteReader> bodies, std::vector<ComponentParameters>& components) {
  constexpr u32 kAllComponents = 0xFFFF;
  std::map<u32, ByteReader> body_by_component;
  for (ByteReader body : bodies) {
    const u32 index = body.read_u16();
    body.require(index < components.size() || index == kAllComponents, "Cnlt is ", index,
                 ", but the component count is ", components.size());
    body_by_component.insert_or_assign(index, body);
  }
  for (u32 c = 0; c < components.size(); ++c) {
    const auto entry = body_by_component.find(body_by_component.contains(c) ? c : kAllComponents);
    components[c].is_float = entry != body_by_component.end() && is_half_float_transform(entry->second, components[c]);
  }
}

void refuse_tile_nlt(const ByteReader& body) {
  refuse_extension(body, kNonlinearExtensionBit, " in a tile-part header");
}

void read_poc(ByteReader body, size_t component_count, std::vector<PocEntry>& entries) {
  const size_t index_bytes = component_count > 256 ? 2 : 1;
  while (body.get_remaining_bytes() != 0) {
    PocEntry entry;
    entry.resolutions.lo = body.read_u8();
    entry.components.lo = static_cast<i64>(body.read_uint(index_bytes));
    entry.layer_count = body.read_u16();
    entry.resolutions.hi = body.read_u8();
    entry.components.hi = static_cast<i64>(body.read_uint(index_bytes));
    if (entry.components.hi == 0) entry.components.hi = kMaxComponents;
    entry.progression = read_progression(body);
    entries.push_back(entry);
  }
}

}  // namespace j2k
