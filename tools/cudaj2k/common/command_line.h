// The options and operands of one command, parsed by GOption.
#pragma once

#include <glib.h>

#include <deque>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "codec/api/encoder_settings.h"
#include "gst/common/gst_ptr.h"

namespace j2k::tool {

// A wrong call, for which the program exits with status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Parses 25, 23.976 or 24000/1001. Throws UsageError.
FrameRate parse_frame_rate(const std::string& text);

struct CommandDescription {
  const char* name;
  const char* operands;  // As --help shows them, such as "INPUT DIRECTORY".
  const char* summary;
};

class CommandLine {
 public:
  // `arguments` are those after the command's name.
  CommandLine(const CommandDescription& command, std::span<char* const> arguments);

  // `name` has no dashes. parse() stores the result in `value`; an option's value keeps the bytes that the user typed.
  void add_flag(const char* name, const char* help, bool& value);
  void add_option(const char* name, const char* value_name, const char* help, std::optional<std::string>& value);
  // Sets the text that --help prints after the options.
  void set_details(const char* text);

  // Returns the operands, and initialises GStreamer. Throws UsageError for an unknown option, or unless there are
  // `min_operand_count` to `max_operand_count` operands. For --help, prints the help and exits.
  std::vector<std::string> parse(size_t min_operand_count, size_t max_operand_count);

 private:
  struct Flag {
    bool& value;
    gboolean parsed_value = FALSE;
  };
  struct Option {
    std::optional<std::string>& value;
    gchar* parsed_value = nullptr;
  };

  void add_entry(const GOptionEntry& entry);

  CommandDescription command_;
  std::span<char* const> arguments_;
  Handle<GOptionContext, g_option_context_free> context_;
  // GOption keeps pointers to the elements.
  std::deque<Flag> flags_;
  std::deque<Option> options_;
};

}  // namespace j2k::tool
