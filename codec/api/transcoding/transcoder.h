// The asynchronous transcoder: changes a codestream's block coder between Part 1 and HT, and no coefficient.
#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <span>

#include "codec/api/encoder.h"
#include "codec/api/image_info.h"

namespace j2k {

// What surrounds a codestream: nothing, a jp2c box, or a JP2 or JPH file.
enum class Wrapping : uint8_t { as_source, none, box, file };

struct TranscoderSettings {
  BlockCoder coder = BlockCoder::ht;        // That of the output. The input may have either coder, or both.
  uint64_t max_pixels = kDefaultMaxPixels;  // Larger images are rejected before any allocation.
  // These two fields determine the size limit of a frame that returns to its Part 1 profile, as in ProfileTarget.
  FrameRate frame_rate = {};
  bool is_stereoscopic = false;
  // If a file's boxes are dropped, their colour labels move to the COM segment. New boxes state `container_metadata`,
  // unless the codestream has labels of its own. These two fields are those of ExternalLabels.
  Wrapping wrapping = Wrapping::as_source;
  PictureMetadata container_metadata = {};
  bool is_still_file = true;

  bool operator==(const TranscoderSettings&) const = default;
};

class Transcoder {
 public:
  // `image`, from `read_image_info`, only determines the batch size: frames may differ from it and from each other.
  Transcoder(std::shared_ptr<Device> device, const ImageInfo& image, const TranscoderSettings& settings = {},
             std::shared_ptr<Stats> stats = std::make_shared<Stats>());
  // Waits for all submitted frames.
  ~Transcoder();

  // Returns the number of frames in flight at which throughput peaks.
  unsigned get_optimal_frames_in_flight() const;

  // Does not block. `bytes`, in host memory, is a codestream, a jp2c box or a JP2, JPH or JPX file, and must stay valid
  // until the future is ready. The future throws Error if the frame is damaged in any way
  // (malformed, truncated), has a feature that the other coder cannot represent (unsupported), or exceeds the size
  // limit of the profile that it returns to (over_limit).
  std::future<EncodedFrame> submit(std::span<const uint8_t> bytes, LaunchPolicy launch_policy = LaunchPolicy::async);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace j2k
