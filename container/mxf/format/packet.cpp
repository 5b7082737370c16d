#include "container/mxf/format/packet.h"

#include <cstring>
#include <utility>

#include "codec/syntax/mxf_packet.h"
#include "container/mxf/dictionary.h"

namespace j2k::mxf {
namespace {

constexpr size_t kPartitionKindIndex = 13, kPartitionStatusIndex = 14;

// Returns the position of the first key in `bytes` that satisfies `predicate`.
std::optional<size_t> find_key_if(std::span<const u8> bytes, bool (*predicate)(const Ul&)) {
  for (size_t position = 0; position + kKeyBytes <= bytes.size(); ++position) {
    const void* match = memmem(&bytes[position], bytes.size() - position, kFillKey.bytes.data(), 4);
    if (!match) break;
    position = static_cast<const u8*>(match) - bytes.data();
    ByteReader reader(bytes.subspan(position));
    if (reader.get_remaining_bytes() >= kKeyBytes && predicate(read_identifier<Ul>(reader))) return position;
  }
  return std::nullopt;
}

}  // namespace

Partition::Kind get_partition_kind(const Ul& key) {
  return static_cast<Partition::Kind>(key.bytes[kPartitionKindIndex]);
}

PacketKind classify_key(const Ul& key) {
  if (key.matches(kElementKey, 12)) return PacketKind::element;
  if (key.matches(kEncryptedKey)) return PacketKind::encrypted;
  if (key.matches(kFillKey)) return PacketKind::fill;
  if (key.matches(kPrimerKey)) return PacketKind::primer;
  const Ul& index_key = get_definition(SetId::index_segment).key;
  if (key.matches(index_key)) return PacketKind::index_segment;
  // The system item of a content package can be a local set too.
  if (key.matches(index_key, 6) && key.bytes[10] != kElementKey.bytes[10]) return PacketKind::local_set;
  const Partition::Kind kind = get_partition_kind(key);
  const bool is_partition = key.matches(kPartitionKey, kPartitionKindIndex) && kind >= Partition::Kind::header &&
                            kind <= Partition::Kind::footer;
  return is_partition ? PacketKind::partition : PacketKind::other;
}

u32 get_track_number(const Ul& element_key) { return ByteReader(std::span(element_key.bytes).last(4)).read_u32(); }

std::optional<Packet> parse_packet_header(std::span<const u8> bytes, u64 offset) {
  constexpr u8 kMaxFirstLengthByte = 0x88;
  const std::optional<MxfPacket> header = MxfPacket::parse_header(bytes);
  if (!header || !MxfPacket::has_key_prefix(bytes) || bytes[kKeyBytes] > kMaxFirstLengthByte) return std::nullopt;
  ByteReader reader(bytes);
  const Ul key = read_identifier<Ul>(reader);
  return Packet{key, classify_key(key), offset, offset + header->header_bytes, header->value_bytes};
}

std::optional<size_t> find_next_key(std::span<const u8> bytes) {
  return find_key_if(bytes, [](const Ul& key) {
    const PacketKind kind = classify_key(key);
    return kind != PacketKind::other && kind != PacketKind::local_set;
  });
}

std::optional<size_t> find_header_partition(std::span<const u8> bytes) {
  return find_key_if(bytes.first(std::min(bytes.size(), kMaxRunInBytes + kKeyBytes)), [](const Ul& key) {
    return classify_key(key) == PacketKind::partition && get_partition_kind(key) == Partition::Kind::header;
  });
}

void append_packet_header(Bytes& output, const Ul& key, u64 value_bytes, bool has_long_length) {
  const u32 length_bytes = has_long_length || value_bytes >> 24 != 0 ? 7 : 3;
  append_bytes(output, key.bytes);
  append_fields(output, {{0x80 + length_bytes, 1}, {value_bytes, length_bytes}});
}

void append_packet(Bytes& output, const Ul& key, std::span<const u8> value) {
  append_packet_header(output, key, value.size());
  append_bytes(output, value);
}

Bytes make_batch(u32 element_bytes, std::span<const u8> elements) {
  Bytes batch = write_fields({{elements.size() / element_bytes, 4}, {element_bytes, 4}});
  append_bytes(batch, elements);
  return batch;
}

Bytes make_label_batch(std::span<const Ul> labels) {
  Bytes elements;
  for (const Ul& label : labels) append_bytes(elements, label.bytes);
  return make_batch(kKeyBytes, elements);
}

std::vector<std::span<const u8>> split_batch(std::span<const u8> batch, size_t min_element_bytes) {
  std::vector<std::span<const u8>> elements;
  if (batch.size() < 8) return elements;
  ByteReader reader(batch);
  const u32 element_count = reader.read_u32(), element_bytes = reader.read_u32();
  if (element_bytes < min_element_bytes) return elements;
  while (elements.size() < element_count && reader.get_remaining_bytes() >= element_bytes) {
    elements.push_back(reader.read_bytes(element_bytes));
  }
  return elements;
}

Partition Partition::parse(const Packet& packet, std::span<const u8> value) {
  ByteReader reader(value, "MXF partition pack", packet.value_offset);
  Partition partition;
  partition.kind = get_partition_kind(packet.key);
  partition.status = packet.key.bytes[kPartitionStatusIndex];
  reader.read_u16();  // MajorVersion.
  partition.minor_version = reader.read_u16();
  reader.read_u32();  // KAGSize.
  for (u64* field : {&partition.offset, &partition.previous_offset, &partition.footer_offset, &partition.header_bytes,
                     &partition.index_bytes}) {
    *field = reader.read_uint(8);
  }
  partition.index_sid = reader.read_u32();
  partition.body_offset = reader.read_uint(8);
  partition.body_sid = reader.read_u32();
  partition.operational_pattern = read_identifier<Ul>(reader);
  for (const std::span<const u8> element : split_batch(reader.get_remaining_data(), kKeyBytes)) {
    ByteReader element_reader(element);
    partition.containers.push_back(read_identifier<Ul>(element_reader));
  }
  return partition;
}

Bytes Partition::serialize() const {
  Bytes value = write_fields({{1, 2}, {minor_version, 2}, {1, 4}});
  for (const u64 field : {offset, previous_offset, footer_offset, header_bytes, index_bytes}) {
    append_fields(value, {{field, 8}});
  }
  append_fields(value, {{index_sid, 4}, {body_offset, 8}, {body_sid, 4}});
  append_bytes(value, operational_pattern.bytes);
  append_bytes(value, make_label_batch(containers));
  const Ul key = kPartitionKey.with_byte(kPartitionKindIndex, std::to_underlying(kind));
  Bytes output;
  append_packet(output, key.with_byte(kPartitionStatusIndex, status), value);
  return output;
}

}  // namespace j2k::mxf
