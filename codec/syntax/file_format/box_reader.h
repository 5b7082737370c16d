// Reads the boxes of a file or of a superbox.
#pragma once

#include "codec/syntax/byte_reader.h"

namespace j2k {

// T.800 I.4.
struct BoxHeader {
  explicit BoxHeader(ByteReader& reader)
      : start_offset(reader.get_offset()), length(reader.read_u32()), type(reader.read_u32()) {
    if (length == 1) length = reader.read_uint(8);
  }

  ByteReader read_body(ByteReader& reader) const {
    const size_t header_bytes = reader.get_offset() - start_offset;
    if (length != 0 && length < header_bytes) {
      ByteReader({}, "box", start_offset)
          .throw_error(ErrorCode::malformed, "the length field is ", length, ", minimum ", header_bytes);
    }
    return reader.read_nested(length == 0 ? reader.get_remaining_bytes() : length - header_bytes, "box", start_offset);
  }

  size_t start_offset;
  u64 length;
  u32 type;
};

template <class Visit>
void for_each_box(ByteReader boxes, Visit visit) {
  while (boxes.get_remaining_bytes() >= 8) {
    const BoxHeader box(boxes);
    visit(box.type, box.read_body(boxes));
  }
}

}  // namespace j2k
