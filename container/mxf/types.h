// The basic value types of MXF (SMPTE ST 377-1, clause 4).
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codec/runtime/error.h"
#include "codec/runtime/int_math.h"

namespace j2k::mxf {

using Bytes = std::vector<u8>;

struct Rational {
  i32 numerator = 0, denominator = 1;

  constexpr bool is_positive() const { return numerator > 0 && denominator > 0; }
  bool operator==(const Rational&) const = default;
};

// Returns `numerator` / `denominator` in lowest terms, or 0/1 if that is not positive or does not fit.
Rational make_rational(i64 numerator, i64 denominator);

// A SMPTE universal label (ST 298).
struct Ul {
  static constexpr size_t kVersionIndex = 7;

  std::array<u8, 16> bytes = {};

  // Compares the first `byte_count` bytes, except the registry version.
  constexpr bool matches(const Ul& other, size_t byte_count = 16) const {
    for (size_t index = 0; index < byte_count; ++index) {
      if (index != kVersionIndex && bytes[index] != other.bytes[index]) return false;
    }
    return true;
  }
  constexpr Ul with_byte(size_t index, u32 value) const {
    Ul result = *this;
    result.bytes[index] = static_cast<u8>(value);
    return result;
  }
  // Returns "urn:smpte:ul:060e2b34.xxxxxxxx.xxxxxxxx.xxxxxxxx".
  std::string to_urn() const;
  bool operator==(const Ul&) const = default;
};

// `text` has the 12 bytes after the prefix 060e2b34, as three dotted groups of lowercase hexadecimal digits.
consteval Ul make_ul(const char (&text)[27]) {
  Ul label{{0x06, 0x0E, 0x2B, 0x34}};
  for (size_t digit_index = 0; digit_index < 24; ++digit_index) {
    const char digit = text[digit_index + digit_index / 8];
    u8& byte = label.bytes[4 + digit_index / 2];
    byte = static_cast<u8>(byte << 4 | (digit <= '9' ? digit - '0' : digit - 'a' + 10));
  }
  return label;
}

struct Uuid {
  std::array<u8, 16> bytes = {};

  // Returns a random (version 4) UUID.
  static Uuid generate();
  // Accepts 32 hexadecimal digits of either case, with or without hyphens and the prefix "urn:uuid:".
  static std::optional<Uuid> parse(std::string_view text);
  std::string to_string() const;  // Lowercase, with hyphens.
  std::string to_urn() const { return "urn:uuid:" + to_string(); }
  auto operator<=>(const Uuid&) const = default;
};

std::string to_hex(std::span<const u8> bytes);  // Lowercase.
// Returns nullopt unless `text` is exactly 32 hexadecimal digits.
std::optional<std::array<u8, 16>> parse_hex_128(std::string_view text);

}  // namespace j2k::mxf
