// The constraints of the cinema, broadcast and IMF profiles (T.800 A.10, SMPTE ST 2067-21).
#pragma once

#include <string>
#include <vector>

#include "codec/api/encoder_settings.h"
#include "codec/runtime/int_math.h"

namespace j2k {

// Returns `settings` with every unset field resolved. Throws Error if the settings or `format` violate the profile.
// `format` describes the codestream's components.
EncoderSettings resolve_settings(const PictureFormat& format, EncoderSettings settings);

// Returns every requirement of the profile that `format` or a set field of `settings` violates, as the object of
// "the profile requires".
std::vector<std::string> find_setting_violations(const PictureFormat& format, EncoderSettings settings);

// Returns the bit rate limit of the broadcast or IMF level in `rsiz`, or 0 for none.
u64 get_max_kbit_rate(u16 rsiz);

// Returns whether the profile allows the colour model, sampling and depth of `format`. The frame size is not checked.
bool profile_accepts_format(const EncoderSettings& settings, const PictureFormat& format);

// The components that the broadcast and IMF profiles allow.
struct ComponentLimits {
  size_t max_count;
  u8 min_depth, max_depth;
};
ComponentLimits get_component_limits(const EncoderSettings& settings);

bool is_cinema_4k(const PictureFormat& format, const EncoderSettings& settings);

inline constexpr u32 kMinCinemaFrameBytes = 16384;  // Some cinema servers fail on smaller frames.

// The size limits of one codestream under the cinema profile. High frame rates have twice the standard maximums.
struct CinemaLimits {
  u64 max_bytes, max_tile_part_bytes, default_bytes;
};
CinemaLimits get_cinema_limits(const PictureFormat& format, const EncoderSettings& settings);

// The rate constraints on one frame.
struct FrameLimits {
  u16 rsiz = 0;
  double quant_step = 0;        // The caller's quantiser step, or 0 if unset.
  u32 qfactor = 0;              // The Qfactor that `quant_step` is derived from, or 0.
  double min_quant_step = 0;    // The step for a frame that stays below the size limit.
  u64 max_bytes = 0;            // The size limit, or 0 for none.
  u64 max_tile_part_bytes = 0;  // The size limit of each of the first three tile-parts, or 0 for none.
  u32 min_bytes = 0;
};

// `settings` must come from `resolve_settings`. Throws Error if `rate` is invalid for them.
FrameLimits get_frame_limits(const PictureFormat& format, const EncoderSettings& settings, RateTarget rate);

}  // namespace j2k
