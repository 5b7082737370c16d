// The source that compositionsrc has for each of its pads.
#pragma once

#include "gst/package/source/clip_player.h"

namespace j2k {

// Returns a floating GstBaseSrc that pushes the track, and seeks in time.
GstElement* make_track_source(const char* name, std::unique_ptr<ClipPlayer> player);

}  // namespace j2k
