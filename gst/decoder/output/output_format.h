// Chooses the least lossy output among the raw video that a set of caps allows.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "gst/decoder/output/output_color.h"
#include "gst/decoder/output/source_video.h"

namespace j2k {

struct OutputFormat {
  GstVideoFormat format = GST_VIDEO_FORMAT_UNKNOWN;
  Memory memory = Memory::host;
  OutputGeometry geometry;
  OutputColor color;
  bool keeps_samples = false;  // The output has every colour sample of the stream, though perhaps at another depth.
  // No raw format has the stream's sampling. Its samples are then replicated, since interpolation would lose them.
  bool replicates_samples = false;

  bool operator==(const OutputFormat&) const = default;
};

struct OutputOptions {
  bool has_cuda_memory = false;
  // Also considers the formats that only a converter can write, and gives no result if one of them is the least lossy.
  bool defers_to_converter = false;
};

// Returns nullopt if `caps` allow no output. Throws NegotiationError if they allow only colorimetries to which the
// video cannot be converted.
std::optional<OutputFormat> choose_output_format(const SourceVideo& video, const GstCaps* caps, OutputOptions options);

}  // namespace j2k
