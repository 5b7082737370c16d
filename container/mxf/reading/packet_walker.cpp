#include "container/mxf/reading/packet_walker.h"

#include <utility>

#include "codec/syntax/markers.h"
#include "codec/syntax/mxf_packet.h"

namespace j2k::mxf {
namespace {

constexpr size_t kEocBytes = 2;

}  // namespace

bool ends_with_eoc(std::span<const u8> bytes) {
  return bytes.size() >= kEocBytes && ByteReader(bytes.last(kEocBytes)).starts_with(static_cast<u16>(Marker::eoc));
}

std::string Gap::describe() const {
  return concatenate("the MXF file is damaged: ", byte_count, " bytes at offset ", offset, " belong to no packet");
}

// Leaves `search_offset_` at the first key before `end_offset`, or else at `end_offset` or the end of the file.
PacketWalker::SearchResult PacketWalker::search_key(u64 end_offset) {
  constexpr size_t kSearchBlockBytes = 4096;
  u64& position = search_offset_.value();
  while (position < end_offset) {
    if (is_in_gap_) input_.release(position - std::min<u64>(position, kEocBytes));
    const size_t start_count = std::min<u64>(kSearchBlockBytes, end_offset - position);
    const auto block = input_.peek(position, start_count + kKeyBytes - 1);
    if (!block) return SearchResult::waiting;
    if (const std::optional<size_t> key_position = find_next_key(*block)) {
      position += *key_position;
      return SearchResult::found;
    }
    position += std::min(start_count, block->size());
    if (block->size() <= start_count) break;
  }
  return SearchResult::not_found;
}

bool PacketWalker::skip_gap() {
  if (search_key(end_offset_) == SearchResult::waiting) return false;
  const u64 gap_end = search_offset_.value_or(0);
  if (!gap_) gap_ = Gap{.offset = offset_, .follows_eoc = follows_eoc_};
  gap_->byte_count = gap_end - gap_->offset;
  gap_->ends_with_eoc = gap_end - offset_ >= kEocBytes &&
                        ends_with_eoc(input_.peek(gap_end - kEocBytes, kEocBytes).value_or(std::span<const u8>()));
  offset_ = gap_end;
  search_offset_.reset();
  is_in_gap_ = false;
  return true;
}

// Checking a length buffers the whole packet of a pushed stream, which a clip is too long for.
bool PacketWalker::is_length_trusted(const Packet& packet) const {
  if (trusts_lengths_ && packet.get_end_offset() <= end_offset_) return true;
  if (packet.kind != PacketKind::element) return false;
  const u8 item_type = packet.key.bytes[12], element_type = packet.key.bytes[14];
  return item_type == kSoundItem && (element_type == kWaveClip || element_type == kAes3Clip);
}

// A length is right if a key or the end of the file follows. Otherwise the packet ends at the first key inside it, if
// there is one. Returns false if the input has to wait.
bool PacketWalker::check_length(WalkStep& step) {
  Packet& packet = step.packet.value();
  // Only a file's first element can be a picture clip. It is one if no key follows soon.
  const bool may_be_clip = packet.kind == PacketKind::element && !has_seen_element_;
  const u64 end_offset =
      packet.value_offset + std::min(packet.value_bytes, may_be_clip ? kMaxInspectedBytes : kMaxFramePacketBytes);
  if (!search_offset_) {
    const auto bytes = input_.peek(end_offset - kEocBytes, kEocBytes + kMaxPacketHeaderBytes);
    if (!bytes) return false;
    const bool is_complete = bytes->size() >= kEocBytes && end_offset == packet.get_end_offset();
    follows_eoc_ = is_complete && ends_with_eoc(bytes->first(kEocBytes));
    if (is_complete && MxfPacket::has_key_prefix(bytes->subspan(kEocBytes))) return true;
    search_offset_ = packet.value_offset;
  }
  const SearchResult result = search_key(end_offset);
  if (result == SearchResult::waiting) return false;
  const u64 actual_end_offset = std::exchange(search_offset_, std::nullopt).value_or(0);
  if (may_be_clip && actual_end_offset == end_offset) return true;
  step.is_cut = actual_end_offset < packet.get_end_offset();
  ends_inside_packet_ = result == SearchResult::not_found && actual_end_offset < end_offset;
  packet.value_bytes = actual_end_offset - packet.value_offset;
  return true;
}

std::optional<WalkStep> PacketWalker::read_step() {
  WalkStep step;
  while (!step.packet) {
    if (is_in_gap_ && !skip_gap()) return std::nullopt;
    if (offset_ >= end_offset_) break;
    input_.release(offset_);
    const auto bytes = input_.peek(offset_, kMaxPacketHeaderBytes);
    if (!bytes) return std::nullopt;
    if (bytes->empty()) break;
    step.packet = parse_packet_header(*bytes, offset_);
    if (step.packet) continue;
    if (bytes->size() < kMaxPacketHeaderBytes && MxfPacket::has_key_prefix(*bytes)) {
      ends_inside_packet_ = true;
      break;
    }
    is_in_gap_ = true;
    search_offset_ = offset_ + 1;
  }
  if (step.packet) {
    if (!is_length_trusted(*step.packet) && !check_length(step)) return std::nullopt;
    const Packet& packet = *step.packet;
    offset_ = packet.get_end_offset();
    has_seen_element_ |= packet.kind == PacketKind::element;
    has_footer_ |= packet.kind == PacketKind::partition && get_partition_kind(packet.key) == Partition::Kind::footer;
  }
  step.gap = std::exchange(gap_, std::nullopt);
  return step;
}

}  // namespace j2k::mxf
