// The asynchronous decoder: codestreams to pictures, with several frames in flight.
#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <span>

#include "codec/api/image_info.h"
#include "codec/api/picture.h"
#include "codec/runtime/device.h"
#include "codec/runtime/error.h"
#include "codec/runtime/launch_policy.h"
#include "codec/runtime/stats.h"

namespace j2k {

struct DecodeResult {
  // The first recoverable error. The whole picture is still written, from the valid parts of the codestream.
  std::optional<Error> codestream_error;
};

// Returns an error if `format` cannot represent `image`. `format` must have the image's size and its components (or
// three components for a gray image), none subsampled more than in the image, and floats only for floats.
std::optional<Error> check_output_format(const ImageInfo& image, const PictureFormat& format);

class Decoder {
 public:
  // Decodes codestreams for which `read_image_info` returns `image` into pictures of `format`. Samples are replicated
  // to the format's sampling, shifted up or rounded to its depth, and offset by half their range if the signedness
  // differs, unless `settings.conversion` is set. Throws Error, before any device work, if `format` cannot represent
  // `image`.
  Decoder(std::shared_ptr<Device> device, const ImageInfo& image, const PictureFormat& format,
          const DecoderSettings& settings = {}, std::shared_ptr<Stats> stats = std::make_shared<Stats>());
  // Waits for all submitted frames.
  ~Decoder();

  // Returns the number of frames in flight at which throughput peaks.
  unsigned get_optimal_frames_in_flight() const;

  // Does not block. `bytes`, in host memory, and the planes of `picture` must stay valid until the future is ready; the
  // device accesses neither after that. Invalid planes throw Error from this call. The future throws Error if no
  // picture can be decoded.
  std::future<DecodeResult> submit(std::span<const uint8_t> bytes, const Picture& picture,
                                   LaunchPolicy launch_policy = LaunchPolicy::async);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace j2k
