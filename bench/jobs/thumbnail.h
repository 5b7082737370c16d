// Compares frames that differ in size, pixel format and colour space. It shares no arithmetic with the codec's
// conversion.
#pragma once

#include "bench/jobs/clip.h"

namespace j2k::bench {

// The mean colour of each cell of a grid, as 16-bit full-range R'G'B' for a BT.1886 display.
struct Thumbnail {
  FrameSize source_size;   // The size of the job's source. It determines the black bars that are omitted.
  FrameSize nominal_size;  // It determines the grid. With --shrink, it is smaller than a movie's `source_size`.
  Samples samples;
};

// Uses the first frame of `clip`, which shows a picture of `source_size` with square pixels.
Thumbnail make_thumbnail(const Clip& clip, FrameSize source_size, FrameSize nominal_size);

}  // namespace j2k::bench
