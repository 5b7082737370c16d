// Turns SIGINT, SIGTERM and SIGHUP into an exception, so that destructors remove partial output.
#pragma once

namespace j2k::tool {

// main() calls it. It also ignores SIGPIPE and SIGXFSZ, so that the write fails instead.
void install_signal_handlers();

// Throws Error if one of the signals has arrived. It is thread-safe, and cheap enough to call for every frame.
void throw_if_interrupted();

}  // namespace j2k::tool
