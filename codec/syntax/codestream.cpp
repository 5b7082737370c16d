#include "codec/syntax/codestream.h"

#include <algorithm>
#include <ios>
#include <map>
#include <ranges>

#include "codec/api/size_limits.h"
#include "codec/syntax/markers.h"
#include "codec/syntax/metadata_segment.h"
#include "codec/syntax/segments.h"

namespace j2k {
namespace {

bool is_at_marker(const ByteReader& reader, Marker marker) { return reader.starts_with(static_cast<u16>(marker)); }

const char* get_segment_name(Marker marker) {
  static const std::map<Marker, const char*> kNames = {
      {Marker::cap, "CAP"}, {Marker::siz, "SIZ"}, {Marker::cod, "COD"}, {Marker::coc, "COC"}, {Marker::tlm, "TLM"},
      {Marker::qcd, "QCD"}, {Marker::qcc, "QCC"}, {Marker::rgn, "RGN"}, {Marker::poc, "POC"}, {Marker::ppm, "PPM"},
      {Marker::ppt, "PPT"}, {Marker::sot, "SOT"}, {Marker::dfs, "DFS"}, {Marker::ads, "ADS"}, {Marker::nlt, "NLT"}};
  const auto entry = kNames.find(marker);
  return entry == kNames.end() ? "marker segment" : entry->second;
}

// The marker segments of one header, indexed by marker because their order is arbitrary.
class HeaderSegments {
 public:
  HeaderSegments() = default;
  // Reads up to `end_marker`, which it does not consume.
  HeaderSegments(ByteReader& reader, Marker end_marker) {
    while (!is_at_marker(reader, end_marker)) {
      ByteReader lookahead(reader.get_remaining_data(), "header", reader.get_offset());
      const u32 code = lookahead.read_u16();
      lookahead.require(
          code >= 0xFF30 && code != static_cast<u32>(Marker::eoc) && code != static_cast<u32>(Marker::soc),
          "expected a marker segment, found 0x", std::hex, std::uppercase, code);
      reader.read_bytes(2);
      if (code <= 0xFF3F) continue;  // Markers FF30 to FF3F have no segment.
      const auto marker = static_cast<Marker>(code);
      segments_[marker].push_back(reader.read_segment(get_segment_name(marker)));
    }
  }

  std::span<const ByteReader> operator[](Marker marker) const {
    const auto entry = segments_.find(marker);
    return entry == segments_.end() ? std::span<const ByteReader>{} : entry->second;
  }
  bool contains(Marker marker) const { return segments_.contains(marker); }

  // COC overrides COD for its component, and QCC overrides QCD (T.800 A.6.1).
  void apply_to(TileStyle& tile) const {
    if (contains(Marker::ads)) refuse_ads((*this)[Marker::ads][0]);
    DecompositionStyles decompositions;
    if (contains(Marker::cod)) {
      std::ranges::fill(tile.components, read_cod((*this)[Marker::cod].back(), tile));
      decompositions = {(*this)[Marker::dfs], tile.components[0].level_count};
    }
    for (ByteReader body : (*this)[Marker::coc]) {
      const u32 component_index = read_component_index(body, tile.components.size());
      tile.components[component_index] = read_coc(body, decompositions);
    }
  }
  void apply_to(TileQuantisation& tile) const {
    for (Quantisation& component : tile) {
      if (contains(Marker::qcd)) read_qcc((*this)[Marker::qcd].back(), component);
    }
    for (ByteReader body : (*this)[Marker::qcc]) {
      const u32 component_index = read_component_index(body, tile.size());
      read_qcc(body, tile[component_index]);
    }
    for (ByteReader body : (*this)[Marker::rgn]) {
      const u32 component_index = read_component_index(body, tile.size());
      tile[component_index].roi_shift = read_rgn(body);
    }
  }

  // Appends the data of the PPM or PPT segments to `packed`, ordered by Zppm or Zppt.
  void append_packed_headers(Marker marker, std::vector<u8>& packed) const {
    std::multimap<u8, std::span<const u8>> data_by_index;
    for (ByteReader body : (*this)[marker]) {
      const u8 index = body.read_u8();
      data_by_index.emplace(index, body.get_remaining_data());
    }
    for (const auto& [index, data] : data_by_index) packed.insert(packed.end(), data.begin(), data.end());
  }

