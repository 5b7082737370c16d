// The codec's limits on image and codestream size. Its 32-bit indices rely on them.
#pragma once

#include "codec/runtime/int_math.h"

namespace j2k {

inline constexpr u32 kMaxDimension = 1U << 20;
inline constexpr u64 kMaxPixels = u64{1} << 30;
inline constexpr u64 kDefaultMaxPixels = u64{1} << 29;
inline constexpr u32 kMaxComponents = 16384;
inline constexpr u32 kMaxDepth = 16;
inline constexpr u32 kMaxBitPlanes = 30;    // Magnitude bits of a coefficient.
inline constexpr u32 kMaxLayerCount = 100;  // Quality layers that the encoder writes.
inline constexpr u32 kMaxTiles = 65535;
inline constexpr u32 kMaxTileComponents = 1U << 18;
inline constexpr u64 kMaxCodestreamBytes = (u64{1} << 31) - 1;

inline constexpr u64 kMaxCoefficientBytes = u64{1} << 34;

// These limits scale with the `max_pixels` setting, up to kMaxPixels.
constexpr u64 clamp_max_pixels(u64 max_pixels) { return max_pixels < kMaxPixels ? max_pixels : kMaxPixels; }
constexpr u64 get_max_sample_count(u64 max_pixels) { return 4 * clamp_max_pixels(max_pixels); }
// This also limits precincts.
constexpr u64 get_max_block_count(u64 max_pixels) { return clamp_max_pixels(max_pixels) / 32 + 65536; }
constexpr u64 get_max_subband_count(u64 max_pixels) { return clamp_max_pixels(max_pixels) / 256 + 65536; }
constexpr u64 get_max_packet_cost(u64 max_pixels) { return clamp_max_pixels(max_pixels) / 4 + (1U << 20); }

}  // namespace j2k
