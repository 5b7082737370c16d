// The key and length of an MXF KLV packet (SMPTE ST 336).
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "codec/syntax/byte_reader.h"

namespace j2k {

struct MxfPacket {
  size_t header_bytes;
  u64 value_bytes;
  bool is_picture;

  // Returns whether `bytes` starts with a SMPTE universal label. Shorter input is compared up to its size.
  static bool has_key_prefix(std::span<const u8> bytes) {
    constexpr u8 kUniversalLabelPrefix[] = {0x06, 0x0E, 0x2B, 0x34};
    return std::equal(kUniversalLabelPrefix,
                      kUniversalLabelPrefix + std::min(sizeof kUniversalLabelPrefix, bytes.size()), bytes.begin());
  }

  // Returns nullopt if `bytes` ends inside the key or the length.
  static std::optional<MxfPacket> parse_header(std::span<const u8> bytes) {
    constexpr u8 kPictureElementKey[] = {0x0D, 0x01, 0x03, 0x01, 0x15};  // SMPTE ST 379.
    constexpr size_t kKeyBytes = 16;
    constexpr u64 kMaxValueBytes = u64{1} << 60;
    if (bytes.size() <= kKeyBytes) return std::nullopt;
    ByteReader ber_length(bytes.subspan(kKeyBytes));
    const u8 first_byte = ber_length.read_u8();
    const size_t extra_bytes = std::clamp(first_byte - 0x80, 0, 8);
    if (extra_bytes > ber_length.get_remaining_bytes()) return std::nullopt;
    return MxfPacket{kKeyBytes + 1 + extra_bytes,
                     first_byte < 0x80 ? first_byte : std::min(ber_length.read_uint(extra_bytes), kMaxValueBytes),
                     std::ranges::equal(bytes.subspan(8, sizeof kPictureElementKey), kPictureElementKey)};
  }
};

}  // namespace j2k