 private:
  std::map<Marker, std::vector<ByteReader>> segments_;
};

// The colour transform requires three components with the same subsampling and wavelet (T.800 G.2). Some encoders set
// the flag without them.
void disable_inapplicable_mct(TileStyle& tile, const SizParameters& siz) {
  tile.mct = tile.mct && siz.components.size() >= 3;
  for (u32 c = 1; tile.mct && c < 3; ++c) {
    tile.mct = siz.components[c].sub_x == siz.components[0].sub_x &&
               siz.components[c].sub_y == siz.components[0].sub_y &&
               tile.components[c].reversible == tile.components[0].reversible;
  }
}

// Returns an error if a subband has no quantiser step.
std::optional<Error> check_step_counts(const TileStyle& style, const TileQuantisation& quantisation,
                                       const ByteReader& error_context) {
  for (size_t c = 0; c < quantisation.size(); ++c) {
    const size_t step_count = quantisation[c].steps.size();
    const ComponentStyle& component = style.components[c];
    if (quantisation[c].style == Quantisation::Style::derived ||
        step_count >= component.count_subbands(component.level_count))
      continue;
    u32 resolution = 0;
    while (component.count_subbands(resolution) <= step_count) ++resolution;
    return error_context.make_error(ErrorCode::malformed, "QCD or QCC of component ", c, " has no step for resolution ",
                                    resolution);
  }
  return std::nullopt;
}

// T.800 A.7.1.
size_t count_tlm_entries(std::span<const ByteReader> segments) {
  size_t entry_count = 0;
  for (const ByteReader& body : segments) {
    const std::span<const u8> bytes = body.get_remaining_data();
    if (bytes.size() >= 2) entry_count += (bytes.size() - 2) / ((bytes[1] >> 4 & 3) + ((bytes[1] & 0x40) != 0 ? 4 : 2));
  }
  return entry_count;
}

// T.814 A.6. A larger CPFnum refers to a PRF segment.
u16 read_profile_rsiz(u16 rsiz, std::span<const ByteReader> cpf_bodies) {
  constexpr u32 kMaxProfileNumber = 4094;
  if (rsiz != kRsizCapabilities || cpf_bodies.empty() || cpf_bodies[0].get_remaining_bytes() != 2) return rsiz;
  const u32 profile_number = ByteReader(cpf_bodies[0]).read_u16() - 1U;
  return profile_number <= kMaxProfileNumber ? profile_number : rsiz;
}

// The cinema profiles have a tile-part for each component, and 4K has three more for its top resolution.
size_t get_min_tile_part_count(u16 rsiz) { return rsiz == kRsizCinema2k ? 3 : rsiz == kRsizCinema4k ? 6 : 1; }

struct LocatedTilePart {
  size_t start_offset = 0;
  u32 tile_index = 0;
  u8 index = 0, declared_count = 0;  // TPsot, and TNsot or 0.
  HeaderSegments header = {};
  std::span<const u8> header_bytes = {}, ppm_headers = {};
  std::optional<ByteReader> body = std::nullopt;  // Unset if the body is empty.

  ByteReader get_error_context() const { return ByteReader({}, "tile-part", start_offset); }
};

class CodestreamParser {
 public:
  CodestreamParser(ByteReader reader, u64 max_pixels) : reader_(reader) {
    codestream_.start_offset = reader_.get_offset();
    if (reader_.read_u32() != (u32{static_cast<u16>(Marker::soc)} << 16 | static_cast<u16>(Marker::siz))) {
      reader_.throw_error(ErrorCode::malformed, "the data is not JPEG 2000: expected the SOC and SIZ markers");
    }
    CodingParameters& parameters = codestream_.parameters;
    parameters.siz = read_siz(reader_.read_segment("SIZ"), max_pixels);
    const size_t component_count = parameters.siz.components.size();
    const HeaderSegments header(reader_, Marker::sot);
    reader_.require(header.contains(Marker::cod), "the main header has no COD segment");
    reader_.require(header.contains(Marker::qcd), "the main header has no QCD segment");
    read_nlt_segments(header[Marker::nlt], parameters.siz.components);
    parameters.styles.main.components.resize(component_count);
    header.apply_to(parameters.styles.main);
    disable_inapplicable_mct(parameters.styles.main, parameters.siz);
    for (const ByteReader& body : header[Marker::poc])
      read_poc(body, component_count, parameters.progression_changes.main);
    codestream_.quantisation.main.resize(component_count);
    header.apply_to(codestream_.quantisation.main);
    for (ByteReader body : header[Marker::com]) {
      if (body.get_remaining_bytes() < 2 || body.read_u16() != kLatinTextComment) continue;
      const std::span<const u8> text = body.get_remaining_data();
      if (const auto metadata = parse_metadata_text({reinterpret_cast<const char*>(text.data()), text.size()})) {
        codestream_.metadata = *metadata;
      }
    }
    if (header.contains(Marker::ppm)) {
      header.append_packed_headers(Marker::ppm, ppm_bytes_);
      ppm_reader_.emplace(ppm_bytes_, "PPM");
    }
    codestream_.profile_rsiz = read_profile_rsiz(parameters.siz.rsiz, header[Marker::cpf]);
    tlm_entry_count_ = count_tlm_entries(header[Marker::tlm]);
    constexpr size_t kSotAndSodBytes = kSotBytes + 2;
    codestream_.max_packet_bytes =
        ppm_bytes_.size() + std::max(reader_.get_remaining_bytes(), kSotAndSodBytes) - kSotAndSodBytes;
  }

