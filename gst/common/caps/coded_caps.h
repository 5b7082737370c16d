// Caps for JPEG 2000 codestreams.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <optional>

#include "codec/api/encoder_settings.h"
#include "codec/api/picture.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

// Returns the encoder's codestream caps, with image/x-jpc first.
CapsPtr make_codestream_caps();
// Returns those caps restricted to `format`, and to the profile and levels in `rsiz`.
CapsPtr make_codestream_caps(const PictureFormat& format, std::optional<uint16_t> rsiz);
CapsPtr make_decoder_sink_caps();

// What a muxer needs from the encoder. The `profile` field cannot say it, since HT has no Rsiz value for IMF.
struct MuxerRequirements {
  Profile profile = Profile::none;  // IMF also requires a codestream for each field.
  bool is_stereoscopic = false;
  bool has_packet_loss = false;   // RTP: small precincts, and a codestream for each field.
  bool reads_size_limit = false;  // The caps must have kSizeLimitField.
};

// The size limit of each codestream in bytes, as a uint64. It is 0 if there is none.
inline constexpr const char* kSizeLimitField = "max-codestream-bytes";
// Present, as true, if the two codestreams of a frame are the segments of a progressive frame, the top one first.
inline constexpr const char* kSegmentedField = "segmented";

// The requirements travel upstream in the result of a caps query. Codestream caps need not have their fields.
void set_muxer_requirements(GstCaps* caps, MuxerRequirements requirements);
MuxerRequirements read_muxer_requirements(const GstCaps* caps);

// Returns the colour model in the caps, or ColorModel::unknown.
ColorModel get_caps_color_model(const GstCaps* caps);
// Changes `sampling` to its other name, if it has one and `downstream` rejects `caps`.
void adapt_sampling_name(GstCaps* caps, const GstCaps* downstream);
// Returns whether the caps declare that no frame spans buffers.
bool is_frame_aligned(const GstCaps* caps);
// Demuxers and depayloaders describe the picture in their caps. File sources give at most a frame rate.
bool is_movie_caps(const GstCaps* caps);

// Returns whether the first structure is image/x-j2c, in which each codestream is in a jp2c box.
bool has_codestream_box(const GstCaps* caps);

}  // namespace j2k
