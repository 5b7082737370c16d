// The Rsiz field of the SIZ marker segment: profile, levels and capability bits (T.800 table A.10, T.814 A.2).
#pragma once

#include <cstdint>
#include <optional>

namespace j2k {

inline constexpr uint16_t kRsizCapabilities = 0x4000, kRsizExtensions = 0x8000;
inline constexpr uint16_t kRsizNonlinearTransform = 0x0200;  // With kRsizExtensions (T.801 table A.2).
inline constexpr uint16_t kRsizCinema2k = 3, kRsizCinema4k = 4;

constexpr bool is_cinema_profile(uint16_t rsiz) { return rsiz == kRsizCinema2k || rsiz == kRsizCinema4k; }

struct RsizFields {
  constexpr explicit RsizFields(uint16_t rsiz)
      : profile(rsiz & ~kRsizCapabilities), is_ht((rsiz & kRsizCapabilities) != 0) {
    constexpr uint16_t kFirstBroadcastProfile = 0x0100, kFirstImfProfile = 0x0400, kLastImfProfile = 0x09FF;
    if (profile > kLastImfProfile) return;
    if (profile >= kFirstBroadcastProfile) main_level = profile & 0xFU;
    if (profile >= kFirstImfProfile) sub_level = profile >> 4 & 0xFU;
  }

  uint16_t profile;  // Includes the level bits.
  bool is_ht;
  std::optional<uint8_t> main_level, sub_level;  // Set for the profiles that have them.
};

}  // namespace j2k
