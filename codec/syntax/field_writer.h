// Writes the big-endian fields of boxes and ICC profiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace j2k {

struct BigEndianField {
  size_t value;
  uint32_t byte_count;
};

inline void append_fields(std::vector<uint8_t>& output, std::initializer_list<BigEndianField> fields) {
  for (auto [value, byte_count] : fields) {
    while (byte_count-- > 0) output.push_back(static_cast<uint8_t>(value >> 8 * byte_count));
  }
}

inline std::vector<uint8_t> write_fields(std::initializer_list<BigEndianField> fields) {
  std::vector<uint8_t> bytes;
  append_fields(bytes, fields);
  return bytes;
}

}  // namespace j2k
