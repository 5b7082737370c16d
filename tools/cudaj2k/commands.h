// The commands of cudaj2k. Each parses its own options, and throws UsageError for a wrong call and any other exception
// for a fault, which main() prints.
#pragma once

#include <cstdint>

#include "tools/cudaj2k/common/command_line.h"

namespace j2k::tool {

enum class ExitStatus : uint8_t { success = 0, fault = 1, usage = 2 };

ExitStatus run_dcp(CommandLine& command_line);
ExitStatus run_imf(CommandLine& command_line);
ExitStatus run_encode(CommandLine& command_line);
ExitStatus run_decode(CommandLine& command_line);
ExitStatus run_transcode(CommandLine& command_line);
ExitStatus run_verify(CommandLine& command_line);
ExitStatus run_info(CommandLine& command_line);

}  // namespace j2k::tool
