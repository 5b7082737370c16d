// Translates the decoder's output format to caps, tags and the codec's conversion.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <optional>
#include <span>

#include "gst/decoder/output/output_format.h"

namespace j2k {

// Returns the conversion of one codestream, which may discard `discardable_level_count` resolutions. Returns nullopt if
// `output` replicates samples, as the codec does without a conversion.
std::optional<OutputConversion> make_output_conversion(const OutputFormat& output, uint32_t discardable_level_count);

// Sets the base class's output state, and returns its GstVideoInfo. `input` may be null.
GstVideoInfo set_output_state(GstVideoDecoder* decoder, GstVideoCodecState* input, const SourceVideo& video,
                              const OutputFormat& output);

// Returns the stream's ICC profile, or nothing if it does not describe the output.
std::span<const uint8_t> get_output_icc_profile(const SourceVideo& video, const OutputFormat& output);

// Sends the profile downstream as an attachment tag with the next frame. An empty profile removes the tag.
void set_icc_profile_tag(GstVideoDecoder* decoder, std::span<const uint8_t> profile);

}  // namespace j2k
