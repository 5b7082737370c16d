#include "tools/cudaj2k/common/interruption.h"

#include <atomic>
#include <csignal>
#include <cstring>

#include "codec/api/runtime.h"

namespace j2k::tool {
namespace {

std::atomic<int> received_signal_number = 0;

}  // namespace

void install_signal_handlers() {
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto previous_handler = std::signal(signal_number, [](int number) { received_signal_number = number; });
    if (signal_number == SIGHUP && previous_handler == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // As under nohup.
  }
  for (const int signal_number : {SIGPIPE, SIGXFSZ}) std::signal(signal_number, SIG_IGN);
}

void throw_if_interrupted() {
  if (const int signal_number = received_signal_number)
    throw Error(ErrorCode::device_failure, "interrupted by signal ", signal_number, " (", strsignal(signal_number),
                ")");
}

}  // namespace j2k::tool
