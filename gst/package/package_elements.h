// The element types of this directory.
#pragma once

#include <gst/gst.h>

namespace j2k {

inline constexpr const char* kCompositionMediaType = "application/x-composition";

GType get_dcp_sink_type();
GType get_imf_sink_type();
GType get_composition_source_type();
GType get_composition_demuxer_type();

}  // namespace j2k
