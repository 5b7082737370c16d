// The text of the COM segment that says what a codestream's samples mean. docs/stored-formats.md specifies it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "codec/api/picture_metadata.h"

namespace j2k {

inline constexpr uint16_t kLatinTextComment = 1;  // The value of Rcom (T.800 A.9.2).

// Returns ASCII text, or an empty string if every field is unspecified.
std::string format_metadata_text(const PictureMetadata& metadata);

// Returns nullopt if the text is some other comment. Unknown keys and invalid values are ignored.
std::optional<PictureMetadata> parse_metadata_text(std::string_view text);

}  // namespace j2k
