// Converts exceptions to bus messages and flow returns.
#pragma once

#include <gst/gst.h>

#include <exception>
#include <source_location>
#include <string>

#include "codec/api/runtime.h"

namespace j2k {

// Downstream accepts no caps that the element can produce.
class NegotiationError : public Error {
 public:
  explicit NegotiationError(const std::string& message, std::source_location location = std::source_location::current())
      : Error(ErrorOrigin(ErrorCode::invalid_argument, location), message) {}
};

// Any exception as a value, which remains valid outside the catch block.
struct ErrorReport {
  // The conversion is implicit. An exception that is not an Error has no location, and gets `catch_location`.
  ErrorReport(const std::exception& exception, std::source_location catch_location = std::source_location::current());

  ErrorOrigin origin;
  bool is_negotiation_error;
  std::string message;
};

const char* get_error_code_name(ErrorCode code);

// Posts an error message with the error's source location, and returns the corresponding flow. GStreamer
// retries a failed negotiation for each event and buffer, so a repetition of the element's last error is not posted.
GstFlowReturn post_error(GstElement* element, const ErrorReport& error) noexcept;
// Posts the error that a source posts for a fatal flow return.
void post_flow_error(GstElement* element, GstFlowReturn flow);

// Makes the element's next error count as a new one.
void clear_last_error(GstElement* element);

// Posts the warning "`consequence`: message" with the error's source location.
void post_warning(GstElement* element, GQuark domain, int code, const char* consequence, const ErrorReport& error);

// Returns the flow that `function` returns. If it throws, posts the exception and returns the error's flow.
template <class Function>
GstFlowReturn call_and_post_errors(GstElement* element, Function&& function,
                                   std::source_location location = std::source_location::current()) noexcept {
  try {
    return function();
  } catch (const std::exception& exception) {
    return post_error(element, ErrorReport(exception, location));
  }
}

// Calls `function`, which returns nothing. If it throws, posts the exception and returns false.
template <class Function>
bool try_call(GstElement* element, Function&& function,
              std::source_location location = std::source_location::current()) noexcept {
  const auto call_and_return_ok = [&] {
    function();
    return GST_FLOW_OK;
  };
  return call_and_post_errors(element, call_and_return_ok, location) == GST_FLOW_OK;
}

}  // namespace j2k
