// The asynchronous DXT encoder: each picture becomes a DDS file with one texture.
#pragma once

#include "codec/api/dxt_settings.h"
#include "codec/api/encoder.h"

namespace j2k {

// Returns whether `format` is RGB or RGBA with 8 bits per sample.
bool dxt_accepts_format(const PictureFormat& format);

// The methods have the same contracts as those of Encoder.
class DxtEncoder {
 public:
  DxtEncoder(std::shared_ptr<Device> device, const PictureFormat& format,
             std::shared_ptr<Stats> stats = std::make_shared<Stats>());
  ~DxtEncoder();

  unsigned get_optimal_frames_in_flight() const;
  std::future<EncodedFrame> submit(const Picture& picture, const DxtSettings& settings = {},
                                   LaunchPolicy launch_policy = LaunchPolicy::async);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace j2k
