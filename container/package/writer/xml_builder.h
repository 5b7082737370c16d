// Builds XML elements whose text is escaped when the document is serialised.
#pragma once

#include <pugixml.hpp>
#include <sstream>
#include <string>

#include "container/mxf/types.h"

namespace j2k::package {

inline const std::string kSmpteUri = "http://www.smpte-ra.org/";

// The methods that start with `add` return this element, and `append_child` returns the child.
class XmlBuilder {
 public:
  explicit XmlBuilder(pugi::xml_node node) : node_(node) {}

  XmlBuilder append_child(const std::string& name) { return XmlBuilder(node_.append_child(name.c_str())); }

  // The text is the concatenation of `parts`.
  template <class... Parts>
  XmlBuilder add_text(const Parts&... parts) {
    node_.text().set(concatenate(parts...).c_str());
    return *this;
  }

  template <class... Parts>
  XmlBuilder add_child(const std::string& name, const Parts&... text_parts) {
    append_child(name).add_text(text_parts...);
    return *this;
  }

  XmlBuilder add_id(const mxf::Uuid& id = mxf::Uuid::generate()) { return add_child("Id", id.to_urn()); }
  XmlBuilder add_rational(const std::string& name, mxf::Rational value) {
    return add_child(name, value.numerator, ' ', value.denominator);
  }

  XmlBuilder add_attribute(const char* name, const std::string& value) {
    node_.append_attribute(name).set_value(value.c_str());
    return *this;
  }

 private:
  pugi::xml_node node_;
};

class XmlOutputDocument {
 public:
  XmlOutputDocument(const std::string& root_name, const std::string& namespace_uri) {
    XmlBuilder(document_.append_child(pugi::node_declaration))
        .add_attribute("version", "1.0")
        .add_attribute("encoding", "UTF-8");
    XmlBuilder(document_).append_child(root_name).add_attribute("xmlns", namespace_uri);
  }

  XmlBuilder get_root() { return XmlBuilder(document_.document_element()); }

  std::string to_string() const {
    std::ostringstream text;
    document_.save(text, "  ", pugi::format_default, pugi::encoding_utf8);
    return text.str();
  }

 private:
  pugi::xml_document document_;
};

}  // namespace j2k::package
