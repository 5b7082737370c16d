// Builds JP2 boxes by hand (T.800 I.4).
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace j2k::test {

using Bytes = std::vector<uint8_t>;

inline Bytes join(const std::vector<Bytes>& chunks) {
  Bytes result;
  for (const Bytes& chunk : chunks) result.insert(result.end(), chunk.begin(), chunk.end());
  return result;
}

inline Bytes to_big_endian_bytes(uint64_t value, int byte_count) {
  Bytes bytes;
  while (byte_count-- > 0) bytes.push_back(value >> 8 * byte_count);
  return bytes;
}

inline Bytes to_ascii_bytes(std::string_view characters) { return {characters.begin(), characters.end()}; }

// The form of a box's length: LBox, the 64-bit XLBox, or LBox = 0 for a box that extends to the end of the file.
enum class BoxLength : uint8_t { normal, extended, zero };

inline Bytes make_jp2_box(std::string_view type, const Bytes& body, BoxLength length = BoxLength::normal) {
  if (length == BoxLength::extended)
    return join({to_big_endian_bytes(1, 4), to_ascii_bytes(type), to_big_endian_bytes(body.size() + 16, 8), body});
  return join({to_big_endian_bytes(length == BoxLength::zero ? 0 : body.size() + 8, 4), to_ascii_bytes(type), body});
}

}  // namespace j2k::test
