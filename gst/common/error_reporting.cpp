#include "gst/common/error_reporting.h"

#include <new>
#include <utility>

namespace j2k {
namespace {

struct BusErrorCode {
  GQuark domain;
  int code;
};

BusErrorCode to_bus_error_code(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
    case ErrorCode::format_mismatch:
      return {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS};
    case ErrorCode::truncated:
    case ErrorCode::malformed:
      return {GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE};
    case ErrorCode::unsupported:
    case ErrorCode::over_limit:
      return {GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT};
    case ErrorCode::out_of_host_memory:
    case ErrorCode::out_of_device_memory:
    case ErrorCode::device_failure:
      return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED};
    case ErrorCode::internal:
      return {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED};
  }
  std::unreachable();
}

ErrorOrigin get_exception_origin(const std::exception& exception, std::source_location catch_location) {
  if (const auto* error = dynamic_cast<const Error*>(&exception))
    return {error->get_code(), error->get_scope(), error->get_location()};
  if (dynamic_cast<const std::bad_alloc*>(&exception)) return {ErrorCode::out_of_host_memory, catch_location};
  // A foreign exception does not say what it invalidates, so it gets the widest scope.
  return {ErrorCode::internal, ErrorScope::device, catch_location};
}

// Takes ownership of `text`.
void post_bus_message(GstElement* element, GstMessageType type, BusErrorCode bus_code, gchar* text,
                      const ErrorOrigin& origin) {
  gst_element_message_full(element, type, bus_code.domain, bus_code.code, text,
                           g_strconcat("error code: ", get_error_code_name(origin.code), nullptr),
                           origin.location.file_name(), origin.location.function_name(),
                           static_cast<gint>(origin.location.line()));
}

GQuark get_last_error_quark() {
  static const GQuark quark = g_quark_from_static_string("cudaj2k-last-error");
  return quark;
}

// Stores the error on the element, and returns whether it differs from the stored one. One failed negotiation is
// noticed at several points, so all negotiation errors count as equal.
bool record_last_error(GstElement* element, const ErrorReport& error) {
  const char* key = error.is_negotiation_error ? "" : error.message.c_str();
  GST_OBJECT_LOCK(element);
  const auto* last_key = static_cast<const char*>(g_object_get_qdata(G_OBJECT(element), get_last_error_quark()));
  const bool is_new = g_strcmp0(last_key, key) != 0;
  g_object_set_qdata_full(G_OBJECT(element), get_last_error_quark(), g_strdup(key), g_free);
  GST_OBJECT_UNLOCK(element);
  return is_new;
}

}  // namespace

ErrorReport::ErrorReport(const std::exception& exception, std::source_location catch_location)
    : origin(get_exception_origin(exception, catch_location)),
      is_negotiation_error(dynamic_cast<const NegotiationError*>(&exception) != nullptr),
      message(exception.what()) {}

const char* get_error_code_name(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
      return "invalid_argument";
    case ErrorCode::format_mismatch:
      return "format_mismatch";
    case ErrorCode::truncated:
      return "truncated";
    case ErrorCode::malformed:
      return "malformed";
    case ErrorCode::unsupported:
      return "unsupported";
    case ErrorCode::over_limit:
      return "over_limit";
    case ErrorCode::out_of_host_memory:
      return "out_of_host_memory";
    case ErrorCode::out_of_device_memory:
      return "out_of_device_memory";
    case ErrorCode::device_failure:
      return "device_failure";
    case ErrorCode::internal:
      return "internal";
  }
  std::unreachable();
}

GstFlowReturn post_error(GstElement* element, const ErrorReport& error) noexcept {
  const BusErrorCode bus_code = error.is_negotiation_error ? BusErrorCode{GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION}
                                                           : to_bus_error_code(error.origin.code);
  if (record_last_error(element, error))
    post_bus_message(element, GST_MESSAGE_ERROR, bus_code, g_strdup(error.message.c_str()), error.origin);
  return error.is_negotiation_error ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_ERROR;
}

void post_flow_error(GstElement* element, GstFlowReturn flow) { GST_ELEMENT_FLOW_ERROR(element, flow); }

void clear_last_error(GstElement* element) {
  GST_OBJECT_LOCK(element);
  g_object_set_qdata(G_OBJECT(element), get_last_error_quark(), nullptr);
  GST_OBJECT_UNLOCK(element);
}

void post_warning(GstElement* element, GQuark domain, int code, const char* consequence, const ErrorReport& error) {
  post_bus_message(element, GST_MESSAGE_WARNING, {domain, code},
                   g_strconcat(consequence, ": ", error.message.c_str(), nullptr), error.origin);
}

}  // namespace j2k
