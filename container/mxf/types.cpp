#include "container/mxf/types.h"

#include <openssl/rand.h>

#include <charconv>
#include <numeric>

namespace j2k::mxf {

Rational make_rational(i64 numerator, i64 denominator) {
  if (numerator <= 0 || denominator <= 0) return {};
  const i64 divisor = std::gcd(numerator, denominator);
  if (std::max(numerator, denominator) / divisor > INT32_MAX) return {};
  return {static_cast<i32>(numerator / divisor), static_cast<i32>(denominator / divisor)};
}

std::string to_hex(std::span<const u8> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const u8 byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

std::optional<std::array<u8, 16>> parse_hex_128(std::string_view text) {
  std::array<u8, 16> bytes = {};
  if (text.size() != 2 * bytes.size()) return std::nullopt;
  for (size_t index = 0; index < bytes.size(); ++index) {
    const char* digits = &text[2 * index];
    if (std::from_chars(digits, digits + 2, bytes[index], 16).ptr != digits + 2) return std::nullopt;
  }
  return bytes;
}

std::string Ul::to_urn() const {
  std::string digits = to_hex(bytes);
  for (const size_t position : {24, 16, 8}) digits.insert(position, ".");
  return "urn:smpte:ul:" + digits;
}

Uuid Uuid::generate() {
  Uuid uuid;
  if (RAND_bytes(uuid.bytes.data(), sizeof uuid.bytes) != 1) {
    throw Error(ErrorCode::internal, "OpenSSL's RAND_bytes failed");
  }
  uuid.bytes[6] = (uuid.bytes[6] & 0x0F) | 0x40;  // The version and the variant (RFC 9562, 5.4).
  uuid.bytes[8] = (uuid.bytes[8] & 0x3F) | 0x80;
  return uuid;
}

std::optional<Uuid> Uuid::parse(std::string_view text) {
  constexpr std::string_view kPrefix = "urn:uuid:";
  std::string digits(text.substr(text.starts_with(kPrefix) ? kPrefix.size() : 0));
  std::erase(digits, '-');
  const auto parsed = parse_hex_128(digits);
  return parsed ? std::optional(Uuid{*parsed}) : std::nullopt;
}

std::string Uuid::to_string() const {
  std::string text = to_hex(bytes);
  for (const size_t position : {20, 16, 12, 8}) text.insert(position, "-");
  return text;
}

}  // namespace j2k::mxf
