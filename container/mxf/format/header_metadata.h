// Converts between a tree of sets and its primer pack and local sets (SMPTE ST 377-1, clause 9).
#pragma once

#include <map>

#include "container/mxf/format/packet.h"
#include "container/mxf/metadata_set.h"

namespace j2k::mxf {

// No primer pack, set or index segment that the readers use is larger.
inline constexpr u64 kMaxSetBytes = 1 << 20;

inline bool is_header_metadata(const Packet& packet) {
  return (packet.kind == PacketKind::primer || packet.kind == PacketKind::local_set) &&
         packet.value_bytes <= kMaxSetBytes;
}
inline bool ends_header_metadata(const Packet& packet) {
  return packet.is_essence() || packet.kind == PacketKind::partition || packet.kind == PacketKind::index_segment;
}

using Primer = std::map<u16, ItemId>;  // The dynamic tags.

// Leaves strong references in Item::value. Ignores unknown items, repeated items, and an item that `value` cuts off.
MetadataSet parse_local_set(SetId id, std::span<const u8> value, const Primer& primer = {});

// Appends a set that has only static tags and no children.
void append_local_set(Bytes& output, const MetadataSet& set);

// Returns the primer pack, followed by `preface` and its descendants.
Bytes write_header_metadata(const MetadataSet& preface);

class HeaderMetadataParser {
 public:
  // Takes the primer pack and then the local sets. Throws Error if they exceed the size limit.
  void add_packet(const Packet& packet, std::span<const u8> value);
  // Returns the preface with its descendants. Throws Error if there is none.
  MetadataSet take_preface();

 private:
  void resolve_references(MetadataSet& set, u32 depth);

  Primer primer_;
  std::map<Uuid, MetadataSet> sets_;  // A set leaves when it is first referred to, so the result is a tree.
  std::optional<MetadataSet> preface_;
  u64 total_bytes_ = 0;
};

}  // namespace j2k::mxf
