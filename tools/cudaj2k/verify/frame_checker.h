// Reads every frame of a track, checks it against its profile and decodes it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "codec/api/runtime.h"
#include "tools/cudaj2k/verify/stored_frames.h"
#include "tools/cudaj2k/verify/verification.h"

namespace j2k::tool {

// The methods add to `verification`. They throw only if the device fails or the user interrupts the program.
class FrameChecker {
 public:
  FrameChecker(Verification& verification, bool makes_thumbnails)
      : verification_(verification), makes_thumbnails_(makes_thumbnails) {}

  // Profile::none selects the profile that each frame declares.
  void check_pictures(const StoredFrames& frames, Profile profile);
  void check_sound(const StoredFrames& frames);

 private:
  class DiscardingDecoder;
  struct CheckedFrame;

  // These two run on many threads at once.
  CheckedFrame check_frame(const StoredFrames& frames, u64 frame_index, Profile profile);
  std::shared_ptr<DiscardingDecoder> get_decoder(const ImageInfo& image);

  Verification& verification_;
  bool makes_thumbnails_;
  size_t thumbnail_count_ = 0;
  std::shared_ptr<Device> device_;
  std::mutex decoder_mutex_;
  std::shared_ptr<DiscardingDecoder> decoder_;
  std::atomic<size_t> max_frames_in_flight_ = 1;
};

}  // namespace j2k::tool
