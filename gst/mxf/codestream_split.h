// Finds the codestreams in a buffer that holds one frame.
#pragma once

#include <vector>

#include "gst/common/gst_ptr.h"

namespace j2k {

// Returns each codestream, without any boxes, as a buffer with one memory that it shares with `buffer`. Only a
// codestream that spans several memories is copied.
std::vector<BufferPtr> split_codestreams(GstBuffer* buffer);

}  // namespace j2k
