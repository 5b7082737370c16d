#include "codec/transcoder/header_rewriter.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "codec/syntax/metadata_segment.h"
#include "codec/syntax/profiles.h"

namespace j2k {
namespace {

// Calls `visit(marker, body)` up to the end of `header` or an SOT marker.
template <class Visit>
void for_each_header_segment(std::span<const u8> header, Visit visit) {
  constexpr Marker kLastMarkerWithoutSegment{0xFF3F};
  for (ByteReader reader(header);
       reader.get_remaining_bytes() != 0 && !reader.starts_with(static_cast<u16>(Marker::sot));) {
    const Marker marker{reader.read_u16()};
    if (marker > kLastMarkerWithoutSegment) visit(marker, reader.read_segment("marker segment"));
  }
}

// The scalable cinema profiles and long-term storage prescribe layers and tile-parts that the output does not have.
bool is_layered_profile(u16 rsiz) {
  constexpr u16 kRsizLongTermStorage = 7;
  return rsiz > kRsizCinema4k && rsiz <= kRsizLongTermStorage;
}

bool requires_tile_parts_and_tlm(u16 rsiz) { return is_cinema_profile(rsiz) || RsizFields(rsiz).main_level; }

// A tile is divided by the outermost loop of the progression that remains with one layer.
TilePartDivision choose_transcoded_division(const CodingParameters& parameters) {
  constexpr i64 kMaxDividedTileCount = 256;  // TlmLayout has one byte for a tile index.
  const Progression progression = parameters.styles.main.progression;
  if (progression == Progression::pcrl || parameters.siz.get_tile_count() > kMaxDividedTileCount)
    return TilePartDivision::none;
  return progression == Progression::cprl ? TilePartDivision::component : TilePartDivision::resolution;
}

// Returns the bytes of a COM segment after Rcom.
std::string_view get_comment_text(const ByteReader& body) {
  const std::span<const u8> bytes = body.get_remaining_data().subspan(std::min<size_t>(body.get_remaining_bytes(), 2));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Kakadu lists the size of each layer in a COM segment, and relies on it.
bool is_layer_size_comment(const ByteReader& body) { return get_comment_text(body).starts_with("Kdu-Layer-Info"); }

constexpr std::string_view kGuardBitComment = "cudaj2k-guard-bit:1";

// The encoder pads a small cinema frame with a COM segment of spaces.
bool is_padding_comment(const ByteReader& body) {
  return get_comment_text(body).find_first_not_of(' ') == std::string_view::npos;
}

// Returns the text of a COM segment that replaces the labels that the output loses, or an empty string.
std::string describe_lost_labels(ImageLabels labels, bool drops_boxes, bool drops_profile, bool is_still_file) {
  // A label that stays must not move to the COM segment, where it would override the container's.
  if (!drops_boxes) labels.boxes = {};
  if (!drops_profile) labels.profile = {};
  const PictureMetadata metadata = resolve_metadata(labels, {{}, {}, is_still_file});
  labels.boxes = labels.profile = {};
  return metadata == resolve_metadata(labels) ? "" : format_metadata_text(metadata);
}

}  // namespace

HeaderRewriter::HeaderRewriter(std::span<const u8> bytes, const Codestream& source, const ImageLabels& labels,
                               bool drops_boxes, const TranscoderSettings& settings)
    : source_(source),
      main_header_(bytes.subspan(source.start_offset + 2)),
      coder_(settings.coder),
      part1_rsiz_(RsizFields(source.profile_rsiz).profile) {
  const bool drops_profile = is_layered_profile(part1_rsiz_);
  if (drops_profile) part1_rsiz_ = 0;
  added_comment_ = describe_lost_labels(labels, drops_boxes, drops_profile, settings.is_still_file);
  bool is_divided = options_.has_tlm = requires_tile_parts_and_tlm(part1_rsiz_);
  for_each_header_segment(main_header_, [&](Marker marker, ByteReader body) {
    options_.has_tlm |= marker == Marker::tlm;
    has_added_guard_bit_ |= marker == Marker::com && get_comment_text(body) == kGuardBitComment;
    if (marker == Marker::cap && (body.read_u32() & ~HtCapabilities::kPcap) != 0)
      throw Error(ErrorCode::unsupported, "a CAP segment with capabilities other than HT cannot be transcoded");
  });
  for (const TileData& tile : source.tiles) {
    is_divided |= tile.tile_part_bodies.size() > 1;
    for (const std::span<const u8> header : tile.headers)
      for_each_header_segment(header,
                              [&](Marker marker, const ByteReader&) { options_.has_plt |= marker == Marker::plt; });
  }
  if (is_divided) options_.division = choose_transcoded_division(source.parameters);
}

TranscodedHeaders HeaderRewriter::write_headers(const Layout& layout, std::span<const SubbandParams> subbands,
                                                const PacketPlan& packets) const {
  SegmentWriter writer;
  writer.write_uint(static_cast<u16>(Marker::soc), 2);
  for_each_header_segment(main_header_, [&](Marker marker, const ByteReader& body) {
    const bool is_first = writer.get_size() == 2;
    if (marker != Marker::com) rewrite_segment(writer, marker, body);
    if (is_first && coder_ == BlockCoder::ht) write_capabilities(writer, layout, subbands);
  });
  write_progression_changes(writer, source_.parameters.progression_changes.main);
  // TlmLayout requires a tile-part for every tile.
  if (options_.has_tlm && std::ranges::count(packets.tile_parts, 0, &TilePartInfo::index) == std::ssize(layout.tiles))
    writer.write_tlm(packets.tile_part_tiles);
  bool is_padded = false;
  for_each_header_segment(main_header_, [&](Marker marker, const ByteReader& body) {
    if (marker != Marker::com || (guard_bit_change_ < 0 && get_comment_text(body) == kGuardBitComment)) return;
    rewrite_segment(writer, marker, body);
    is_padded |= is_padding_comment(body);
  });
  writer.write_comment(added_comment_);
  if (guard_bit_change_ > 0) writer.write_comment(kGuardBitComment);
  return {writer.take_header(), write_tile_headers(packets),
          is_padded && is_cinema_profile(part1_rsiz_) ? kMinCinemaFrameBytes : 0};
}

// CAP, and CPF with the Part 1 profile (T.814 A.3 and A.6).
void HeaderRewriter::write_capabilities(SegmentWriter& writer, const Layout& layout,
                                        std::span<const SubbandParams> subbands) const {
  const CodingParameters& parameters = source_.parameters;
  HtCapabilities capabilities;
  capabilities.has_tile_overrides = !parameters.styles.overrides.empty() || !source_.quantisation.overrides.empty() ||
                                    !parameters.progression_changes.overrides.empty();
  for (u32 tile_index = 0; tile_index < layout.tiles.size(); ++tile_index) {
    const Tile& tile = layout.tiles[tile_index];
    const TileStyle& style = parameters.styles[tile_index];
    capabilities.has_roi |= std::ranges::any_of(source_.quantisation[tile_index], &Quantisation::roi_shift);
    for (u32 index = tile.first_band; index < tile.first_band + tile.band_count; ++index) {
      const Band& band = layout.bands[index];
      capabilities.include_subband(band.reversible, subbands[index].bit_plane_count,
                                   style.components[band.component].level_count - std::max(band.resolution - 1, 0));
    }
  }
  writer.write_cap(capabilities);
  if (part1_rsiz_ != 0 && (part1_rsiz_ & kRsizExtensions) == 0)
    writer.write_segment(Marker::cpf, [&] { writer.write_uint(part1_rsiz_ + 1U, 2); });
}

void HeaderRewriter::rewrite_segment(SegmentWriter& writer, Marker marker, ByteReader body) const {
  constexpr Marker kReplacedMarkers[] = {Marker::cap, Marker::cpf, Marker::poc, Marker::tlm,
                                         Marker::plm, Marker::plt, Marker::ppm, Marker::ppt};
  if (std::ranges::count(kReplacedMarkers, marker) != 0 || (marker == Marker::com && is_layer_size_comment(body)))
    return;
  const auto copy_field = [&](size_t byte_count) { writer.write_bytes(body.read_bytes(byte_count)); };
  const auto replace_field = [&](u32 value, u32 byte_count) {
    body.read_bytes(byte_count);
    writer.write_uint(value, byte_count);
  };
  const bool is_ht = coder_ == BlockCoder::ht;
  const size_t component_index_bytes = source_.parameters.siz.components.size() > 256 ? 2 : 1;
  writer.write_segment(marker, [&] {
    if (marker == Marker::siz) {
      const bool keeps_rsiz_bits = !is_ht || (part1_rsiz_ & kRsizExtensions) != 0;
      replace_field((keeps_rsiz_bits ? part1_rsiz_ : 0) | (is_ht ? kRsizCapabilities : 0), 2);
    } else if (marker == Marker::cod) {
      writer.write_uint(body.read_u8() & 1, 1);  // Scod, without the flags for SOP and EPH.
      copy_field(1);                             // The progression.
      replace_field(1, 2);                       // The layer count.
      copy_field(4);                             // The colour transform, the level count and the code-block size.
      replace_field(is_ht ? BlockStyle::kHt : 0, 1);
    } else if (marker == Marker::coc) {
      copy_field(component_index_bytes);
      copy_field(4);  // Scoc, the level count and the code-block size.
      replace_field(is_ht ? BlockStyle::kHt : 0, 1);
    } else if (marker == Marker::qcd || marker == Marker::qcc) {
      copy_field(marker == Marker::qcc ? component_index_bytes : 0);
      writer.write_uint(static_cast<u8>(body.read_u8() + 32 * guard_bit_change_), 1);  // The top three bits.
    }
    copy_field(body.get_remaining_bytes());
  });
}

void HeaderRewriter::write_progression_changes(SegmentWriter& writer, std::vector<PocEntry> entries) const {
  constexpr size_t kMaxEntryBytes = 9, kMaxEntryCount = (UINT16_MAX - 2) / kMaxEntryBytes;
  if (entries.size() > kMaxEntryCount) {
    throw Error(ErrorCode::unsupported, entries.size(), " progression changes (POC) cannot be transcoded, maximum ",
                kMaxEntryCount);
  }
  for (PocEntry& entry : entries) entry.layer_count = std::min(entry.layer_count, 1U);
  writer.write_poc(entries, source_.parameters.siz.components.size());
}

// A tile's first tile-part gets all its segments.
TilePartSegments HeaderRewriter::write_tile_headers(const PacketPlan& packets) const {
  const auto& progression_changes = source_.parameters.progression_changes.overrides;
  SegmentWriter writer;
  std::vector<u32> offsets{0};
  for (const TilePartInfo& tile_part : packets.tile_parts) {
    if (tile_part.index == 0) {
      for (const std::span<const u8> header : source_.tiles[tile_part.tile].headers)
        for_each_header_segment(header,
                                [&](Marker marker, const ByteReader& body) { rewrite_segment(writer, marker, body); });
      if (const auto changes = progression_changes.find(tile_part.tile); changes != progression_changes.end())
        write_progression_changes(writer, changes->second);
    }
    offsets.push_back(writer.get_size());
  }
  return {writer.take_header().bytes, std::move(offsets)};
}

}  // namespace j2k
