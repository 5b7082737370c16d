// Message formatting for errors and logs.
#pragma once

#include <sstream>
#include <string>

namespace j2k {

template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

}  // namespace j2k
