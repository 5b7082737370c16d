// Plane offsets for a GstVideoCropMeta.
#pragma once

#include <gst/video/video.h>

namespace j2k {

// Returns whether a crop may start at any column, which is false for formats that pack pixels in groups.
bool can_crop_at_any_column(const GstVideoInfo& info);

// Returns the byte offset of the crop's top-left corner in `plane`, rounded down to a whole chroma sample. Throws Error
// if crop.x is inside a packed pixel group.
gsize compute_crop_offset(const GstVideoCropMeta& crop, const GstVideoInfo& info, guint plane, gint stride);

}  // namespace j2k
