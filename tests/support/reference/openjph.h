// OpenJPH as a reference decoder and encoder.
#pragma once

#include "codec/api/encoder_settings.h"
#include "tests/support/image.h"

namespace j2k::test {

Image openjph_decode(const Bytes& stream);

// Half floats are the signed 16-bit integers with the same bits, in both directions.
//
// `settings.level_count` and `settings.mct` must be set. OpenJPH has no size limit.
Bytes openjph_encode(const Image& image, const PictureFormat& format, const EncoderSettings& settings, RateTarget rate);

}  // namespace j2k::test
