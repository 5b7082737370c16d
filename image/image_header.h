// The description of an image file's samples, for any file format.
#pragma once

#include <span>
#include <string>

#include "codec/api/picture.h"
#include "codec/api/picture_metadata.h"
#include "codec/api/runtime.h"

namespace j2k {

// What a file states about the colours of its samples.
struct ColorLabels {
  PictureMetadata metadata;
  // Names a stated colour space that has no codes in PictureMetadata, or is empty.
  std::string unidentified_color_space = {};
};

struct ImageHeader {
  PictureFormat format;  // Gray or RGB, with optional opacity. No component is subsampled.
  ColorLabels labels;
  double pixel_aspect_ratio = 1;
  bool has_premultiplied_alpha = false;
};

// Whether reading had to limit a floating-point sample above 1.
enum class Clipping : u8 { none, clipped };

// Throws Error unless an image of this size may be allocated.
void check_image_size(i64 width, i64 height);

// Returns a format of one plane, whose pixels have `samples_per_pixel` samples of `depth` bits. The first
// `component_count` are the components. A sample of more than 8 bits lies in the low bits of a little-endian word.
PictureFormat make_interleaved_format(FrameSize size, u32 component_count, u32 samples_per_pixel, u32 depth);

// Returns a format with a plane for each component. RGB has the plane order G, B, R of raw video.
PictureFormat make_planar_format(FrameSize size, u32 component_count, u32 depth);

inline bool has_alpha(const PictureFormat& format) { return format.components.size() % 2 == 0; }

// Returns text such as "1920x1080 10-bit RGB, big-endian".
std::string describe_image_format(const PictureFormat& format);

// Returns the size of the memory that make_contiguous_picture needs.
size_t get_contiguous_picture_bytes(const PictureFormat& format);
// Returns a picture whose planes follow each other in `memory`, with rows aligned to 4 bytes.
Picture make_contiguous_picture(const PictureFormat& format, u8* memory);

inline u8* get_row(const Plane& plane, size_t row_index) { return plane.data + row_index * plane.pitch; }

}  // namespace j2k
