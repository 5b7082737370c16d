// Translates between the transcoder's caps and its settings. `input_caps` is null if upstream sends none.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <span>

#include "codec/api/transcoding/transcoder.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

// The caps of both pad templates.
CapsPtr make_transcoder_caps();

// Sets the fields of `settings` that the caps determine. `frame` is the first one, and `is_field` says whether it holds
// only one field. The wrapping is the input's, unless the peer of `source_pad` requires another. Throws
// NegotiationError if it accepts none.
void apply_stream_settings(TranscoderSettings& settings, const GstCaps* input_caps, GstPad* source_pad,
                           std::span<const uint8_t> frame, bool is_field);

// Returns the input's caps, with the media type of `wrapping` and the profile of the transcoded `frame`. Missing fields
// are taken from the frame.
CapsPtr make_transcoded_caps(const GstCaps* input_caps, Wrapping wrapping, std::span<const uint8_t> frame,
                             const DecoderSettings& parsing);

}  // namespace j2k
