// The coding parameters and the geometry that an encoder derives from its format and settings.
#pragma once

#include <string>

#include "codec/layout/layout.h"
#include "codec/syntax/profiles.h"

namespace j2k {

struct EncodePlan {
  // `picture_format` is that of the wavelet's input, and must be valid. Throws Error if the settings are invalid for
  // it.
  EncodePlan(PictureFormat picture_format, const EncoderSettings& requested_settings);

  bool is_reversible() const { return settings.wavelet == Wavelet::reversible_5_3; }

  PictureFormat format;
  EncoderSettings settings;  // Every default is resolved.
  CodingParameters parameters;
  Layout layout;
  std::string metadata_text;  // The text of the COM segment, or empty.
};

}  // namespace j2k
