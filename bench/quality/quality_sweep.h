// Measures rate-distortion curves and generation loss on several classes of content. See docs/quality.md.
#pragma once

#include "bench/inputs/pictures.h"
#include "bench/options.h"

namespace j2k::bench {

// Returns whether cudaj2k met every size limit.
bool run_quality_sweep(const Options& options, SourcePictures& pictures);

}  // namespace j2k::bench
