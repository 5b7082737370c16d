#include "container/package/writer/descriptor_xml.h"

#include <map>

namespace j2k::package {
namespace {

// Consumes big-endian numbers from the value of an item.
class ItemValueCursor {
 public:
  explicit ItemValueCursor(std::span<const u8> bytes) : bytes_(bytes) {}

  bool is_at_end() const { return bytes_.empty(); }
  void skip_batch_header() { read_number(8); }
  u64 read_number(size_t byte_count) {
    u64 value = 0;
    for (; byte_count > 0 && !is_at_end(); --byte_count, bytes_ = bytes_.subspan(1)) value = value << 8 | bytes_[0];
    return value;
  }

 private:
  std::span<const u8> bytes_;
};

const char* get_enumerator_symbol(mxf::ItemType type, u64 value) {
  using enum mxf::ItemType;
  static const std::map<mxf::ItemType, std::map<u64, const char*>> kSymbols = {
      {boolean, {{0, "False"}, {1, "True"}}},
      {frame_layout, {{0, "FullFrame"}, {1, "SeparateFields"}, {2, "OneField"}, {3, "MixedFields"}}},
      {color_siting,
       {{0, "CoSiting"},
        {1, "Averaging"},
        {2, "ThreeTap"},
        {3, "Quincunx"},
        {4, "Rec601"},
        {5, "LineAlternating"},
        {6, "VerticalMidpoint"},
        {255, "UnknownSiting"}}},
      {scanning_direction, {{0, "ScanningDirection_LeftToRightTopToBottom"}}},
      {field_number, {{1, "FieldOne"}, {2, "FieldTwo"}}},
      {rgba_layout,
       {{0, "CompNull"},
        {'R', "CompRed"},
        {'G', "CompGreen"},
        {'B', "CompBlue"},
        {'A', "CompAlpha"},
        {'Y', "CompLuma"},
        {'U', "CompColorDifferenceU"},
        {'V', "CompColorDifferenceV"}}},
  };
  return kSymbols.at(type).at(value);
}

void add_chromaticity(XmlBuilder element, ItemValueCursor& cursor) {
  element.add_child("r2:X", cursor.read_number(2));
  element.add_child("r2:Y", cursor.read_number(2));
}

XmlBuilder append_set_xml(XmlBuilder parent, const mxf::MetadataSet& set);

void add_item_value(XmlBuilder element, const mxf::MetadataSet& set, const mxf::Item& item) {
  using enum mxf::ItemType;
  ItemValueCursor cursor(item.value);
  switch (const mxf::ItemType type = mxf::get_definition(item.id).type) {
    case unsigned_integer:
      element.add_text(cursor.read_number(8));
      break;
    case signed_integer: {
      const u64 bits = cursor.read_number(8);
      element.add_text(item.value.size() == 4 ? static_cast<i32>(bits) : static_cast<i64>(bits));
      break;
    }
    case boolean:
    case frame_layout:
    case color_siting:
    case scanning_direction:
    case field_number:
      element.add_text(get_enumerator_symbol(type, cursor.read_number(1)));
      break;
    case rational: {
      const mxf::Rational value = set.get_rational(item.id).value();
      element.add_text(value.numerator, '/', value.denominator);
      break;
    }
    case label:
      element.add_text(set.get_label(item.id).value().to_urn());
      break;
    case uuid:
      element.add_text(set.get_uuid(item.id).value().to_urn());
      break;
    case utf16_string:
    case ascii_string:
      element.add_text(set.get_string(item.id));
      break;
    case bytes:
      element.add_text(mxf::to_hex(item.value));
      break;
    case int32_batch:
      for (cursor.skip_batch_header(); !cursor.is_at_end();)
        element.add_child("r2:Int32", static_cast<i32>(cursor.read_number(4)));
      break;
    case rgba_layout:
      while (!cursor.is_at_end()) {
        XmlBuilder component = element.append_child("r2:RGBAComponent");
        component.add_child("r2:Code", get_enumerator_symbol(type, cursor.read_number(1)));
        component.add_child("r2:ComponentSize", cursor.read_number(1));
      }
      break;
    case component_sizing_batch:
      for (cursor.skip_batch_header(); !cursor.is_at_end();) {
        XmlBuilder sizing = element.append_child("r2:J2KComponentSizing");
        for (const char* name : {"r2:Ssiz", "r2:XRSiz", "r2:YRSiz"}) sizing.add_child(name, cursor.read_number(1));
      }
      break;
    case extended_capabilities: {
      XmlBuilder list = element.add_child("r2:Pcap", cursor.read_number(4)).append_child("r2:Ccapi");
      for (cursor.skip_batch_header(); !cursor.is_at_end();) list.add_child("r2:UInt16", cursor.read_number(2));
      break;
    }
    case color_primary:
      add_chromaticity(element, cursor);
      break;
    case three_color_primaries:
      while (!cursor.is_at_end()) add_chromaticity(element.append_child("r2:ColorPrimary"), cursor);
      break;
    case strong_reference:
    case strong_reference_batch:
      for (const mxf::MetadataSet& child : item.children) append_set_xml(element, child);
      break;
  }
}

XmlBuilder append_set_xml(XmlBuilder parent, const mxf::MetadataSet& set) {
  XmlBuilder element = parent.append_child(concatenate("r0:", mxf::get_definition(set.id).symbol));
  for (const mxf::Item& item : set.items)
    add_item_value(element.append_child(concatenate("r1:", mxf::get_definition(item.id).symbol)), set, item);
  return element;
}

}  // namespace

void append_descriptor_xml(XmlBuilder parent, const mxf::MetadataSet& descriptor) {
  append_set_xml(parent, descriptor)
      .add_attribute("xmlns:r0", kSmpteUri + "reg/395/2014/13/1/aaf")
      .add_attribute("xmlns:r1", kSmpteUri + "reg/335/2012")
      .add_attribute("xmlns:r2", kSmpteUri + "reg/2003/2012");
}

}  // namespace j2k::package
