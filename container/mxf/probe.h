// Identifies an MXF file from its first bytes.
#pragma once

#include "container/mxf/types.h"

namespace j2k::mxf {

// The longest run-in, and a partition pack with many container labels.
inline constexpr size_t kProbeBytes = 65536 + 1024;

enum class ProbeResult : u8 {
  not_mxf,
  jpeg2000,   // The header partition lists a JPEG 2000 container.
  encrypted,  // It lists the encrypted container, which cinema picture and sound tracks use.
  other,
};

// `bytes` is the start of the file. For a file without a run-in, 1024 bytes are enough.
ProbeResult probe(std::span<const u8> bytes);

}  // namespace j2k::mxf
