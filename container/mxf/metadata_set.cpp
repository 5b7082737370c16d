#include "container/mxf/metadata_set.h"

#include <filesystem>

#include "codec/syntax/byte_reader.h"
#include "codec/syntax/field_writer.h"

namespace j2k::mxf {
namespace {

bool is_ascii(u8 byte) { return byte < 0x80; }

// std::filesystem::path is the standard library's only converter between UTF-8 and UTF-16 that is not deprecated. It
// throws std::system_error for invalid text.
std::string decode_utf16(std::span<const u8> bytes) {
  std::u16string units;
  for (ByteReader reader(bytes); reader.get_remaining_bytes() >= 2;) units += static_cast<char16_t>(reader.read_u16());
  try {
    return std::filesystem::path(units.substr(0, units.find(u'\0'))).string();
  } catch (const std::system_error&) {
    return "";
  }
}

std::optional<Bytes> encode_utf16(std::string_view utf8_text) {
  try {
    Bytes bytes;
    for (const char16_t unit : std::filesystem::path(utf8_text).u16string()) append_fields(bytes, {{unit, 2}});
    return bytes;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

template <class Identifier>
std::optional<Identifier> to_identifier(std::span<const u8> value) {
  Identifier identifier;
  if (value.size() != identifier.bytes.size()) return std::nullopt;
  std::ranges::copy(value, identifier.bytes.begin());
  return identifier;
}

}  // namespace

MetadataSet MetadataSet::create(SetId id) {
  MetadataSet set{id, {}};
  set.add_uuid(ItemId::instance_id, Uuid::generate());
  return set;
}

const Item* MetadataSet::find_item(ItemId item_id) const {
  const auto item = std::ranges::find(items, item_id, &Item::id);
  return item == items.end() ? nullptr : &*item;
}

std::span<const u8> MetadataSet::get_bytes(ItemId item_id) const {
  const Item* item = find_item(item_id);
  return item ? item->value : std::span<const u8>();
}

std::optional<u64> MetadataSet::get_integer(ItemId item_id) const {
  const std::span<const u8> value = get_bytes(item_id);
  if (value.empty() || value.size() != get_definition(item_id).byte_count) return std::nullopt;
  return ByteReader(value).read_uint(value.size());
}

std::optional<Rational> MetadataSet::get_rational(ItemId item_id) const {
  ByteReader reader(get_bytes(item_id));
  if (reader.get_remaining_bytes() != 8) return std::nullopt;
  return Rational{static_cast<i32>(reader.read_u32()), static_cast<i32>(reader.read_u32())};
}

std::optional<Ul> MetadataSet::get_label(ItemId item_id) const { return to_identifier<Ul>(get_bytes(item_id)); }

std::optional<Uuid> MetadataSet::get_uuid(ItemId item_id) const { return to_identifier<Uuid>(get_bytes(item_id)); }

std::string MetadataSet::get_string(ItemId item_id) const {
  const std::span<const u8> value = get_bytes(item_id);
  if (get_definition(item_id).type == ItemType::utf16_string) return decode_utf16(value);
  return {value.begin(), std::ranges::find_if(value, [](u8 byte) { return byte == 0 || !is_ascii(byte); })};
}

std::span<const MetadataSet> MetadataSet::get_children(ItemId item_id) const {
  const Item* item = find_item(item_id);
  return item ? item->children : std::span<const MetadataSet>();
}

const MetadataSet* MetadataSet::find_child(ItemId item_id, SetId child_id) const {
  const std::span<const MetadataSet> children = get_children(item_id);
  const auto child = std::ranges::find(children, child_id, &MetadataSet::id);
  return child == children.end() ? nullptr : &*child;
}

MetadataSet& MetadataSet::add_bytes(ItemId item_id, std::span<const u8> value) {
  if (value.size() > UINT16_MAX) {
    throw Error(ErrorCode::over_limit, "the MXF item ", get_definition(item_id).symbol, " has ", value.size(),
                " bytes, maximum ", UINT16_MAX);
  }
  items.push_back({item_id, {value.begin(), value.end()}, {}});
  return *this;
}

MetadataSet& MetadataSet::add_integer(ItemId item_id, u64 value) {
  return add_bytes(item_id, write_fields({{value, get_definition(item_id).byte_count}}));
}

MetadataSet& MetadataSet::add_rational(ItemId item_id, Rational value) {
  return add_bytes(item_id,
                   write_fields({{static_cast<u32>(value.numerator), 4}, {static_cast<u32>(value.denominator), 4}}));
}

MetadataSet& MetadataSet::add_string(ItemId item_id, std::string_view utf8_text) {
  const ItemDefinition& definition = get_definition(item_id);
  const bool is_utf16 = definition.type == ItemType::utf16_string;
  const std::optional<Bytes> bytes = is_utf16 ? encode_utf16(utf8_text) : Bytes(utf8_text.begin(), utf8_text.end());
  if (!bytes || (!is_utf16 && !std::ranges::all_of(*bytes, is_ascii))) {
    throw Error(ErrorCode::invalid_argument, "the text for the MXF item ", definition.symbol, " is not valid ",
                is_utf16 ? "UTF-8" : "ASCII");
  }
  return add_bytes(item_id, *bytes);
}

MetadataSet& MetadataSet::add_child(ItemId item_id, MetadataSet child) {
  if (!find_item(item_id)) add_bytes(item_id, {});
  std::ranges::find(items, item_id, &Item::id)->children.push_back(std::move(child));
  return *this;
}

}  // namespace j2k::mxf
