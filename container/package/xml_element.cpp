#include "container/package/xml_element.h"

#include <algorithm>
#include <charconv>

#include "codec/runtime/error.h"
#include "container/mxf/types.h"
#include "container/package/reader_limits.h"
#include "container/package/xml_text.h"

namespace j2k::package {
namespace {

constexpr std::string_view kXmlSpaces = " \t\n\r";

std::string_view trim_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kXmlSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kXmlSpaces) + 1);
}

// Returns the start of `text`, for an error message.
std::string quote_value(std::string_view text) {
  constexpr size_t kMaxBytes = 64;
  return '"' + remove_non_xml_characters(std::string(text.substr(0, kMaxBytes))) + '"';
}

uint64_t parse_integer(std::string_view name, std::string_view text, uint64_t minimum, uint64_t maximum) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  const bool is_integer = error == std::errc{} && end == digits.end();
  if (!is_integer || value < minimum || value > maximum) {
    throw Error(is_integer && value > maximum ? ErrorCode::over_limit : ErrorCode::malformed, name, " is ",
                quote_value(text), ", expected an integer from ", minimum, " to ", maximum);
  }
  return value;
}

}  // namespace

XmlElement XmlElement::parse_root(pugi::xml_document& document, std::string_view bytes, std::string_view root_name) {
  const pugi::xml_parse_result result = document.load_buffer(bytes.data(), bytes.size());
  if (!result) throw Error(ErrorCode::malformed, "invalid XML at byte ", result.offset, ": ", result.description());
  const XmlElement root(document.document_element());
  if (root.get_name() != root_name)
    throw Error(ErrorCode::malformed, "the root element is ", quote_value(root.get_name()), ", expected ", root_name);
  return root;
}

std::string_view XmlElement::get_name() const {
  const std::string_view name = node_.name();
  return name.substr(name.find(':') + 1);
}

std::string_view XmlElement::get_namespace_of_root() const {
  const std::string name = node_.name();
  const size_t colon = name.find(':');
  return get_attribute(colon == std::string::npos ? "xmlns" : ("xmlns:" + name.substr(0, colon)).c_str());
}

std::optional<XmlElement> XmlElement::find_child(std::string_view name) const {
  for (const pugi::xml_node child : node_) {
    if (XmlElement(child).get_name() == name) return XmlElement(child);
  }
  return std::nullopt;
}

XmlElement XmlElement::get_child(std::string_view name) const {
  if (const std::optional<XmlElement> child = find_child(name)) return *child;
  throw Error(ErrorCode::malformed, "the element ", quote_value(get_name()), " has no ", name);
}

std::vector<XmlElement> XmlElement::list_children(std::string_view name, uint64_t max_count) const {
  std::vector<XmlElement> children;
  for (const pugi::xml_node child : node_) {
    if (child.type() != pugi::node_element || (!name.empty() && XmlElement(child).get_name() != name)) continue;
    if (children.size() == max_count)
      throw Error(ErrorCode::over_limit, get_name(), " has more than the maximum of ", max_count, " elements");
    children.emplace_back(child);
  }
  return children;
}

std::string XmlElement::get_text() const {
  std::string text;
  for (const pugi::xml_node child : node_) text += child.value();  // Comments and CDATA sections divide the text.
  return remove_non_xml_characters(text);
}

std::string XmlElement::get_trimmed_text() const { return std::string(trim_spaces(get_text())); }

std::string XmlElement::get_base64() const {
  std::string text = get_text();
  std::erase_if(text, [](char character) { return kXmlSpaces.contains(character); });
  return text;
}

uint64_t XmlElement::get_integer(uint64_t minimum, uint64_t maximum) const {
  return parse_integer(get_name(), get_trimmed_text(), minimum, maximum);
}

AssetId XmlElement::get_id() const {
  const std::string text = get_trimmed_text();
  const std::optional<AssetId> id = parse_asset_id(text);
  if (!id) throw Error(ErrorCode::malformed, get_name(), " is ", quote_value(text), ", expected a UUID");
  return *id;
}

EditRate XmlElement::get_edit_rate() const {
  const std::string text = get_trimmed_text();
  const size_t separator = text.find_first_of(kXmlSpaces);
  if (separator == std::string::npos)
    throw Error(ErrorCode::malformed, get_name(), " is ", quote_value(text), ", expected two integers");
  const auto parse_term = [&](std::string_view term) {
    return static_cast<uint32_t>(parse_integer(get_name(), trim_spaces(term), 1, kMaxRateTerm));
  };
  return {parse_term(text.substr(0, separator)), parse_term(text.substr(separator))};
}

std::optional<AssetId> parse_asset_id(std::string_view text) {
  const std::optional<mxf::Uuid> uuid = mxf::Uuid::parse(text);
  return uuid ? std::optional(uuid->to_string()) : std::nullopt;
}

}  // namespace j2k::package
