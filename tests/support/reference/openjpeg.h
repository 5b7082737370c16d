// OpenJPEG as a reference decoder and encoder.
#pragma once

#include <openjpeg.h>

#include <optional>

#include "codec/api/encoder_settings.h"
#include "codec/api/image_info.h"
#include "codec/syntax/parameters.h"
#include "tests/support/image.h"

namespace j2k::test {

// An OpenJPEG warning or error fails the test.
Image openjpeg_decode(const Bytes& stream, const DecoderSettings& settings = {});

// Encodes as opj_compress does. Returns nullopt if OpenJPEG rejects `parameters` or `options`.
std::optional<Bytes> openjpeg_encode(const Image& image, const SizParameters& siz, opj_cparameters_t parameters,
                                     std::vector<const char*> options = {});

// Encodes with OpenJPEG's rate control, or losslessly if `max_bytes` is 0. Of `settings`, it uses the wavelet, the
// level count, the code-block size, the colour transform and the layer sizes.
Bytes openjpeg_encode_within(const Image& image, const PictureFormat& format, const EncoderSettings& settings,
                             u64 max_bytes);

}  // namespace j2k::test
