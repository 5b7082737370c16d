// Builds a JSON object with JSON-GLib, and prints it as JSON or as indented text.
#pragma once

#include <json-glib/json-glib.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "gst/common/gst_ptr.h"

namespace j2k::tool {

// Each method adds a member to the innermost open object, or, if `name` is null, an element to the innermost open
// array.
class JsonWriter {
 public:
  JsonWriter();

  void add_string(const char* name, std::string_view value);
  void add_integer(const char* name, uint64_t value);
  void add_number(const char* name, double value);
  void add_boolean(const char* name, bool value);
  void add_object(const char* name, const std::function<void()>& add_members);

  // Adds an array that has an object for each item.
  template <class Items, class MemberAdder>
  void add_objects(const char* name, const Items& items, const MemberAdder& add_members) {
    json_builder_begin_array(begin_value(name));
    for (const auto& item : items) add_object(nullptr, [&] { add_members(item); });
    json_builder_end_array(builder_.get());
  }
  void add_strings(const char* name, std::span<const std::string> values);

  // Either method closes the outermost object, so only one may be called.
  std::string finish_json();
  std::string finish_text();

 private:
  JsonBuilder* begin_value(const char* name);
  Handle<JsonNode, json_node_unref> take_root();

  Handle<JsonBuilder, g_object_unref> builder_;
};

// Writes `text` to standard output. Throws std::system_error if that fails.
void print_output(std::string_view text);

}  // namespace j2k::tool
