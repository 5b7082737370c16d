// The jp2c box around a codestream in a buffer.
#pragma once

#include <gst/gst.h>

#include "codec/api/file_header.h"

namespace j2k {

// Prepends the box header as a separate GstMemory, so that the codestream is not copied.
void prepend_box_header(GstBuffer* codestream);
// Returns 1 if the buffer's first GstMemory is such a header, otherwise 0.
guint get_data_memory_index(GstBuffer* buffer);

}  // namespace j2k
