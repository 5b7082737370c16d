// The base of the workers that a FrameQueue runs.
#pragma once

#include <memory>

#include "codec/runtime/device.h"
#include "codec/runtime/error.h"

namespace j2k {

// A worker has one stream, and processes one batch at a time. A frame's index in the batch is its slot.
class Worker {
 public:
  void synchronize_after_error() noexcept {
    try {
      stream_->synchronize(false);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the caller reports the first error.
    }
  }

 protected:
  Worker(Device& device, Stats& stats) : stream_(device.make_stream(stats)) {}

  Stream& get_stream() const { return *stream_; }

 private:
  std::unique_ptr<Stream> stream_;
};

}  // namespace j2k
