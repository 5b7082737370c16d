// Typed access to XML elements. Names are local names, since each version of a standard has its own namespace.
#pragma once

#include <cstdint>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "container/package/composition.h"

namespace j2k::package {

// The functions that return no optional value throw Error if the child is missing or its value is invalid.
class XmlElement {
 public:
  explicit XmlElement(pugi::xml_node node) : node_(node) {}

  // Parses `bytes` into `document`, and returns its root, which must be named `root_name`.
  static XmlElement parse_root(pugi::xml_document& document, std::string_view bytes, std::string_view root_name);

  std::string_view get_name() const;
  std::string_view get_namespace_of_root() const;
  std::string_view get_attribute(const char* name) const { return node_.attribute(name).value(); }

  std::optional<XmlElement> find_child(std::string_view name) const;
  XmlElement get_child(std::string_view name) const;
  XmlElement get_child_or_empty(std::string_view name) const {
    return find_child(name).value_or(XmlElement(pugi::xml_node()));
  }
  // Returns the child elements named `name`, or all if it is empty. Throws Error if there are more than `max_count`.
  std::vector<XmlElement> list_children(std::string_view name, uint64_t max_count) const;

  std::string get_text() const;  // Valid UTF-8.
  std::string get_trimmed_text() const;
  std::string get_base64() const;
  uint64_t get_integer(uint64_t minimum, uint64_t maximum) const;
  AssetId get_id() const;
  EditRate get_edit_rate() const;

 private:
  pugi::xml_node node_;
};

}  // namespace j2k::package
