// How an encoder's input pictures become the samples that the wavelet reads.
#pragma once

#include <optional>

#include "codec/api/encoder_settings.h"
#include "codec/pixel/convert/conversion_plan.h"
#include "codec/pixel/xyz_tables.h"

namespace j2k {

// The first wavelet level converts unscaled RGB to X'Y'Z' itself. Every other conversion precedes it.
struct InputPlan {
  // Throws Error if the format is invalid or cannot be converted.
  InputPlan(PictureFormat picture_format, EncoderSettings requested_settings);

  PictureFormat format;  // That of the submitted pictures.
  std::optional<ConversionPlan> conversion;
  std::optional<XyzTables> xyz;
  // The arguments of the EncodePlan.
  PictureFormat transform_format;
  EncoderSettings settings;
};

}  // namespace j2k
