// The `keys` property: AES keys by key ID.
#pragma once

#include <optional>
#include <string>

#include "container/mxf/track.h"
#include "gst/common/properties.h"

namespace j2k {

inline GParamSpec* make_keys_spec() {
  return g_param_spec_string("keys", "Keys",
                             "The AES keys of encrypted tracks, separated by commas: KEY_ID:KEY with a UUID and 32 "
                             "hexadecimal digits, or KEY for any ID",
                             nullptr, kMutableInReady);
}

inline mxf::KeyMap parse_keys(const std::optional<std::string>& text) { return mxf::parse_keys(text.value_or("")); }

}  // namespace j2k
