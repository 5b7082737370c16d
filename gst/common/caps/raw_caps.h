// Caps for raw video in system and CUDA memory.
#pragma once

#include <gst/video/video.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codec/api/picture.h"
#include "gst/common/caps/video_format.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

// Returns whether GStreamer's CUDA allocator supports `format`.
bool is_cuda_memory_format(GstVideoFormat format);

// Returns whether structure `index` has the CUDA memory feature explicitly, not through ANY.
bool has_cuda_memory_feature(const GstCaps* caps, guint index = 0);
// Returns whether structure `index` accepts system memory with no further feature.
bool has_system_memory_feature(const GstCaps* caps, guint index);
inline Memory get_memory_type(const GstCaps* caps) {
  return has_cuda_memory_feature(caps) ? Memory::device : Memory::host;
}

// Sets the memory feature of `caps`, which has one system-memory structure.
void set_memory(GstCaps* caps, Memory memory);

// Returns GStreamer's default colorimetry for the format and size in `info`.
GstVideoColorimetry get_default_colorimetry(const GstVideoInfo& info);

// Returns the structure's colorimetry, or the first entry if it is a list.
std::optional<GstVideoColorimetry> get_caps_colorimetry(const GstStructure* fields);

// Returns the value of a string field, or the entries of a list. Returns nothing if the field is absent.
std::vector<std::string> list_field_strings(const GstStructure* fields, const char* field);

// Moves the format field to the end. videoconvert picks the first format instead of the closest one if the format list
// is between the size and other fields.
CapsPtr move_format_field_last(const CapsPtr& caps);

// Returns one structure for each of `memories`, in order, with those of `formats` that the memory type supports. A
// memory type that supports none is omitted.
CapsPtr make_raw_caps(std::initializer_list<Memory> memories, std::span<const GstVideoFormat> formats = kVideoFormats);

}  // namespace j2k
