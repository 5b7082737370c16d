// cudaj2k: makes, reads and verifies JPEG 2000 files and packages with the plugin's elements. See docs/cudaj2k.md.
#include <algorithm>
#include <array>
#include <clocale>
#include <cstdio>
#include <format>
#include <string_view>
#include <utility>

#include "tools/cudaj2k/commands.h"
#include "tools/cudaj2k/common/interruption.h"
#include "tools/cudaj2k/common/progress_bar.h"

namespace j2k::tool {
namespace {

struct Command {
  CommandDescription description;
  ExitStatus (*run)(CommandLine&);
};

constexpr std::array kCommands = {
    Command{{"dcp", "INPUT DIRECTORY", "Make a Digital Cinema Package."}, run_dcp},
    Command{{"imf", "INPUT DIRECTORY", "Make an IMF package (App 2E)."}, run_imf},
    Command{{"encode", "INPUT OUTPUT [PROPERTY=VALUE...]", "Encode to MXF or to JPEG 2000 files."}, run_encode},
    Command{{"decode", "INPUT OUTPUT [PROPERTY=VALUE...]", "Decode to images or to a proxy movie."}, run_decode},
    Command{{"transcode", "INPUT OUTPUT [PROPERTY=VALUE...]", "Convert between Part 1 and HT without loss."},
            run_transcode},
    Command{{"verify", "INPUT", "Check a package or a file, and decode every frame."}, run_verify},
    Command{{"info", "INPUT", "Describe a package or a file."}, run_info},
};

void print_usage(std::FILE* stream) {
  std::string text = "Usage:\n  cudaj2k COMMAND [OPTION...] OPERAND...\n\nCommands:\n";
  for (const auto& [description, run] : kCommands)
    text += std::format("  {:<9} {:<32}  {}\n", description.name, description.operands, description.summary);
  text +=
      "\nINPUT is a movie, an image, a sequence such as frame%06d.dpx, an MXF file or a package.\n"
      "'cudaj2k COMMAND --help' lists a command's options, and 'cudaj2k --version' prints the version.\n"
      "The exit status is 0 on success, 1 for a fault in the input or the job, and 2 for a wrong call.\n";
  std::fputs(text.c_str(), stream);
}

ExitStatus run_program(std::span<char* const> arguments) {
  if (arguments.empty()) {
    print_usage(stderr);
    return ExitStatus::usage;
  }
  const std::string_view name = arguments[0];
  if (name == "--help" || name == "-h") {
    print_usage(stdout);
    return ExitStatus::success;
  }
  if (name == "--version") {
    std::puts("cudaj2k " VERSION);
    return ExitStatus::success;
  }
  const auto* command = std::ranges::find(kCommands, name, [](const Command& entry) { return entry.description.name; });
  if (command == kCommands.end()) throw UsageError(std::format("unknown command '{}'; see 'cudaj2k --help'", name));
  CommandLine command_line(command->description, arguments.subspan(1));
  return command->run(command_line);
}

}  // namespace
}  // namespace j2k::tool

int main(int argc, char** argv) {
  using namespace j2k::tool;
  // GOption converts its help to the locale's character set.
  std::setlocale(LC_CTYPE, "");
  install_signal_handlers();
  try {
    return std::to_underlying(run_program({argv + 1, argv + argc}));
  } catch (const UsageError& error) {
    print_message(error.what());
    return std::to_underlying(ExitStatus::usage);
  } catch (const std::exception& error) {
    print_message(error.what());
    return std::to_underlying(ExitStatus::fault);
  }
}
