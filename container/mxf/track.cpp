#include "container/mxf/track.h"

#include <ranges>

namespace j2k::mxf {

u64 get_first_sample(u64 frame_index, Rational frame_rate, u32 sample_rate) {
  const __uint128_t product = __uint128_t{frame_index} * sample_rate * frame_rate.denominator;
  return static_cast<u64>((product + frame_rate.numerator / 2) / frame_rate.numerator);
}

KeyMap parse_keys(std::string_view text) {
  KeyMap keys;
  std::string compact(text);
  std::erase(compact, ' ');
  for (u32 entry_number = 1; const auto range : std::views::split(compact, ',')) {
    const std::string_view entry(range.begin(), range.end());
    const size_t colon = entry.rfind(':');
    const bool has_id = colon != std::string_view::npos;
    const std::optional<Uuid> key_id = has_id ? Uuid::parse(entry.substr(0, colon)) : Uuid{};
    const std::optional<AesKey> key = parse_hex_128(has_id ? entry.substr(colon + 1) : entry);
    if (!key_id || !key) {
      throw Error(ErrorCode::invalid_argument, "entry ", entry_number,
                  " of keys is invalid: expected KEY_ID:KEY or KEY, with a UUID and 32 hexadecimal digits");
    }
    if (!keys.emplace(*key_id, *key).second) {
      throw Error(ErrorCode::invalid_argument, "entry ", entry_number, " of keys ",
                  has_id ? "repeats a key ID" : "is a second key without a key ID");
    }
    ++entry_number;
  }
  return keys;
}

}  // namespace j2k::mxf
