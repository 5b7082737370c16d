// Runs nvJPEG2000 on one CUDA stream, one frame at a time.
#pragma once

#include <functional>
#include <memory>

#include "bench/runners/runner.h"

namespace j2k::bench {

// An instance may be used by only one thread at a time.
class NvJpeg2000Stream {
 public:
  virtual ~NvJpeg2000Stream() = default;

  virtual void submit_frame(size_t input_index) = 0;
  // Waits for the submitted frame.
  virtual Output wait_for_output() = 0;
};

// The streams from one factory share its library handle, and must not outlive the factory.
using NvJpeg2000StreamFactory = std::function<std::unique_ptr<NvJpeg2000Stream>()>;

NvJpeg2000StreamFactory make_stream_factory(const Job& job);

}  // namespace j2k::bench
