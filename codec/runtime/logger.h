// Debug messages about the codec's decisions, for the caller's log.
#pragma once

#include <functional>
#include <source_location>
#include <string>

#include "codec/runtime/text.h"

namespace j2k {

// Both callbacks are called from the codec's threads, concurrently. A default-constructed Logger discards everything.
struct Logger {
  // The first part of a message. It converts implicitly from a string literal, and records its source location.
  struct Prefix {
    Prefix(const char* text, std::source_location location = std::source_location::current())
        : text(text), location(location) {}
    const char* text;
    std::source_location location;
  };

  std::function<bool()> is_enabled;
  std::function<void(const std::source_location&, const std::string&)> write_message;

  template <class... Parts>
  void log(const Prefix& prefix, const Parts&... parts) const {
    if (is_enabled && is_enabled()) write_message(prefix.location, concatenate(prefix.text, parts...));
  }
};

}  // namespace j2k