  void read_tile_parts() {
    codestream_.tiles.resize(codestream_.parameters.siz.get_tile_count());
    main_step_error_ = check_step_counts(codestream_.parameters.styles.main, codestream_.quantisation.main,
                                         ByteReader({}, "main header", codestream_.start_offset));
    const bool is_intact = locate_tile_parts();
    if (!std::ranges::is_sorted(tile_parts_, {}, &LocatedTilePart::tile_index))
      std::ranges::stable_sort(tile_parts_, {}, &LocatedTilePart::tile_index);
    for (auto first = tile_parts_.begin(); first != tile_parts_.end();) {
      const auto end =
          std::ranges::upper_bound(first, tile_parts_.end(), first->tile_index, {}, &LocatedTilePart::tile_index);
      assemble_tile({first, end}, is_intact);
      first = end;
    }
    if (!main_step_error_) return;
    // Only tiles that override the main header have data. The others still need parameters for their empty subbands.
    if (codestream_.quantisation.overrides.empty() && codestream_.parameters.styles.overrides.empty())
      throw Error(*main_step_error_);
    for (Quantisation& component : codestream_.quantisation.main) component.steps.resize(3 * kMaxLevels + 1);
  }

  Codestream take_codestream() { return std::move(codestream_); }

 private:
  void record_error(const Error& error) {
    if (!codestream_.error) codestream_.error = error;
  }

  // Returns false if tile-parts may have been lost: the codestream has no EOC, fewer tile-parts than TLM, or filler,
  // which is how overwritten tile-parts appear.
  bool locate_tile_parts() {
    tile_parts_.reserve(std::max(codestream_.tiles.size(), std::min<size_t>(tlm_entry_count_, kMaxTiles)));
    codestream_.end_offset = reader_.get_offset();
    bool has_filler = false;
    while (reader_.get_remaining_bytes() >= 2 && !is_at_marker(reader_, Marker::eoc)) {
      const ByteReader checkpoint = reader_;
      try {
        tile_parts_.push_back(read_tile_part());
        codestream_.end_offset = reader_.get_offset();
        has_filler = skip_filler(reader_) || has_filler;
      } catch (const Error& error) {
        record_error(error);
        reader_ = checkpoint;
        skip_to_next_tile_part();
      }
    }
    return is_at_marker(reader_, Marker::eoc) && !has_filler && tile_parts_.size() >= tlm_entry_count_;
  }

  // Resynchronises after an error. Coded data cannot contain FF 90, so a byte search finds the next SOT.
  void skip_to_next_tile_part() {
    constexpr u8 kSot[] = {0xFF, 0x90, 0x00, 0x0A};
    // Each attempt can read to the end of the data, so their number is limited.
    constexpr u32 kMaxResyncCount = 64;
    const std::span<const u8> remaining = reader_.get_remaining_data();
    const auto next_sot =
        ++resync_count_ > kMaxResyncCount ? remaining.end() : std::ranges::search(remaining.subspan(1), kSot).begin();
    reader_.read_bytes(next_sot - remaining.begin());
  }

