// Recognises the High-Throughput codestreams, JPH files and JPX files that GStreamer's own typefinders reject.
#pragma once

#include <gst/gst.h>

namespace j2k {

bool register_typefinder(GstPlugin* plugin);

}  // namespace j2k
