#include "lib/status.h"

#include <cstdio>

namespace j2k::lib {
namespace {

thread_local char last_error[512];  // A fixed buffer, because the error may be a failed allocation.

cudaj2k_status to_status(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
    case ErrorCode::format_mismatch:
      return CUDAJ2K_INVALID_ARGUMENT;
    case ErrorCode::truncated:
      return CUDAJ2K_TRUNCATED;
    case ErrorCode::malformed:
      return CUDAJ2K_MALFORMED;
    case ErrorCode::unsupported:
      return CUDAJ2K_UNSUPPORTED;
    case ErrorCode::over_limit:
      return CUDAJ2K_OVER_LIMIT;
    case ErrorCode::internal:
    case ErrorCode::out_of_host_memory:
      return CUDAJ2K_HOST_FAILED;
    case ErrorCode::out_of_device_memory:
    case ErrorCode::device_failure:
      break;
  }
  return CUDAJ2K_DEVICE_FAILED;
}

}  // namespace

cudaj2k_status record_error(cudaj2k_status status, const std::exception& error) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s", error.what());
  return status;
}

cudaj2k_status record_error(const Error& error) noexcept { return record_error(to_status(error.get_code()), error); }

}  // namespace j2k::lib

const char* cudaj2k_last_error() { return j2k::lib::last_error; }
