// Derives the decoder settings from a fuzzer input.
#pragma once

#include <span>

#include "codec/api/image_info.h"

namespace j2k::fuzz {

// The settings come from the last two bytes, which do not otherwise affect decoding. A seed ends with EOC, which
// selects the defaults. The parity of the size selects `omit_extra_channels`.
inline DecoderSettings derive_settings(std::span<const uint8_t> bytes) {
  DecoderSettings settings;
  settings.max_pixels = 1U << 16;
  if (bytes.size() < 2) return settings;
  const uint32_t region = bytes[bytes.size() - 2] ^ 0xFF;
  const uint32_t flags = bytes.back() ^ 0xD9;
  settings.reduce = flags & 3;
  if ((flags & 12) != 0) settings.max_layers = flags >> 2 & 3;
  settings.raw_components = (flags & 16) != 0;
  settings.omit_extra_channels = bytes.size() % 2 == 0;
  if (region != 0) settings.region = {region % 16 * 3, region / 16 * 3, 1 + (flags >> 5) * 9, 1 + region % 37};
  return settings;
}

}  // namespace j2k::fuzz
