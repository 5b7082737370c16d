#include "codec/layout/encode_plan.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "codec/layout/table_sizes.h"
#include "codec/runtime/error.h"
#include "codec/syntax/eoc_emulation.h"
#include "codec/syntax/metadata_segment.h"

namespace j2k {
namespace {

u8 to_checked_log2(u32 value, u32 min_value, u32 max_value, const char* parameter_name) {
  if (!std::has_single_bit(value) || value < min_value || value > max_value) {
    throw Error(ErrorCode::invalid_argument, parameter_name, " must be a power of two from ", min_value, " to ",
                max_value, ", not ", value);
  }
  return std::countr_zero(value);
}

ComponentStyle choose_component_style(const EncoderSettings& settings) {
  const u32 level_count = *settings.level_count;
  ComponentStyle style;
  style.level_count = level_count;
  style.log2_block_size = {to_checked_log2(settings.block_width, 4, 1024, "the block width"),
                           to_checked_log2(settings.block_height, 4, 1024, "the block height")};
  if (style.log2_block_size.x + style.log2_block_size.y > 12) {
    throw Error(ErrorCode::invalid_argument, "the code-block size ", settings.block_width, "x", settings.block_height,
                " has more than 4096 samples");
  }
  style.block_style = settings.coder == BlockCoder::ht ? BlockStyle::kHt : 0;
  style.reversible = settings.wavelet == Wavelet::reversible_5_3;
  for (size_t size_index = 0; !settings.precincts.empty() && size_index <= level_count; ++size_index) {
    const PrecinctSize size = settings.precincts[std::min(size_index, settings.precincts.size() - 1)];
    Log2Size& log2_size = style.log2_precinct_sizes[level_count - size_index];
    log2_size = {to_checked_log2(size.width, 2, 32768, "the precinct width"),
                 to_checked_log2(size.height, 2, 32768, "the precinct height")};
    // In COD, these two sizes would be the bytes FF D9, which some parsers mistake for EOC.
    if (size_index > 0 && log2_size == Log2Size{15, 15} &&
        style.log2_precinct_sizes[level_count - size_index + 1] == Log2Size{9, 13})
      log2_size.y = 14;
  }
  return style;
}

bool choose_mct(const PictureFormat& format, const EncoderSettings& settings) {
  const auto& components = format.components;
  const auto matches_first = [&](const ComponentFormat& c) {
    return c.depth == components[0].depth && c.sub_x == components[0].sub_x && c.sub_y == components[0].sub_y;
  };
  const bool is_possible = components.size() >= 3 && matches_first(components[1]) && matches_first(components[2]);
  // Decoders infer RGB from the colour transform.
  if (settings.mct.value_or(false) && (!is_possible || format.color == ColorModel::yuv)) {
    throw Error(ErrorCode::invalid_argument,
                "mct=true: the colour transform requires three RGB components of equal size and depth, but the format ",
                format.color == ColorModel::yuv ? "is YUV"
                : components.size() < 3         ? "has fewer than 3 components"
                                                : "has components that differ in size or depth");
  }
  return settings.mct.value_or(is_possible && format.color == ColorModel::rgb);
}

CodingParameters choose_coding_parameters(const PictureFormat& format, const EncoderSettings& settings) {
  const auto make_tile_interval = [](u32 tile_size, u32 frame_size) {
    return Interval{0, tile_size == 0 ? frame_size : std::min(tile_size, frame_size)};
  };
  CodingParameters parameters;
  SizParameters& siz = parameters.siz;

  siz.area = {{0, format.width}, {0, format.height}};
  siz.first_tile = {make_tile_interval(settings.tile_width, format.width),
                    make_tile_interval(settings.tile_height, format.height)};
  for (const ComponentFormat& c : format.components) {
    siz.components.push_back(
        {settings.xyz_from ? u8{kCinemaDepth} : c.depth, c.is_signed, c.sub_x, c.sub_y, c.is_float});
  }
  // The next tile index would be the bytes FF D9, which some parsers mistake for EOC.
  const i64 max_tile_count =
      std::min<i64>(static_cast<u16>(Marker::eoc), kMaxTileComponents / std::ssize(siz.components));
  if (siz.get_tile_count() > max_tile_count) {
    throw Error(ErrorCode::over_limit, "the tile size ", siz.first_tile.x.size(), "x", siz.first_tile.y.size(),
                " gives ", siz.get_tile_count(), " tiles, which exceeds the limit of ", max_tile_count);
  }
  TileStyle& tile = parameters.styles.main;
  tile.progression = *settings.progression;
  tile.layer_count = settings.layer_count;
  tile.mct = choose_mct(format, settings);
  tile.components.assign(format.components.size(), choose_component_style(settings));
  if (settings.xyz_from && !tile.mct)
    throw Error(ErrorCode::invalid_argument, "the conversion to X'Y'Z' requires mct=true, but mct=false");
  if (is_cinema_4k(format, settings))
    parameters.progression_changes.main.assign(kCinema4kPocEntries.begin(), kCinema4kPocEntries.end());
  TableSizes(parameters, siz.area, kDefaultMaxPixels).check_for_encoding();
  return parameters;
}

}  // namespace

EncodePlan::EncodePlan(PictureFormat picture_format, const EncoderSettings& requested_settings)
    : format(std::move(picture_format)),
      settings(resolve_settings(format, requested_settings)),
      parameters(choose_coding_parameters(format, settings)),
      layout(parameters, {parameters.siz.area}, kDefaultMaxPixels),
      metadata_text(format_metadata_text(settings.metadata)) {
  // Each layer takes memory for every code-block and precinct.
  const u64 count = std::max(layout.blocks.size(), layout.precincts.size());
  if (count * settings.layer_count > get_max_block_count(kDefaultMaxPixels)) {
    throw Error({ErrorCode::over_limit, ErrorScope::stream}, settings.layer_count, " layers of ", count,
                " code-blocks or precincts exceed the limit of ", get_max_block_count(kDefaultMaxPixels));
  }
}

}  // namespace j2k