  LocatedTilePart read_tile_part() {
    LocatedTilePart tile_part{reader_.get_offset()};
    const ByteReader error_context = tile_part.get_error_context();
    error_context.require(is_at_marker(reader_, Marker::sot), "expected an SOT marker");
    reader_.read_bytes(2);
    ByteReader sot = reader_.read_segment("SOT");
    tile_part.tile_index = sot.read_u16();
    const size_t psot = sot.read_u32();
    tile_part.index = sot.read_u8();
    tile_part.declared_count = sot.read_u8();
    // PPM has an entry for each tile-part in codestream order, even for one that turns out to be invalid.
    if (ppm_reader_ && psot != kSotBytes) tile_part.ppm_headers = ppm_reader_->read_bytes(ppm_reader_->read_u32());
    sot.require(tile_part.tile_index < codestream_.tiles.size(), "tile index ", tile_part.tile_index,
                " is out of range: the tile count is ", codestream_.tiles.size());
    if (psot == kSotBytes) return tile_part;  // Some encoders write an empty tile-part without SOD.
    const std::span<const u8> bytes_after_sot = reader_.get_remaining_data();
    tile_part.header = HeaderSegments(reader_, Marker::sod);
    tile_part.header_bytes = bytes_after_sot.first(bytes_after_sot.size() - reader_.get_remaining_bytes());
    reader_.read_bytes(2);
    const size_t header_bytes = reader_.get_offset() - tile_part.start_offset;
    sot.require(psot == 0 || psot >= header_bytes, "Psot is ", psot, ", but the tile-part header has ", header_bytes,
                " bytes");

    size_t body_bytes = psot - header_bytes;
    if (psot == 0) {  // The last tile-part extends to EOC.
      constexpr u8 kEoc[] = {0xFF, 0xD9};
      const auto eoc = std::ranges::find_end(reader_.get_remaining_data(), kEoc);
      body_bytes = eoc.begin() - reader_.get_remaining_data().begin();
    } else if (body_bytes > reader_.get_remaining_bytes()) {
      record_error(error_context.make_error(ErrorCode::truncated, "Psot is ", psot, ", but only ",
                                            header_bytes + reader_.get_remaining_bytes(), " bytes remain"));
      body_bytes = reader_.get_remaining_bytes();
    }
    const size_t body_offset = reader_.get_offset();
    if (body_bytes != 0) tile_part.body.emplace(reader_.read_bytes(body_bytes), "tile-part", body_offset);
    return tile_part;
  }

  // `tile_parts` has the tile-parts of one tile, in codestream order.
  void assemble_tile(std::span<LocatedTilePart> tile_parts, bool is_codestream_intact) {
    TileData& tile = codestream_.tiles[tile_parts[0].tile_index];
    // Some encoders write a TNsot that is off by one, so a lower count is an error only if packets are missing too.
    const size_t declared_count =
        std::ranges::max(tile_parts | std::views::transform(&LocatedTilePart::declared_count));
    const size_t min_count = std::max(declared_count, get_min_tile_part_count(codestream_.parameters.siz.rsiz));
    try {
      bool has_data = false;
      for (const LocatedTilePart& tile_part : order_tile_parts(tile_parts, declared_count)) {
        apply_tile_part_header(tile_part, has_data);
        if (!has_data && !tile_part.header_bytes.empty()) tile.headers.push_back(tile_part.header_bytes);
        has_data = has_data || tile_part.body;
        if (tile_part.body) tile.tile_part_bodies.push_back(*tile_part.body);
      }
      tile.may_omit_packets = is_codestream_intact && has_data && tile_parts.size() >= min_count;
    } catch (const Error& error) {
      // A corrupt header can appear to use an extension, so that error is final only in an otherwise valid codestream.
      if (error.get_code() == ErrorCode::unsupported && !codestream_.error) throw;
      record_error(error);
    }
  }

  // Sorts a tile's tile-parts by TPsot, and returns those before the first gap, after which no packet can be
  // identified.
  std::span<LocatedTilePart> order_tile_parts(std::span<LocatedTilePart> tile_parts, size_t declared_count) {
    const auto count_consecutive = [&] {
      size_t count = 0;
      while (count < tile_parts.size() && tile_parts[count].index == count % 256) ++count;
      return count;
    };
    const auto is_unnumbered = [](const LocatedTilePart& tile_part) { return tile_part.index == 0; };
    if (count_consecutive() == tile_parts.size() || std::ranges::all_of(tile_parts, is_unnumbered)) return tile_parts;
    std::ranges::stable_sort(tile_parts, {}, &LocatedTilePart::index);
    const size_t count = count_consecutive();
    if (count == tile_parts.size()) return tile_parts;
    const LocatedTilePart& next = tile_parts[count];
    record_error(next.get_error_context().make_error(ErrorCode::malformed, "TPsot is ", +next.index, ", but tile ",
                                                     next.tile_index, " requires tile-part ", count, " next"));
    if (tile_parts.size() != declared_count) return tile_parts.first(count);
    std::ranges::sort(tile_parts, {}, &LocatedTilePart::start_offset);  // None is missing, so a TPsot is corrupt.
    return tile_parts;
  }

