// Adds and finds text COM segments (T.800 A.9.2) whose content differs from frame to frame.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace j2k {

inline constexpr size_t kCommentHeaderBytes = 6;  // The marker, Lcom and Rcom.
inline constexpr size_t kMaxCommentTextBytes = UINT16_MAX - 4;

// Returns a copy of the encoder's `codestream` with `text` in a segment at the end of the main header. `text` has at
// most kMaxCommentTextBytes.
std::vector<uint8_t> insert_comment(std::span<const uint8_t> codestream, std::string_view text);

// Returns the text after `prefix` in the first complete segment that starts with it and precedes the first tile-part.
// `bytes` is a codestream or a file, and may be damaged.
std::optional<std::string_view> find_comment(std::span<const uint8_t> bytes, std::string_view prefix);

}  // namespace j2k
