// Converts between PictureTrack and the RGBA and CDCI descriptors (SMPTE ST 377-1, annexes F and G).
#pragma once

#include "container/mxf/format/header_segments.h"
#include "container/mxf/writer.h"

namespace j2k::mxf {

inline constexpr u8 kFullFrame = 0, kSeparateFields = 1, kMixedFields = 3, kSegmentedFrame = 4;

// `picture` has all its fields. The result lacks the items that all file descriptors have.
MetadataSet make_picture_descriptor(const PictureTrack& picture, const HeaderSegments& main_header, Flavor flavor);
Ul get_picture_container(const PictureTrack& picture, Flavor flavor);

bool is_jpeg2000_descriptor(const MetadataSet& descriptor);
// It does not set `metadata.unit`, which only the essence shows reliably.
PictureTrack parse_picture_descriptor(const MetadataSet& descriptor);

}  // namespace j2k::mxf
