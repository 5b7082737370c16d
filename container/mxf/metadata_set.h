// Header metadata as a tree: each strong reference is replaced by the sets that it refers to.
#pragma once

#include "container/mxf/dictionary.h"

namespace j2k::mxf {

struct MetadataSet;

struct Item {
  ItemId id;
  Bytes value;                        // As in the file: see ItemType. Empty for a strong reference.
  std::vector<MetadataSet> children;  // The targets of a strong reference.
};

// A parsed set has only the items and children that the dictionary defines, in file order and each item once.
struct MetadataSet {
  // Creates a set with a new InstanceID.
  static MetadataSet create(SetId id);

  // A getter returns nullopt, or an empty value, if the item is absent or its size is wrong.
  const Item* find_item(ItemId item_id) const;
  std::span<const u8> get_bytes(ItemId item_id) const;
  std::optional<u64> get_integer(ItemId item_id) const;  // The bits of any type that has a `byte_count`.
  std::optional<Rational> get_rational(ItemId item_id) const;
  std::optional<Ul> get_label(ItemId item_id) const;
  std::optional<Uuid> get_uuid(ItemId item_id) const;
  std::string get_string(ItemId item_id) const;  // In UTF-8, up to the first null character.
  std::span<const MetadataSet> get_children(ItemId item_id) const;
  const MetadataSet* find_child(ItemId item_id, SetId child_id) const;

  // These append an item, and return the set.
  MetadataSet& add_bytes(ItemId item_id, std::span<const u8> value);
  MetadataSet& add_integer(ItemId item_id, u64 value);
  MetadataSet& add_rational(ItemId item_id, Rational value);
  MetadataSet& add_label(ItemId item_id, const Ul& value) { return add_bytes(item_id, value.bytes); }
  MetadataSet& add_uuid(ItemId item_id, const Uuid& value) { return add_bytes(item_id, value.bytes); }
  MetadataSet& add_string(ItemId item_id, std::string_view utf8_text);
  // Appends `child` to the item's children, and creates the item if necessary.
  MetadataSet& add_child(ItemId item_id, MetadataSet child);

  SetId id = SetId::preface;
  std::vector<Item> items;
};

}  // namespace j2k::mxf
