// The size limits of a frame that is transcoded to Part 1 with a profile.
#pragma once

#include "codec/api/transcoding/transcoder.h"
#include "codec/syntax/parameters.h"
#include "codec/tier2/packet_frame.h"

namespace j2k {

class ProfileLimits {
 public:
  ProfileLimits() = default;  // No limits.
  ProfileLimits(u16 rsiz, const SizParameters& siz, const TranscoderSettings& settings);

  // Throws Error if `size` exceeds a limit.
  void check_size(const CodestreamSize& size) const;

 private:
  u16 rsiz_ = 0;
  u64 max_bytes_ = 0, max_tile_part_bytes_ = 0;  // 0 is no limit.
};

}  // namespace j2k
