// Asks the elements downstream of the decoder which raw video they need.
#pragma once

#include <gst/video/video.h>

#include <cstdint>

#include "gst/common/gst_ptr.h"
#include "gst/decoder/output/output_format.h"

namespace j2k {

class OutputNegotiator {
 public:
  OutputNegotiator(GstVideoDecoder* decoder, bool has_cuda_memory, uint64_t max_pixels)
      : decoder_(decoder), has_cuda_memory_(has_cuda_memory), max_pixels_(max_pixels) {}

  // Returns the least lossy output that downstream's converters would pass through, or else that they accept. Throws
  // Error if the image has too many components for raw video, and NegotiationError if there is no output.
  OutputFormat choose_output(const SourceVideo& video);

 private:
  CapsPtr query_downstream_caps(const SourceVideo& video);

  GstVideoDecoder* decoder_;
  bool has_cuda_memory_;
  uint64_t max_pixels_;
  bool is_converting_xyz_ = false;
};

}  // namespace j2k
