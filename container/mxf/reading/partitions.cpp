#include "container/mxf/reading/partitions.h"

#include "container/mxf/format/header_metadata.h"
#include "container/mxf/format/index_table.h"

namespace j2k::mxf {
namespace {

// The essence of one partition.
struct EssenceRange {
  u64 stream_offset, file_offset, byte_count;
};

// Returns the file offsets, or none unless they ascend and are all inside `ranges`.
std::vector<u64> to_file_offsets(IndexTable index, std::span<const EssenceRange> ranges) {
  std::vector<u64> offsets = std::move(index.stream_offsets);
  if (offsets.empty() && index.edit_unit_bytes > kKeyBytes) {
    // The segments' durations can be 0, so the essence gives the count.
    u64 total_bytes = 0;
    for (const EssenceRange& range : ranges) total_bytes += range.byte_count;
    offsets.resize(total_bytes / index.edit_unit_bytes);
    for (size_t position = 0; position < offsets.size(); ++position)
      offsets[position] = position * index.edit_unit_bytes;
  }
  u64 previous_offset = 0;
  for (u64& offset : offsets) {
    while (ranges.size() > 1 && ranges[1].stream_offset <= offset) ranges = ranges.subspan(1);
    if (ranges.empty() || offset < ranges[0].stream_offset || offset - ranges[0].stream_offset >= ranges[0].byte_count)
      return {};
    offset = offset - ranges[0].stream_offset + ranges[0].file_offset;
    if (offset <= previous_offset) return {};
    previous_offset = offset;
  }
  return offsets;
}

}  // namespace

void throw_not_mxf() {
  throw Error(ErrorCode::malformed, "the file is not MXF: it has no complete header partition pack in its first ",
              kMaxRunInBytes, " bytes");
}

void throw_truncated_metadata() {
  throw Error(ErrorCode::truncated, "the MXF file is truncated: it ends inside its header metadata, or has no essence");
}

PartitionList::PartitionList(SourceInput& input, u64 file_bytes) : input_(input), file_bytes_(file_bytes) {
  header_offset_ = find_header_partition(input_.read(0, kMaxRunInBytes + kKeyBytes)).value_or(file_bytes_);
  const std::optional<Entry> header = read_entry(0);
  if (!header) throw_not_mxf();
  entries_ = {*header};
  if (!read_random_index()) follow_previous_offsets();
  if (entries_.size() == 1 && header->pack.status != Partition::kClosedComplete) walk_partitions();
}

// `offset` counts from the header partition.
std::optional<PartitionList::Entry> PartitionList::read_entry(u64 offset) {
  constexpr u64 kFixedPackBytes = 80;  // The container labels that follow are not needed.
  if (offset >= file_bytes_ - header_offset_) return std::nullopt;
  offset += header_offset_;
  const std::span<const u8> bytes = input_.read(offset, kMaxPacketHeaderBytes + kFixedPackBytes);
  const std::optional<Packet> packet = parse_packet_header(bytes, offset);
  if (!packet || packet->kind != PacketKind::partition) return std::nullopt;
  const std::span<const u8> value = bytes.subspan(packet->value_offset - offset);
  if (value.size() < kFixedPackBytes || packet->value_bytes < kFixedPackBytes) return std::nullopt;
  return Entry{Partition::parse(*packet, value.first(kFixedPackBytes)), offset, packet->get_end_offset()};
}

bool PartitionList::read_random_index() {
  constexpr u64 kEntryBytes = 12, kMaxRandomIndexBytes = 16 << 20;
  const u64 pack_bytes = ByteReader(input_.read(file_bytes_ - 4, 4)).read_u32();
  if (pack_bytes > std::min(file_bytes_, kMaxRandomIndexBytes)) return false;
  const Essence pack = input_.read_essence(file_bytes_ - pack_bytes, pack_bytes);
  const std::optional<Packet> packet = parse_packet_header(pack.bytes, 0);
  if (!packet || !packet->key.matches(kRandomIndexKey)) return false;
  for (ByteReader reader(pack.bytes.subspan(packet->value_offset)); reader.get_remaining_bytes() >= kEntryBytes;) {
    reader.read_u32();  // BodySID.
    const std::optional<Entry> entry = read_entry(reader.read_uint(8));
    if (entry && entry->offset > entries_.back().offset) entries_.push_back(*entry);
  }
  return entries_.size() > 1;
}

void PartitionList::follow_previous_offsets() {
  u64 offset = entries_[0].pack.footer_offset;
  while (offset != 0) {
    const std::optional<Entry> entry = read_entry(offset);
    if (!entry) break;
    entries_.push_back(*entry);
    offset = entry->pack.previous_offset < offset ? entry->pack.previous_offset : 0;
  }
  std::reverse(entries_.begin() + 1, entries_.end());
}

void PartitionList::walk_partitions() {
  PacketWalker walker(input_, entries_[0].content_offset);
  while (const std::optional<Packet> packet = walker.read_packet()) {
    if (packet->kind != PacketKind::partition) continue;
    if (const std::optional<Entry> entry = read_entry(packet->offset - header_offset_)) entries_.push_back(*entry);
  }
}

MetadataSet PartitionList::read_preface(MetadataCopy copy) {
  const bool is_header_final = entries_[0].pack.status == Partition::kClosedComplete;
  size_t position = is_header_final == (copy == MetadataCopy::preferred) ? 0 : entries_.size() - 1;
  while (position > 0 && entries_[position].pack.header_bytes == 0) --position;
  HeaderMetadataParser parser;
  PacketWalker walker(input_, entries_[position].offset);
  walker.read_packet();  // The partition pack.
  while (const std::optional<Packet> packet = walker.read_packet()) {
    if (ends_header_metadata(*packet)) return parser.take_preface();
    if (is_header_metadata(*packet)) parser.add_packet(*packet, input_.read(packet->value_offset, packet->value_bytes));
  }
  if (walker.is_truncated()) throw_truncated_metadata();
  return parser.take_preface();
}

std::optional<std::vector<u64>> PartitionList::read_index(bool is_clip) {
  IndexTable index;
  bool has_segments = false, is_consistent = true;
  std::vector<EssenceRange> ranges;
  for (size_t position = 0; position < entries_.size(); ++position) {
    const Entry& entry = entries_[position];
    const bool has_essence = entry.pack.body_sid != 0 && entry.pack.status != Partition::kGenericStream;
    if (!has_essence && entry.pack.index_bytes == 0) continue;
    const u64 end_offset = position + 1 < entries_.size() ? entries_[position + 1].offset : file_bytes_;
    u64 offset = entry.content_offset;
    // The essence starts after the header metadata, the index and their fill.
    while (offset < end_offset) {
      const std::optional<Packet> packet = parse_packet_header(input_.read(offset, kMaxPacketHeaderBytes), offset);
      if (!packet || packet->is_essence() || packet->kind == PacketKind::other) break;
      if (packet->kind == PacketKind::index_segment) {
        has_segments = true;
        const u64 byte_count = std::min({packet->value_bytes, kMaxSetBytes, end_offset - offset});
        is_consistent &= index.add_segment(input_.read(packet->value_offset, byte_count));
      }
      offset = packet->get_end_offset();
    }
    if (has_essence && offset < end_offset) ranges.push_back({entry.pack.body_offset, offset, end_offset - offset});
  }
  if (!has_segments) return std::nullopt;
  if (!is_consistent) return std::vector<u64>();
  return is_clip ? std::move(index.stream_offsets) : to_file_offsets(std::move(index), ranges);
}

}  // namespace j2k::mxf
