// The types of the MXF elements.
#pragma once

#include <gst/gst.h>

namespace j2k {

// What the typefinder suggests. Plain application/mxf is no subset of it, so autopluggers leave other files to
// mxfdemux.
inline constexpr const char* kJpeg2000MxfCaps = "application/mxf, essence=(string)jpeg2000";

GType get_mxf_mux_type();
GType get_mxf_demux_type();

}  // namespace j2k
