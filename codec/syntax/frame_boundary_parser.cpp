#include "codec/syntax/frame_boundary_parser.h"

#include "codec/syntax/markers.h"
#include "codec/syntax/mxf_packet.h"

namespace j2k {
namespace {

using ByteSpan = std::span<const u8>;

constexpr u8 kCodestreamBoxType[] = {'j', 'p', '2', 'c'};
constexpr u8 kJpxBrand[] = {'j', 'p', 'x', ' '};
constexpr u8 kSocSiz[] = {0xFF, 0x4F, 0xFF, 0x51};
constexpr size_t kSopBytes = 6;
constexpr size_t kMaxGarbageRangeBytes = 64;
// A corrupt length delays every frame within it, so only boxes up to this size are skipped without a search.
constexpr u64 kMaxOpaqueBoxBytes = 1U << 20;
// A smaller box cannot contain a picture. File headers are also so similar that the length of a small box in a
// truncated file often leads to a valid box in the next file.
constexpr u64 kMinOpaqueBoxBytes = 256;

u64 read_uint_at(ByteSpan bytes, size_t offset, size_t byte_count) {
  return ByteReader(bytes.subspan(offset)).read_uint(byte_count);
}

enum class Match : u8 { none, partial, full };

Match match_pattern(ByteSpan bytes, size_t offset, ByteSpan pattern) {
  for (const u8 expected : pattern) {
    if (offset >= bytes.size()) return Match::partial;
    if (bytes[offset++] != expected) return Match::none;
  }
  return Match::full;
}

// Coded data contains the bytes of SOC and SIZ about once in 4 GB, so Lsiz must also agree with Csiz (T.800 A.5.1).
Match match_codestream(ByteSpan bytes, size_t offset) {
  constexpr size_t kLsizOffset = 4, kCsizOffset = 40;
  if (const Match marker_match = match_pattern(bytes, offset, kSocSiz); marker_match != Match::full)
    return marker_match;
  if (bytes.size() < offset + kCsizOffset + 2) return Match::partial;
  return read_uint_at(bytes, offset + kLsizOffset, 2) == 38 + 3 * read_uint_at(bytes, offset + kCsizOffset, 2)
             ? Match::full
             : Match::none;
}

size_t get_box_header_bytes(ByteSpan bytes) { return read_uint_at(bytes, 0, 4) == 1 ? 16 : 8; }

Match match_frame_start(ByteSpan bytes) {
  Match box_match = match_pattern(bytes, 4, kCodestreamBoxType);
  if (box_match == Match::full) box_match = match_codestream(bytes, get_box_header_bytes(bytes));
  return std::max({box_match, match_pattern(bytes, 0, kSignatureBox), match_codestream(bytes, 0)});
}

bool is_padding(u8 byte) { return byte == 0 || byte == 0xFF; }

// Returns the first offset below `offset_count` that satisfies `predicate`, or else the first offset not tested.
// `predicate` reads `lookahead_bytes` bytes. Each full chunk is tested without branches, so that the loop vectorises.
template <class Predicate>
size_t find_first_offset(ByteSpan bytes, size_t offset_count, size_t lookahead_bytes, Predicate predicate) {
  constexpr size_t kChunkBytes = 64;
  offset_count = std::min(offset_count, bytes.size() - std::min(bytes.size(), lookahead_bytes - 1));
  size_t offset = 0;
  for (; offset + kChunkBytes <= offset_count; offset += kChunkBytes) {
    u8 hits = 0;
    for (size_t i = 0; i < kChunkBytes; ++i) hits |= predicate(&bytes[offset + i]);
    if (hits != 0) break;
  }
  while (offset < offset_count && predicate(&bytes[offset]) == 0) ++offset;
  return offset;
}

constexpr u8 and_without_branch(bool first, bool second) { return static_cast<u8>(first) & static_cast<u8>(second); }

size_t find_start_candidate(ByteSpan bytes, size_t offset_count) {
  return find_first_offset(bytes, offset_count, 6, [](const u8* data) -> u8 {
    return and_without_branch(data[0] == 0xFF, data[1] == 0x4F) |
           and_without_branch(data[4] == 'j', (data[5] | 0x20) == 'p');
  });
}

// Coded data contains no code above FF 8F (T.800 A.1).
size_t find_marker(ByteSpan bytes) {
  return find_first_offset(bytes, bytes.size(), 2,
                           [](const u8* data) { return and_without_branch(data[0] == 0xFF, data[1] >= 0x90); });
}

}  // namespace

bool starts_frame(ByteSpan bytes) { return match_frame_start(bytes) == Match::full; }

std::optional<FrameBoundaryParser::ByteRange> FrameBoundaryParser::find_next_range(const Window& window) {
  while (true) {
    if (expected_ <= Expected::garbage) {
      if (const std::optional<ByteRange> non_frame = seek_frame_start(window)) return non_frame;
      if (!is_in_frame()) return std::nullopt;
    }
    const bool was_in_frame = is_in_frame();
    if (!parse_length_fields(window)) return std::nullopt;
    if (was_in_frame) return ByteRange{frame_offset_, search_offset_, RangeKind::frame, file_header_};
  }
}

bool FrameBoundaryParser::can_end_at_window_boundary(const Window& window) const {
  if (is_opaque_ && parse_offset_ > window.get_end_offset()) return false;
  if (is_in_frame()) return expected_ > Expected::soc;
  // The window can end with the header of the new frame's jp2c box.
  return std::ranges::search(window.get_bytes_from(std::max(parse_offset_, search_offset_)), kCodestreamBoxType)
      .empty();
}

void FrameBoundaryParser::restart_at(u64 position, Expected expected) {
  parse_offset_ = search_offset_ = position;
  expected_ = expected;
  is_opaque_ = false;
}

// Enters the next frame if `window` contains its start. Returns any non-frame range that comes first.
std::optional<FrameBoundaryParser::ByteRange> FrameBoundaryParser::seek_frame_start(const Window& window) {
  if (expected_ == Expected::mxf_packet_end) {
    const bool found = find_frame_start(window, std::min(mxf_packet_end_, window.get_end_offset()));
    if (!found && search_offset_ < mxf_packet_end_ && !window.is_last) return std::nullopt;
    restart_at(search_offset_, Expected::frame);
  }
  for (; expected_ == Expected::frame && search_offset_ < window.get_end_offset(); ++search_offset_) {
    const ByteSpan remaining = window.get_bytes_from(search_offset_);
    const Match start_match = match_frame_start(remaining);
    if (start_match == Match::full) break;
    if (start_match == Match::partial && !window.is_last) return std::nullopt;
    if (is_padding(remaining[0]) && match_pattern(remaining, 0, kSocSiz) != Match::full) continue;
    return MxfPacket::has_key_prefix(remaining) ? enter_mxf_packet(window) : enter_garbage(window);
  }
  if (find_frame_start(window, window.get_end_offset())) {
    const ByteSpan remaining = window.get_bytes_from(search_offset_);
    restart_at(search_offset_, match_codestream(remaining, 0) == Match::full ? Expected::soc : Expected::box);
    frame_offset_ = search_offset_++;
    const bool starts_file = match_pattern(remaining, 0, kSignatureBox) == Match::full;
    const bool continues_file = is_in_file_ && !starts_file && expected_ == Expected::box && frame_offset_ == file_end_;
    is_in_file_ = starts_file || continues_file;
    if (!continues_file) jpx_headers_.reset();
    file_header_.clear();
    tile_part_end_ = 0;
  } else if (window.is_last) {
    restart_at(window.get_end_offset(), Expected::frame);
  }
  return std::nullopt;
}

// Returns nullopt if `window` ends before the packet can be classified.
std::optional<FrameBoundaryParser::ByteRange> FrameBoundaryParser::enter_mxf_packet(const Window& window) {
  const u64 begin = search_offset_;
  const std::optional<MxfPacket> packet = MxfPacket::parse_header(window.get_bytes_from(begin));
  const u64 value_offset = packet ? begin + packet->header_bytes : window.get_end_offset();
  const Match start_match =
      packet && !packet->is_picture ? Match::none : match_frame_start(window.get_bytes_from(value_offset));
  if (start_match == Match::partial && !window.is_last) return std::nullopt;
  mxf_packet_end_ = value_offset + (packet ? packet->value_bytes : 0);
  restart_at(value_offset, Expected::mxf_packet_end);
  const bool is_lost =
      packet && packet->is_picture && start_match != Match::full && value_offset != window.get_end_offset();
  return ByteRange{begin, value_offset, is_lost ? RangeKind::lost_frame : RangeKind::mxf};
}

FrameBoundaryParser::ByteRange FrameBoundaryParser::enter_garbage(const Window& window) {
  const u64 begin = search_offset_;
  const bool is_in_packet = begin < mxf_packet_end_;
  restart_at(begin + 1, is_in_packet ? Expected::mxf_packet_end : Expected::garbage);
  find_frame_start(window, std::min({begin + kMaxGarbageRangeBytes, window.get_end_offset(),
                                     is_in_packet ? mxf_packet_end_ : UINT64_MAX}));
  return {begin, search_offset_, is_in_packet || mxf_packet_end_ == 0 ? RangeKind::garbage : RangeKind::lost_frame};
}

// Returns true at the end of the frame or of its trailing boxes; `search_offset_` is then that end.
bool FrameBoundaryParser::parse_length_fields(const Window& window) {
  while (true) {
    ParseStep step = read_step(window.get_bytes_from(parse_offset_));
    const bool ends_file = expected_ == Expected::trailing_box && parse_offset_ == window.get_end_offset();
    if (step.kind == ParseStep::incomplete && window.is_last)
      step.kind = ends_file ? ParseStep::terminal : ParseStep::invalid;

    if (step.kind >= ParseStep::valid && (is_opaque_ || (step.is_in_sequence && expected_ >= Expected::tile_part)))
      search_offset_ = parse_offset_;
    if (step.kind == ParseStep::invalid && is_in_frame()) {
      expected_ = Expected::none;
      parse_offset_ = window.get_end_offset();
    }
    is_opaque_ = is_opaque_ && step.kind == ParseStep::incomplete;
    // The search of the SOT segment is deferred until the tile-part's length has been validated.
    const bool defers_search = step.kind == ParseStep::valid && step.next_expected == Expected::tile_part &&
                               parse_offset_ <= search_offset_ + kSotBytes;
    if (!is_opaque_ && !defers_search && find_frame_start(window, std::min(parse_offset_, window.get_end_offset())))
      break;

    if (step.kind == ParseStep::terminal) {
      file_end_ = parse_offset_ + step.length;
      restart_at(parse_offset_ + step.length, is_in_frame() && is_in_file_ ? Expected::trailing_box : Expected::frame);
      return true;
    }
    if (step.kind == ParseStep::valid) {
      if (expected_ == Expected::box || expected_ == Expected::trailing_box)
        record_box(window.get_bytes_from(parse_offset_), step.length);
      // The jp2c box and SOC match a frame start, but belong to the current frame.
      if (step.next_expected == Expected::soc || expected_ == Expected::soc) search_offset_ = parse_offset_ + 1;
      parse_offset_ += step.length;
      expected_ = step.next_expected;
      is_opaque_ = step.is_opaque;
      if (expected_ != Expected::garbage) continue;
      restart_at(parse_offset_, Expected::garbage);
      return true;
    }
    if (step.kind == ParseStep::invalid && (window.is_last || !is_in_frame())) break;
    if (window.get_end_offset() - get_first_needed_offset() <= max_bytes_) return false;
    restart_at(search_offset_, Expected::garbage);
    return true;
  }
  restart_at(search_offset_, Expected::frame);
  return true;
}

// `bytes` starts with a box that has passed `read_box`.
void FrameBoundaryParser::record_box(ByteSpan bytes, u64 length) {
  const u32 type = read_uint_at(bytes, 4, 4);
  if (type == to_box_type("ftyp") && is_in_frame() && match_pattern(bytes, 8, kJpxBrand) == Match::full)
    jpx_headers_.emplace();
  if (!jpx_headers_) return;
  if (JpxHeaders::is_header_box(type) && length <= kMaxOpaqueBoxBytes) jpx_headers_->add_box(bytes.first(length));
  if (type != to_box_type("jp2c")) return;
  std::vector<u8> header = jpx_headers_->take_next_header();
  if (parse_offset_ == frame_offset_) file_header_ = std::move(header);  // The first frame contains its header.
}

// Advances `search_offset_` to the first frame start before `end_offset`, and returns whether there is one.
bool FrameBoundaryParser::find_frame_start(const Window& window, u64 end_offset) {
  for (; search_offset_ < end_offset; ++search_offset_) {
    search_offset_ += find_start_candidate(window.get_bytes_from(search_offset_), end_offset - search_offset_);
    if (search_offset_ == end_offset) break;
    const Match start_match = match_frame_start(window.get_bytes_from(search_offset_));
    if (start_match == Match::full) return true;
    if (start_match == Match::partial && !window.is_last) break;
  }
  return false;
}

FrameBoundaryParser::ParseStep FrameBoundaryParser::read_step(ByteSpan bytes) {
  switch (expected_) {
    case Expected::trailing_box:
      if (const Match start_match = match_frame_start(bytes); start_match != Match::none)
        return {start_match == Match::full ? ParseStep::terminal : ParseStep::incomplete};
      return read_box(bytes);
    case Expected::box:
      return read_box(bytes);
    case Expected::soc:
      if (match_pattern(bytes, 0, kSocSiz) == Match::none) return {ParseStep::invalid};
      return bytes.size() < 6 ? ParseStep{}
                              : ParseStep{ParseStep::valid, 4 + read_uint_at(bytes, 4, 2), Expected::segment};
    case Expected::coded_data:
      if (const size_t data_bytes = find_marker(bytes); data_bytes != 0)
        return {ParseStep::valid, data_bytes, Expected::coded_data};
      return read_marker(bytes);
    case Expected::segment:
    case Expected::tile_part:
      return read_marker(bytes);
    default:
      return {ParseStep::invalid};
  }
}

FrameBoundaryParser::ParseStep FrameBoundaryParser::read_box(ByteSpan bytes) const {
  if (bytes.size() < 8 || bytes.size() < get_box_header_bytes(bytes)) return {};
  const size_t header_bytes = get_box_header_bytes(bytes);
  const u64 length = header_bytes == 8 ? read_uint_at(bytes, 0, 4) : read_uint_at(bytes, 8, 8);
  const u64 type = read_uint_at(bytes, 4, 4);
  // The length of a jp2c box is ignored, because the codestream delimits itself.
  if (type == to_box_type("jp2c") && is_in_frame()) return {ParseStep::valid, header_bytes, Expected::soc, true};

  const bool has_printable_type = std::ranges::all_of(bytes.subspan(4, 4), [](u8 c) { return c >= ' ' && c <= '~'; });
  if (!has_printable_type || (type == to_box_type("jP  ") && parse_offset_ != frame_offset_))
    return {ParseStep::invalid};
  // A box of length 0 extends to the end of its file.
  if (length == 0 && !is_in_frame()) return {ParseStep::valid, header_bytes, Expected::garbage};
  if (length < header_bytes || length > UINT32_MAX) return {ParseStep::invalid};
  // `record_box` reads the brand of the file, and the header boxes of a JPX file.
  if (type == to_box_type("ftyp") && match_pattern(bytes, 8, kJpxBrand) == Match::partial) return {};
  if (jpx_headers_ && JpxHeaders::is_header_box(type) && length <= kMaxOpaqueBoxBytes && length > bytes.size())
    return {};
  return {ParseStep::valid, length, expected_, length >= kMinOpaqueBoxBytes && length <= kMaxOpaqueBoxBytes};
}

FrameBoundaryParser::ParseStep FrameBoundaryParser::read_marker(ByteSpan bytes) {
  if (bytes.size() < 2) return {};
  const u64 code = read_uint_at(bytes, 0, 2);
  const auto marker = static_cast<Marker>(code);
  if (marker == Marker::eoc) return {.kind = ParseStep::terminal, .length = 2, .is_in_sequence = true};
  if (marker == Marker::sot) return read_sot(bytes);
  // Nsop, the sequence number in an SOP segment, can equal a marker code.
  if (expected_ == Expected::coded_data) return {ParseStep::valid, marker == Marker::sop ? kSopBytes : 1, expected_};
  if (expected_ == Expected::tile_part && marker != Marker::com) return {ParseStep::invalid};  // COM is used as filler.
  if (code < 0xFF30 || marker == Marker::soc || marker == Marker::siz) return {ParseStep::invalid};

  if (marker == Marker::sod) {
    if (!tile_part_end_) return {ParseStep::valid, 2, Expected::coded_data};
    return *tile_part_end_ < parse_offset_ + 2
               ? ParseStep{ParseStep::invalid}
               : ParseStep{ParseStep::valid, *tile_part_end_ - parse_offset_, Expected::tile_part};
  }
  if (code <= 0xFF3F) return {ParseStep::valid, 2, expected_};  // Markers FF30 to FF3F have no segment.
  const bool is_comment = marker == Marker::com;
  if (bytes.size() < (is_comment ? 6 : 4)) return {};
  // Only a binary comment (Rcom = 0) can contain a frame.
  return {ParseStep::valid, 2 + read_uint_at(bytes, 2, 2), expected_, is_comment && read_uint_at(bytes, 4, 2) == 0};
}

// T.800 A.4.2.
FrameBoundaryParser::ParseStep FrameBoundaryParser::read_sot(ByteSpan bytes) {
  if (bytes.size() < kSotBytes) return {};
  if (read_uint_at(bytes, 2, 2) != kSotBytes - 2) return {ParseStep::invalid};
  const u32 tile_index = read_uint_at(bytes, 4, 2);
  const u64 length = read_uint_at(bytes, 6, 4);
  const u32 tile_part_index = bytes[10];
  const bool is_in_sequence = tile_index == tile_index_ + 1
                                  ? tile_part_index == 0 || tile_part_index == tile_part_index_
                                  : tile_index <= tile_index_ && tile_part_index == tile_part_index_ + 1;
  tile_index_ = tile_index;
  tile_part_index_ = tile_part_index;
  tile_part_end_ = length == 0 ? std::nullopt : std::optional(parse_offset_ + length);
  return {.kind = ParseStep::valid,
          .length = kSotBytes,
          .next_expected = Expected::segment,
          .is_in_sequence = is_in_sequence};
}

}  // namespace j2k
