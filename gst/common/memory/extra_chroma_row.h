// The chroma row that an interlaced frame has beyond those of its codestream.
//
// Chroma rows alternate between the fields, so 486 lines of 4:2:0 have 244 of them, while a codestream of that height
// has 243. The last row is stored in a COM segment: "cudaj2k-chroma:1 WIDTHxHEIGHT DEPTH ", then the Cb and the Cr
// samples, each as ceil(DEPTH / 4) hexadecimal digits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "codec/api/picture.h"

namespace j2k {

// Returns whether an interlaced frame of `format` has the extra row.
bool has_extra_chroma_row(const PictureFormat& format);

// Returns the size of the segment. Throws Error if the row does not fit in one.
size_t get_chroma_segment_size(const PictureFormat& format);

// Returns the text of the segment. It is empty if the buffer lacks the row, as GStreamer's CUDA memory does.
std::string format_extra_chroma_row(const Picture& picture, const PictureFormat& format);

// Completes a decoded interlaced frame, if it has the extra row. Without a segment for this frame size in `codestream`,
// the previous row of the same field is repeated.
void restore_extra_chroma_row(const Picture& picture, const PictureFormat& format, std::span<const uint8_t> codestream);

}  // namespace j2k
