// The asynchronous encoder: pictures to codestreams, with several frames in flight.
#pragma once

#include <cstddef>
#include <future>
#include <memory>

#include "codec/api/encoder_settings.h"
#include "codec/api/picture.h"
#include "codec/runtime/device.h"
#include "codec/runtime/launch_policy.h"
#include "codec/runtime/logger.h"
#include "codec/runtime/stats.h"

namespace j2k {

// A codestream in host memory. It may outlive the encoder, and any number may be kept.
struct EncodedFrame {
  Allocation data;
  size_t size = 0;
};

class Encoder {
 public:
  // Throws Error, before any device work, if `format` and `settings` are incompatible.
  Encoder(std::shared_ptr<Device> device, const PictureFormat& format, const EncoderSettings& settings,
          std::shared_ptr<Stats> stats = std::make_shared<Stats>(), Logger logger = {});
  // Waits for all submitted frames.
  ~Encoder();

  // Returns the number of frames in flight at which throughput peaks.
  unsigned get_optimal_frames_in_flight() const;

  // Does not block. The planes of `picture` must stay valid and unchanged until the future is ready. Invalid arguments
  // throw Error from this call, and device failures throw from the future.
  std::future<EncodedFrame> submit(const Picture& picture, RateTarget rate = {},
                                   LaunchPolicy launch_policy = LaunchPolicy::async);

  // Returns the Rsiz (profile and levels) of frames encoded at `rate`. Throws Error if `submit` would reject `rate`.
  uint16_t get_rsiz(RateTarget rate = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace j2k
