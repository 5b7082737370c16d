// Checks that the pictures of a stream may be in a DCP or an IMF package.
#pragma once

#include <gst/gst.h>

#include "codec/api/profile_check.h"
#include "container/package/composition.h"

namespace j2k {

class PictureChecker {
 public:
  // Throws Error if the size or the frame rate is invalid.
  PictureChecker(package::Standard standard, uint32_t eye_count, const GstCaps* caps, GstBuffer* first_frame);

  FrameRate get_frame_rate() const { return target_.frame_rate; }
  const PictureMetadata& get_metadata() const { return metadata_; }

  // Throws Error if the frame violates the profile or its size limit.
  void check_frame(GstBuffer* frame);

 private:
  ProfileTarget target_;
  PictureMetadata metadata_;
  uint64_t frame_index_ = 0;
};

}  // namespace j2k
