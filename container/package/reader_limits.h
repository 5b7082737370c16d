// The limits of the package reader, which docs/packages.md states.
#pragma once

#include <cstdint>

namespace j2k::package {

inline constexpr uint64_t kMaxDocumentBytes = 16 << 20;
inline constexpr uint64_t kMaxPackageXmlBytes = 128 << 20;  // The asset map, the packing lists and the CPLs together.
inline constexpr uint64_t kMaxPathBytes = 1024;
inline constexpr uint64_t kMaxAssetCount = 65536;     // In one asset map or packing list.
inline constexpr uint64_t kMaxReelCount = 10000;      // In one CPL.
inline constexpr uint64_t kMaxResourceCount = 65536;  // In one CPL.
inline constexpr uint64_t kMaxSoundTrackCount = 64;
inline constexpr uint64_t kMaxRepeatCount = 1000000;
inline constexpr uint64_t kMaxRateTerm = 1000000;
inline constexpr uint64_t kMaxEditUnitCount = uint64_t{1} << 40;  // Times kMaxRepeatCount, it fits 63 bits.
inline constexpr uint64_t kMaxTimelineHours = 100;

}  // namespace j2k::package
