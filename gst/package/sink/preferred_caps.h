// The caps that the package sinks ask upstream for.
#pragma once

#include "gst/common/gst_ptr.h"

namespace j2k {

// Returns the container sizes, starting with the one for the raw video that is upstream of `sink_pad`, if any.
CapsPtr make_dcp_picture_caps(GstPad* sink_pad, bool is_stereoscopic);

// Restricts the result of a caps query to `preferred`, unless that leaves nothing. Input that cannot comply then gets
// an error that names the cause, instead of a failed negotiation.
void prefer_caps(GstQuery* query, const CapsPtr& preferred);

}  // namespace j2k
