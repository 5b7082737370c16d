// Replaces nvjpeg2000_runner.cpp in a build without nvJPEG2000.
#include "bench/runners/runner.h"

namespace j2k::bench {

Baseline get_nvjpeg2000_baseline() { return {"none (built without nvJPEG2000)", nullptr}; }

}  // namespace j2k::bench
