#include "tools/cudaj2k/common/command_line.h"

#include <cmath>
#include <format>

#include "tools/cudaj2k/common/plugin_loader.h"

namespace j2k::tool {

FrameRate parse_frame_rate(const std::string& text) {
  char* end = nullptr;
  double rate = g_ascii_strtod(text.c_str(), &end);
  if (*end == '/') rate /= g_ascii_strtod(end + 1, &end);
  if (*end != '\0' || std::isnan(rate) || rate < 0.01 || rate > 1000)
    throw UsageError(std::format("the frame rate is '{}', expected a value such as 24, 23.976 or 24000/1001", text));
  const auto integer_rate = static_cast<uint32_t>(std::lround(rate));
  if (integer_rate >= 12 && std::abs(rate - integer_rate / 1.001) < 0.005) return {integer_rate * 1000, 1001};
  gint numerator = 0, denominator = 1;
  gst_util_double_to_fraction(rate, &numerator, &denominator);
  return {static_cast<uint32_t>(numerator), static_cast<uint32_t>(denominator)};
}

CommandLine::CommandLine(const CommandDescription& command, std::span<char* const> arguments)
    : command_(command), arguments_(arguments), context_(g_option_context_new(command.operands)) {
  g_set_prgname(std::format("cudaj2k {}", command.name).c_str());
  g_option_context_set_summary(context_.get(), command.summary);
}

void CommandLine::add_flag(const char* name, const char* help, bool& value) {
  flags_.push_back({value});
  add_entry({name, 0, 0, G_OPTION_ARG_NONE, &flags_.back().parsed_value, help, nullptr});
}

// Unlike a string, a file name is not converted from the locale's character set, which fails in the C locale.
void CommandLine::add_option(const char* name, const char* value_name, const char* help,
                             std::optional<std::string>& value) {
  options_.push_back({value});
  add_entry({name, 0, 0, G_OPTION_ARG_FILENAME, static_cast<void*>(&options_.back().parsed_value), help, value_name});
}

void CommandLine::set_details(const char* text) { g_option_context_set_description(context_.get(), text); }

void CommandLine::add_entry(const GOptionEntry& entry) {
  const GOptionEntry entries[] = {entry, {}};
  g_option_context_add_main_entries(context_.get(), entries, nullptr);
}

std::vector<std::string> CommandLine::parse(size_t min_operand_count, size_t max_operand_count) {
  g_auto(GStrv) parsed_operands = nullptr;
  add_entry(
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, static_cast<void*>(&parsed_operands), nullptr, nullptr});
  std::string program_name = g_get_prgname();
  std::vector<char*> arguments = {program_name.data()};
  arguments.insert(arguments.end(), arguments_.begin(), arguments_.end());
  int argument_count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  char** argument_array = arguments.data();
  g_autoptr(GError) error = nullptr;
  if (!g_option_context_parse(context_.get(), &argument_count, &argument_array, &error))
    throw UsageError(std::format("{}; see '{} --help'", error->message, program_name));

  for (const Flag& flag : flags_) flag.value = flag.parsed_value != FALSE;
  for (const Option& option : options_) {
    if (option.parsed_value) option.value = StringPtr(option.parsed_value).get();
  }
  std::vector<std::string> operands(parsed_operands,
                                    parsed_operands + (parsed_operands ? g_strv_length(parsed_operands) : 0));
  if (operands.size() < min_operand_count || operands.size() > max_operand_count) {
    throw UsageError(std::format("'{}' takes {}, but the operand count is {}; see '{} --help'", command_.name,
                                 command_.operands, operands.size(), program_name));
  }
  load_plugin();
  return operands;
}

}  // namespace j2k::tool
