// Parses colr boxes, and selects one of several (T.800 I.5.3.3, T.801 M.11.7.2, T.814 D.4).
#pragma once

#include <span>
#include <string_view>

#include "codec/api/picture_metadata.h"
#include "codec/syntax/byte_reader.h"

namespace j2k {

struct ColorSpecification {
  // Takes the place of this specification if the box is usable and this is not, or if both are and the box has the
  // higher precedence. A box that is truncated or has an unknown method is ignored.
  void merge_colr_box(ByteReader body);

  PictureMetadata metadata;
  std::span<const u8> icc_profile;
  std::string_view other_color_space;  // The name of an enumerated colour space that has no ColorModel.
  bool is_inverted_bilevel = false;    // 0 is white and 1 is black.
  i32 precedence = 0;
};

}  // namespace j2k
