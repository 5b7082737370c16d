// Posts the errors of the package elements, in which those of the file system are resource errors.
#pragma once

#include <system_error>

#include "gst/common/error_reporting.h"

namespace j2k {

inline GstFlowReturn post_package_error(GstElement* element, const std::exception& exception) {
  const auto* error = dynamic_cast<const std::system_error*>(&exception);
  if (!error) return post_error(element, exception);
  if (error->code() == std::errc::no_such_file_or_directory) {
    GST_ELEMENT_ERROR(element, RESOURCE, NOT_FOUND, ("%s", error->what()), (nullptr));
  } else {
    GST_ELEMENT_ERROR(element, RESOURCE, FAILED, ("%s", error->what()), (nullptr));
  }
  return GST_FLOW_ERROR;
}

// Calls `function`. If it throws, posts the exception and returns false.
template <class Function>
bool try_package_call(GstElement* element, Function&& function) {
  try {
    function();
    return true;
  } catch (const std::exception& exception) {
    post_package_error(element, exception);
    return false;
  }
}

}  // namespace j2k
