// The codec's exception type.
#pragma once

#include <cstdint>
#include <source_location>
#include <stdexcept>

#include "codec/runtime/text.h"

namespace j2k {

// Two errors have different codes if the user responds to them differently.
enum class ErrorCode : uint8_t {
  invalid_argument,      // The caller's settings or buffers are invalid.
  format_mismatch,       // The codestream is valid, but differs from the image that the decoder was created for.
  truncated,             // The codestream ends early.
  malformed,             // The codestream violates the standard.
  unsupported,           // The codestream is valid, but uses a feature that this codec does not implement.
  over_limit,            // The job exceeds a documented limit.
  out_of_host_memory,    // An allocation of pageable or pinned host memory failed.
  out_of_device_memory,  // An allocation of device memory failed.
  device_failure,        // The device is missing, or a call to it failed.
  internal,              // An invariant of the codec does not hold.
};

// What an error invalidates.
enum class ErrorScope : uint8_t {
  frame,   // One frame. Other frames can succeed.
  stream,  // Every frame with the same settings and format.
  device,  // All work that is in flight on the device.
};

constexpr ErrorScope get_default_scope(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
      return ErrorScope::stream;
    case ErrorCode::out_of_host_memory:
    case ErrorCode::out_of_device_memory:
    case ErrorCode::device_failure:
      return ErrorScope::device;
    default:
      return ErrorScope::frame;
  }
}

// It converts implicitly from a code, so `Error(ErrorCode::malformed, ...)` records the caller's source location.
struct ErrorOrigin {
  ErrorOrigin(ErrorCode code, std::source_location location = std::source_location::current())
      : ErrorOrigin(code, get_default_scope(code), location) {}
  ErrorOrigin(ErrorCode code, ErrorScope scope, std::source_location location = std::source_location::current())
      : code(code), scope(scope), location(location) {}

  ErrorCode code;
  ErrorScope scope;
  std::source_location location;
};

class Error : public std::runtime_error {
 public:
  // The message is the concatenation of `parts`.
  template <class... Parts>
  explicit Error(const ErrorOrigin& origin, const Parts&... parts)
      : std::runtime_error(concatenate(parts...)), origin_(origin) {}

  ErrorCode get_code() const { return origin_.code; }
  bool is_out_of_memory() const {
    return origin_.code == ErrorCode::out_of_host_memory || origin_.code == ErrorCode::out_of_device_memory;
  }
  ErrorScope get_scope() const { return origin_.scope; }
  const std::source_location& get_location() const { return origin_.location; }

 private:
  ErrorOrigin origin_;
};

}  // namespace j2k
