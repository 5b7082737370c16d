// Writes the boxes that both new and transcoded files need.
#pragma once

#include <span>
#include <vector>

#include "codec/api/file_header.h"
#include "codec/syntax/field_writer.h"
#include "codec/syntax/file_format/boxes.h"

namespace j2k {

// The METH values of a colr box (T.800 I.5.3.3, T.814 D.4).
inline constexpr u32 kColrEnumerated = 1, kColrRestrictedIcc = 2, kColrParameterized = 5;

// T.800 I.4.
inline void append_box(std::vector<u8>& output, u32 type, std::span<const u8> body) {
  append_fields(output, {{kBoxHeaderBytes + body.size(), 4}, {type, 4}});
  output.insert(output.end(), body.begin(), body.end());
}

// Appends a colr box with the enumerated colour space that is nearest to `model`.
inline void append_enumerated_colr_box(std::vector<u8>& output, ColorModel model) {
  constexpr u32 kSrgb = 16, kGray = 17, kSycc = 18;
  const u32 color_space = model == ColorModel::gray ? kGray : model == ColorModel::yuv ? kSycc : kSrgb;
  append_box(output, to_box_type("colr"), write_fields({{kColrEnumerated, 1}, {0, 2}, {color_space, 4}}));
}

}  // namespace j2k
