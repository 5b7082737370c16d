// Checks a codestream by any encoder against the constraints and size limits of a profile.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "codec/api/encoder_settings.h"

namespace j2k {

struct ProfileTarget {
  Profile profile = Profile::none;  // `none` selects the profile that the codestream's Rsiz declares, if any.
  // The rate of frames, or of stereoscopic pairs; for a codestream that holds one field, the rate of fields. If it is
  // unknown, the cinema limits are those of 24 frames per second, and the other profiles' levels are not checked.
  FrameRate frame_rate = {};
  uint32_t eye_count = 1;  // 2 if the codestream is one eye of a stereoscopic cinema frame.
};

struct ProfileReport {
  uint16_t rsiz = 0;
  EncoderSettings coding;  // The block coder and the fields of the main header's COD segment, and the tile size.
  uint32_t layer_count = 1;
  Profile profile = Profile::none;      // The profile that was checked. With `none`, nothing was.
  uint64_t max_bytes = 0;               // The size limit of the codestream, or 0 for none.
  std::vector<std::string> violations;  // A clause for each; empty if the codestream conforms.
  std::vector<std::string> warnings;    // What the profile allows, but some validators or players reject.
};

// Parses the main header and the tile-part headers of a codestream or JP2 file, without decoding. It is thread-safe.
// Throws Error if the main header is invalid.
ProfileReport check_profile(std::span<const uint8_t> bytes, const ProfileTarget& target = {});

// Returns the name of the profile and levels in `rsiz`, such as "Cinema 2K" or "IMF 4K lossy, main level 6, sub level
// 3".
std::string describe_rsiz(uint16_t rsiz);

}  // namespace j2k