  // Stores nothing unless the whole header is valid. Segments other than POC and PPT count only before a tile's data.
  void apply_tile_part_header(const LocatedTilePart& tile_part, bool tile_has_data) {
    const HeaderSegments& header = tile_part.header;
    const u32 tile_index = tile_part.tile_index;
    CodingParameters& parameters = codestream_.parameters;
    std::vector<PocEntry> poc_entries;
    for (const ByteReader& body : header[Marker::poc]) read_poc(body, parameters.siz.components.size(), poc_entries);
    std::vector<u8> packed_headers(tile_part.ppm_headers.begin(), tile_part.ppm_headers.end());
    if (!ppm_reader_) header.append_packed_headers(Marker::ppt, packed_headers);
    if (!tile_has_data) apply_tile_overrides(tile_part);

    if (!poc_entries.empty()) {
      std::vector<PocEntry>& tile_entries = parameters.progression_changes.overrides[tile_index];
      tile_entries.insert(tile_entries.end(), poc_entries.begin(), poc_entries.end());
    }
    if (!ppm_reader_ && !header.contains(Marker::ppt)) return;
    std::optional<std::vector<u8>>& packed = codestream_.tiles[tile_index].packed_headers;
    std::vector<u8>& tile_headers = packed ? *packed : packed.emplace();
    tile_headers.insert(tile_headers.end(), packed_headers.begin(), packed_headers.end());
  }

  void apply_tile_overrides(const LocatedTilePart& tile_part) {
    const HeaderSegments& header = tile_part.header;
    const u32 tile_index = tile_part.tile_index;
    PerTile<TileStyle>& styles = codestream_.parameters.styles;
    PerTile<TileQuantisation>& quantisations = codestream_.quantisation;
    if (header.contains(Marker::nlt)) refuse_tile_nlt(header[Marker::nlt][0]);
    std::optional<TileQuantisation> quantisation;
    if (header.contains(Marker::qcd) || header.contains(Marker::qcc) || header.contains(Marker::rgn))
      header.apply_to(quantisation.emplace(quantisations[tile_index]));
    std::optional<TileStyle> style;
    if (header.contains(Marker::cod) || header.contains(Marker::coc) || header.contains(Marker::ads)) {
      // In a tile-part header, the index of a decomposition style means ADS, and DFS continues to apply.
      if (std::ranges::any_of(styles.main.components, &ComponentStyle::horizontal_only_mask)) {
        tile_part.get_error_context().throw_error(
            ErrorCode::unsupported,
            "COD or COC in a tile-part header is not "
            "supported with the Part 2 extension for arbitrary decomposition styles");
      }
      header.apply_to(style.emplace(styles[tile_index]));
      disable_inapplicable_mct(*style, codestream_.parameters.siz);
    }
    if (!quantisation && !style && !main_step_error_) return;
    if (const auto error = check_step_counts(style ? *style : styles[tile_index],
                                             quantisation ? *quantisation : quantisations[tile_index],
                                             tile_part.get_error_context())) {
      throw Error(*error);
    }
    if (quantisation) quantisations.overrides[tile_index] = std::move(*quantisation);
    if (style) styles.overrides[tile_index] = std::move(*style);
  }

  ByteReader reader_;
  Codestream codestream_;
  std::vector<u8> ppm_bytes_;
  std::optional<ByteReader> ppm_reader_;
  size_t tlm_entry_count_ = 0;
  std::optional<Error> main_step_error_;
  std::vector<LocatedTilePart> tile_parts_;
  u32 resync_count_ = 0;
};

}  // namespace

bool skip_filler(ByteReader& reader) {
  const size_t start_offset = reader.get_offset();
  while (reader.get_remaining_bytes() != 0) {
    const std::span<const u8> bytes = reader.get_remaining_data();
    size_t filler_bytes = 0;
    if (is_at_marker(reader, Marker::com) && bytes.size() >= 4) {
      filler_bytes = 2 + (bytes[2] << 8 | bytes[3]);
    } else if (bytes[0] == 0 || reader.starts_with(0xFFFF)) {
      filler_bytes = 1;
    }
    if (filler_bytes == 0 || filler_bytes > bytes.size()) break;
    reader.read_bytes(filler_bytes);
  }
  return reader.get_offset() != start_offset;
}

Codestream read_main_header(ByteReader reader, u64 max_pixels) {
  return CodestreamParser(reader, max_pixels).take_codestream();
}

Codestream read_codestream(ByteReader reader, u64 max_pixels) {
  CodestreamParser parser(reader, max_pixels);
  parser.read_tile_parts();
  return parser.take_codestream();
}

}  // namespace j2k
