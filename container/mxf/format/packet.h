// KLV packets (SMPTE ST 336), batches and partition packs (ST 377-1, clause 7).
#pragma once

#include "codec/syntax/byte_reader.h"
#include "codec/syntax/field_writer.h"
#include "container/mxf/format/labels.h"

namespace j2k::mxf {

inline constexpr size_t kKeyBytes = 16, kMaxPacketHeaderBytes = kKeyBytes + 9;
inline constexpr size_t kShortPacketHeaderBytes = kKeyBytes + 4;  // As written for a value of under 16 MiB.
inline constexpr size_t kMaxRunInBytes = 65536;

enum class PacketKind : u8 { partition, primer, index_segment, local_set, fill, element, encrypted, other };

PacketKind classify_key(const Ul& key);
u32 get_track_number(const Ul& element_key);

struct Packet {
  u64 get_end_offset() const { return value_offset + value_bytes; }
  bool is_essence() const { return kind == PacketKind::element || kind == PacketKind::encrypted; }

  Ul key;
  PacketKind kind = PacketKind::other;
  u64 offset = 0, value_offset = 0, value_bytes = 0;
};

// `bytes` starts at `offset` in the file. Returns nullopt unless it starts with a complete key and length.
std::optional<Packet> parse_packet_header(std::span<const u8> bytes, u64 offset);
// Returns the position of the first key of a partition pack, index segment, fill or essence packet.
std::optional<size_t> find_next_key(std::span<const u8> bytes);
// `bytes` is the start of a file. Returns the size of its run-in, or nullopt if it has no header partition.
std::optional<size_t> find_header_partition(std::span<const u8> bytes);

inline void append_bytes(Bytes& output, std::span<const u8> bytes) {
  output.insert(output.end(), bytes.begin(), bytes.end());
}
void append_packet_header(Bytes& output, const Ul& key, u64 value_bytes, bool has_long_length = false);
void append_packet(Bytes& output, const Ul& key, std::span<const u8> value);

Bytes make_batch(u32 element_bytes, std::span<const u8> elements);
Bytes make_label_batch(std::span<const Ul> labels);
// Returns the elements that `batch` really has, or none if they have fewer than `min_element_bytes`.
std::vector<std::span<const u8>> split_batch(std::span<const u8> batch, size_t min_element_bytes);

template <class Identifier>
Identifier read_identifier(ByteReader& reader) {
  Identifier identifier;
  std::ranges::copy(reader.read_bytes(identifier.bytes.size()), identifier.bytes.begin());
  return identifier;
}

struct Partition {
  enum class Kind : u8 { header = 2, body, footer };
  static constexpr u8 kOpenIncomplete = 1, kClosedComplete = 4, kGenericStream = 0x11;

  // Throws Error if `value` is too short.
  static Partition parse(const Packet& packet, std::span<const u8> value);
  Bytes serialize() const;

  Kind kind = Kind::header;
  u8 status = kClosedComplete;
  u16 minor_version = 3;
  u64 offset = 0, previous_offset = 0, footer_offset = 0;  // From the header partition's key.
  u64 header_bytes = 0, index_bytes = 0;
  u32 index_sid = 0;
  u64 body_offset = 0;
  u32 body_sid = 0;
  Ul operational_pattern;
  std::vector<Ul> containers;
};

Partition::Kind get_partition_kind(const Ul& key);

}  // namespace j2k::mxf
