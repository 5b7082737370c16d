// Converts exceptions to status codes, so that none crosses the C API.
#pragma once

#include <exception>

#include "codec/api/runtime.h"
#include "lib/cudaj2k.h"

namespace j2k::lib {

// Both store the message for cudaj2k_last_error, and return the status.
cudaj2k_status record_error(cudaj2k_status status, const std::exception& error) noexcept;
cudaj2k_status record_error(const Error& error) noexcept;

template <class Action>
cudaj2k_status call_and_catch(Action action) noexcept try {
  return action();
} catch (const Error& error) {
  return record_error(error);
} catch (const std::exception& error) {
  return record_error(CUDAJ2K_HOST_FAILED, error);
}

template <class T>
T& require_non_null(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(ErrorCode::invalid_argument, name, " is null");
  return *pointer;
}

// Sets *result to the handle that `make` returns, or to null if it throws. `result_name` is the C parameter's name.
template <class Handle, class Make>
cudaj2k_status create_handle(Handle** result, const char* result_name, Make make) noexcept {
  return call_and_catch([&] {
    if (result == nullptr) throw Error(ErrorCode::invalid_argument, "the result parameter ", result_name, " is null");
    *result = nullptr;
    *result = make();
    return CUDAJ2K_OK;
  });
}

}  // namespace j2k::lib
