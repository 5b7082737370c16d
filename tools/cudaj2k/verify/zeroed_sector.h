// Finds a zeroed sector in the MagSgn bytes of an HT code-block, where any bytes are valid to the decoder.
#pragma once

#include <algorithm>
#include <bitset>
#include <optional>
#include <span>
#include <vector>

#include "codec/api/image_info.h"
#include "codec/api/runtime.h"

namespace j2k::tool {

// Returns whether `bytes` varies as coded detail does, and has neither a COM marker nor one that delimits coded data.
inline bool resembles_coded_detail(std::span<const u8> bytes) {
  std::bitset<256> values;
  for (const u8 byte : bytes) values.set(byte);
  const auto is_marker = [](u8 first, u8 second) { return first == 0xFF && (second == 0x64 || second >= 0x90); };
  return values.count() >= bytes.size() / 2 && std::ranges::adjacent_find(bytes, is_marker) == bytes.end();
}

// Returns an error if at least a sector of zeros interrupts coded detail. Flat areas, padding and empty packets are
// also runs of zeros, but the first two have no detail on both sides, and packet headers cannot take other values.
inline std::optional<Error> find_zeroed_sector(std::span<const u8> codestream) {
  constexpr size_t kSectorBytes = 512, kContextBytes = 48;
  for (size_t offset = kSectorBytes - 1; offset < codestream.size(); offset += kSectorBytes) {
    size_t begin = offset, end = offset;
    while (end < codestream.size() && codestream[end] == 0) ++end;
    if (end == offset) continue;
    while (begin > 0 && codestream[begin - 1] == 0) --begin;
    offset = end;
    if (end - begin < kSectorBytes || begin < kContextBytes || codestream.size() - end < kContextBytes ||
        !resembles_coded_detail(codestream.subspan(begin - kContextBytes, kContextBytes)) ||
        !resembles_coded_detail(codestream.subspan(end, kContextBytes))) {
      continue;
    }
    // Only the first such run is tested, which keeps the time linear.
    std::vector<u8> altered(codestream.begin(), codestream.end());
    std::ranges::fill(std::span(altered).subspan(begin + kContextBytes, end - begin - 2 * kContextBytes), u8{0xAA});
    if (!is_consistent(altered)) return std::nullopt;
    return Error(ErrorCode::malformed, "the ", end - begin, " bytes from byte ", begin,
                 " of the codestream are zero, in the middle of a code-block");
  }
  return std::nullopt;
}

}  // namespace j2k::tool
