// Times the transfers and the hashing that a job cannot avoid, each alone.
#pragma once

#include "bench/jobs/job_sources.h"

namespace j2k::bench {

// Copies frames of `frame_bytes` between pinned memory and the device.
Measurement measure_bus_copy(Machine& machine, CopyKind kind, size_t frame_bytes);
// Reads the image files of `source` on all cores, or its MXF file or picture track frame by frame on one.
Measurement measure_file_reading(const JobSource& source, Seconds duration);
// Writes frames of `spec.frame_bytes` from one thread, as a sink does: to one file for a container, and otherwise to
// one each.
Measurement measure_file_writing(const RunSpec& spec, const WorkDirectory& directory, Seconds duration);
// Computes one SHA-1 over frames of `frame_bytes` in memory.
Measurement measure_hashing(size_t frame_bytes, Seconds duration);

}  // namespace j2k::bench
