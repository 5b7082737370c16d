// Converts between GStreamer's colorimetry and caps fields and the codec's PictureMetadata.
#pragma once

#include <gst/video/video.h>

#include <string>

#include "codec/api/picture_metadata.h"

namespace j2k {

// Unknown fields stay unspecified, in both directions. The colour model is not set.
PictureMetadata to_metadata(const GstVideoColorimetry& colorimetry);
GstVideoColorimetry to_gst_colorimetry(const PictureMetadata& metadata);

ChromaSite to_chroma_site(GstVideoChromaSite site);
GstVideoChromaSite to_gst_chroma_site(ChromaSite site);

// Returns the scan of interlaced video with `order`, which may be unknown.
Scan to_interlaced_scan(GstVideoFieldOrder order);

GstVideoFieldOrder to_gst_field_order(Scan scan);
GstVideoInterlaceMode to_gst_interlace_mode(Scan scan);

// Reads the fields that fixed raw or coded caps state: colorimetry, chroma site, interlace mode, field order and HDR
// metadata. It applies no defaults, and does not set the colour model or the picture unit.
PictureMetadata read_caps_metadata(const GstCaps* caps);

// The inverse of `read_caps_metadata`, for coded caps. It also sets `fields` from the picture unit.
void set_metadata_fields(GstCaps* caps, const PictureMetadata& metadata);

// Sets the HDR fields that `metadata` has.
void set_hdr_fields(GstCaps* caps, const PictureMetadata& metadata);

// Parses the `input-colorimetry` property: empty, a GStreamer colorimetry, `dci-p3` or `xyz`. Throws Error otherwise.
PictureMetadata parse_colorimetry_property(const std::string& text);

}  // namespace j2k
