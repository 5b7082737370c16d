// Elements that give pictures and sound a constant rate, no gaps, and the start time 0. They copy no samples, and pass
// every query and any kind of memory through.
#pragma once

#include <gst/video/video.h>

#include "tools/cudaj2k/common/pipeline.h"
#include "tools/cudaj2k/convert/frame_timing.h"

namespace j2k::tool {

struct PictureTimeline {
  FrameTiming timing;
  GstClockTimeDiff start_time = 0;  // The running time of the source's first frame.
  uint64_t min_frame_count = 1;     // The last frame is repeated up to this count.
};

// Takes raw or coded frames. Reports at the end how many it has repeated or dropped.
GstElement* add_picture_retimer(Pipeline& pipeline, const PictureTimeline& timeline);

// Takes interleaved samples. Removes those before the running time `start_time`, and fills gaps with silence. The
// output's sample rate is the input's times `speed`.
GstElement* add_sound_retimer(Pipeline& pipeline, GstClockTimeDiff start_time, double speed);

}  // namespace j2k::tool
