#include "tools/cudaj2k/verify/json_writer.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "tools/cudaj2k/verify/formatting.h"

namespace j2k::tool {
namespace {

std::string format_json_scalar(JsonNode* node) {
  const GType type = json_node_get_value_type(node);
  if (type == G_TYPE_STRING) return json_node_get_string(node);
  if (type == G_TYPE_BOOLEAN) return json_node_get_boolean(node) ? "yes" : "no";
  return type == G_TYPE_DOUBLE ? format_decimal(json_node_get_double(node)) : std::to_string(json_node_get_int(node));
}

// Appends the members of an object or the elements of an array, one on each line. The first line starts with `prefix`,
// and the others with as many spaces.
void append_indented_lines(JsonNode* node, std::string prefix, std::string& text) {
  const std::string indent(prefix.size(), ' ');
  if (JSON_NODE_HOLDS_VALUE(node)) {
    text += prefix + format_json_scalar(node) + "\n";
  } else if (JSON_NODE_HOLDS_ARRAY(node)) {
    JsonArray* array = json_node_get_array(node);
    for (guint index = 0; index < json_array_get_length(array); ++index)
      append_indented_lines(json_array_get_element(array, index), indent + "- ", text);
  } else {
    JsonObjectIter members;
    const gchar* name = nullptr;
    JsonNode* value = nullptr;
    json_object_iter_init_ordered(&members, json_node_get_object(node));
    while (json_object_iter_next_ordered(&members, &name, &value)) {
      std::string label = std::exchange(prefix, indent) + name;
      std::ranges::replace(label, '_', ' ');
      if (!JSON_NODE_HOLDS_VALUE(value)) text += label + ":\n";
      append_indented_lines(value, JSON_NODE_HOLDS_VALUE(value) ? label + ": " : indent + "  ", text);
    }
  }
}

}  // namespace

JsonWriter::JsonWriter() : builder_(json_builder_new()) { json_builder_begin_object(builder_.get()); }

JsonBuilder* JsonWriter::begin_value(const char* name) {
  return name ? json_builder_set_member_name(builder_.get(), name) : builder_.get();
}

void JsonWriter::add_string(const char* name, std::string_view value) {
  json_builder_add_string_value(begin_value(name), make_printable(value).c_str());
}

void JsonWriter::add_integer(const char* name, uint64_t value) {
  json_builder_add_int_value(begin_value(name), static_cast<gint64>(value));
}

void JsonWriter::add_number(const char* name, double value) { json_builder_add_double_value(begin_value(name), value); }

void JsonWriter::add_boolean(const char* name, bool value) { json_builder_add_boolean_value(begin_value(name), value); }

void JsonWriter::add_object(const char* name, const std::function<void()>& add_members) {
  json_builder_begin_object(begin_value(name));
  add_members();
  json_builder_end_object(builder_.get());
}

void JsonWriter::add_strings(const char* name, std::span<const std::string> values) {
  json_builder_begin_array(begin_value(name));
  for (const std::string& value : values) add_string(nullptr, value);
  json_builder_end_array(builder_.get());
}

Handle<JsonNode, json_node_unref> JsonWriter::take_root() {
  return Handle<JsonNode, json_node_unref>(json_builder_get_root(json_builder_end_object(builder_.get())));
}

std::string JsonWriter::finish_json() {
  return StringPtr(json_to_string(take_root().get(), TRUE)).get() + std::string("\n");
}

std::string JsonWriter::finish_text() {
  std::string text;
  append_indented_lines(take_root().get(), "", text);
  return text;
}

void print_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "could not write to standard output");
}

}  // namespace j2k::tool
