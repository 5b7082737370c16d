// The two fields of an interlaced frame as separate pictures.
#pragma once

#include <gst/video/video.h>

#include "codec/api/picture.h"

namespace j2k {

// Throws Error if the height is odd.
PictureFormat get_field_format(PictureFormat frame);

// Ends each plane where the next one starts, so that its size shows whether it has a row beyond those of the frame.
Picture limit_plane_sizes(Picture picture);

// Returns `frame`, marked as progressive if it belongs to a mixed stream and `buffer` lacks the INTERLACED flag.
Picture get_frame_picture(Picture frame, const GstVideoInfo& info, const GstBuffer* buffer);

// Returns a view of field `index` (0 or 1, in temporal order). An unknown `order` means top field first.
Picture get_field_picture(Picture frame, GstVideoFieldOrder order, int index);

// Copies the INTERLACED, TFF and RFF buffer flags.
void copy_interlace_flags(GstBuffer* destination, const GstBuffer* source);

}  // namespace j2k
