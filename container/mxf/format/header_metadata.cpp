#include "container/mxf/format/header_metadata.h"

#include <utility>

namespace j2k::mxf {
namespace {

constexpr u16 kFirstDynamicTag = 0x8000;
constexpr u32 kPrimerEntryBytes = 2 + kKeyBytes;

u16 get_tag(ItemId id) {
  const u16 static_tag = get_definition(id).tag;
  return static_tag != 0 ? static_tag : kFirstDynamicTag + std::to_underlying(id);
}

std::optional<ItemId> find_item_id(u16 tag, const Primer& primer) {
  if (const auto entry = primer.find(tag); entry != primer.end()) return entry->second;
  const std::span<const ItemDefinition> definitions = get_item_definitions();
  const auto definition = std::ranges::find(definitions, tag, &ItemDefinition::tag);
  return tag != 0 && definition != definitions.end() ? std::optional(definition->id) : std::nullopt;
}

Bytes encode_item_value(const Item& item) {
  if (item.children.empty()) return item.value;
  Bytes references;
  for (const MetadataSet& child : item.children) append_bytes(references, child.get_bytes(ItemId::instance_id));
  return get_definition(item.id).type == ItemType::strong_reference ? references : make_batch(kKeyBytes, references);
}

void append_set_tree(Bytes& output, const MetadataSet& set, Primer& used_tags) {
  append_local_set(output, set);
  for (const Item& item : set.items) {
    used_tags[get_tag(item.id)] = item.id;
    for (const MetadataSet& child : item.children) append_set_tree(output, child, used_tags);
  }
}

}  // namespace

MetadataSet parse_local_set(SetId id, std::span<const u8> value, const Primer& primer) {
  MetadataSet set{id, {}};
  for (ByteReader reader(value); reader.get_remaining_bytes() >= 4;) {
    const std::optional<ItemId> item_id = find_item_id(reader.read_u16(), primer);
    const u16 byte_count = reader.read_u16();
    if (byte_count > reader.get_remaining_bytes()) break;
    const std::span<const u8> item_value = reader.read_bytes(byte_count);
    if (item_id && !set.find_item(*item_id)) set.add_bytes(*item_id, item_value);
  }
  return set;
}

void append_local_set(Bytes& output, const MetadataSet& set) {
  Bytes value;
  for (const Item& item : set.items) {
    const Bytes item_value = encode_item_value(item);
    append_fields(value, {{get_tag(item.id), 2}, {item_value.size(), 2}});
    append_bytes(value, item_value);
  }
  append_packet(output, get_definition(set.id).key, value);
}

Bytes write_header_metadata(const MetadataSet& preface) {
  Primer used_tags;
  // The primer pack also covers the index segments.
  for (const ItemDefinition& definition : get_item_definitions()) {
    if (definition.id >= ItemId::index_edit_rate) used_tags[definition.tag] = definition.id;
  }
  Bytes sets, entries, output;
  append_set_tree(sets, preface, used_tags);
  for (const auto& [tag, id] : used_tags) {
    append_fields(entries, {{tag, 2}});
    append_bytes(entries, get_definition(id).label.bytes);
  }
  append_packet(output, kPrimerKey, make_batch(kPrimerEntryBytes, entries));
  append_bytes(output, sets);
  return output;
}

void HeaderMetadataParser::add_packet(const Packet& packet, std::span<const u8> value) {
  constexpr u64 kMaxHeaderMetadataBytes = 32 << 20;
  if (packet.kind == PacketKind::primer) {
    for (const std::span<const u8> entry : split_batch(value, kPrimerEntryBytes)) {
      ByteReader reader(entry);
      const u16 tag = reader.read_u16();
      if (tag < kFirstDynamicTag) continue;
      const Ul label = read_identifier<Ul>(reader);
      for (const ItemDefinition& definition : get_item_definitions()) {
        if (definition.label.matches(label)) primer_[tag] = definition.id;
      }
    }
    return;
  }
  for (const SetDefinition& definition : get_set_definitions()) {
    if (!definition.key.matches(packet.key)) continue;
    total_bytes_ += value.size();
    if (total_bytes_ > kMaxHeaderMetadataBytes) {
      throw Error(ErrorCode::over_limit, "the MXF header metadata exceeds ", kMaxHeaderMetadataBytes, " bytes");
    }
    MetadataSet set = parse_local_set(definition.id, value, primer_);
    if (set.id == SetId::preface) {
      preface_ = std::move(set);
    } else if (const std::optional<Uuid> instance_id = set.get_uuid(ItemId::instance_id)) {
      sets_.emplace(*instance_id, std::move(set));
    }
  }
}

MetadataSet HeaderMetadataParser::take_preface() {
  if (!preface_) throw Error(ErrorCode::malformed, "the MXF header metadata has no preface");
  resolve_references(*preface_, 0);
  return std::move(*preface_);
}

void HeaderMetadataParser::resolve_references(MetadataSet& set, u32 depth) {
  constexpr u32 kMaxSetDepth = 16;
  for (Item& item : set.items) {
    const ItemType type = get_definition(item.id).type;
    if (type != ItemType::strong_reference && type != ItemType::strong_reference_batch) continue;
    Bytes references = std::exchange(item.value, {});
    if (depth == kMaxSetDepth) continue;
    if (type == ItemType::strong_reference) references = make_batch(kKeyBytes, references);
    for (const std::span<const u8> reference : split_batch(references, kKeyBytes)) {
      ByteReader reader(reference);
      auto node = sets_.extract(read_identifier<Uuid>(reader));
      if (node.empty()) continue;
      resolve_references(node.mapped(), depth + 1);
      item.children.push_back(std::move(node.mapped()));
    }
  }
}

}  // namespace j2k::mxf
