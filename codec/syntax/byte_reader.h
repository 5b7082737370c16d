// The bounds-checked reader through which all header parsing goes.
#pragma once

#include <span>

#include "codec/runtime/error.h"
#include "codec/runtime/int_math.h"

namespace j2k {

constexpr u32 to_box_type(const char (&name)[5]) { return name[0] << 24 | name[1] << 16 | name[2] << 8 | name[3]; }

// Reads big-endian fields. An error message gives the `name` of the structure and its offset in the frame's buffer.
class ByteReader {
 public:
  explicit ByteReader(std::span<const u8> data, const char* name = "codestream", size_t offset = 0)
      : remaining_(data), name_(name), start_offset_(offset), offset_(offset) {}

  size_t get_offset() const { return offset_; }
  size_t get_remaining_bytes() const { return remaining_.size(); }
  std::span<const u8> get_remaining_data() const { return remaining_; }

  u8 read_u8() { return read_bytes(1)[0]; }
  u16 read_u16() { return read_uint(2); }
  u32 read_u32() { return read_uint(4); }
  u64 read_uint(size_t byte_count) {
    u64 value = 0;
    for (const u8 byte : read_bytes(byte_count)) value = value << 8 | byte;
    return value;
  }
  bool starts_with(u16 code) const {
    return get_remaining_bytes() >= 2 && (remaining_[0] << 8 | remaining_[1]) == code;
  }

  std::span<const u8> read_bytes(size_t byte_count) {
    if (byte_count > get_remaining_bytes()) throw_overrun(byte_count);
    const std::span<const u8> bytes = remaining_.first(byte_count);
    remaining_ = remaining_.subspan(byte_count);
    offset_ += byte_count;
    return bytes;
  }

  // Consumes `byte_count` bytes, as declared by a length field, and returns a reader over them. Reading past its end is
  // a malformed error, not a truncation. Errors report `name` and `start_offset`.
  ByteReader read_nested(size_t byte_count, const char* name, size_t start_offset) {
    ByteReader nested(remaining_.first(std::min(byte_count, get_remaining_bytes())), name, offset_);
    nested.start_offset_ = start_offset;
    nested.overrun_code_ = ErrorCode::malformed;
    if (byte_count > get_remaining_bytes()) {
      nested.throw_error(overrun_code_, "the length field declares a body of ", byte_count, " bytes, but only ",
                         get_remaining_bytes(), " remain");
    }
    read_bytes(byte_count);
    return nested;
  }

  // Returns a reader over the segment body after the marker just read. The length field counts itself (T.800 A.1).
  ByteReader read_segment(const char* name) {
    const size_t start_offset = offset_ - 2;
    const size_t length = read_u16();
    if (length < 2) {
      ByteReader({}, name, start_offset)
          .throw_error(ErrorCode::malformed, "the length field is ", length, ", minimum 2");
    }
    return read_nested(length - 2, name, start_offset);
  }

  template <class... Parts>
  [[nodiscard]] Error make_error(ErrorCode code, const Parts&... parts) const {
    const char* prefix = code == ErrorCode::truncated ? "truncated " : code == ErrorCode::malformed ? "malformed " : "";
    return Error(code, prefix, name_, " at byte ", start_offset_, ": ", parts...);
  }
  template <class... Parts>
  [[noreturn]] void throw_error(ErrorCode code, const Parts&... parts) const {
    throw make_error(code, parts...);
  }
  template <class... Parts>
  void require(bool condition, const Parts&... parts) const {
    if (!condition) throw_error(ErrorCode::malformed, parts...);
  }

 private:
  [[noreturn]] void throw_overrun(size_t byte_count) const {
    throw_error(overrun_code_, "a field at byte ", offset_, " requires ", byte_count, " bytes, but only ",
                get_remaining_bytes(), " remain");
  }

  std::span<const u8> remaining_;
  const char* name_;
  size_t start_offset_, offset_;
  ErrorCode overrun_code_ = ErrorCode::truncated;
};

}  // namespace j2k
