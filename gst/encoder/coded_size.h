// Chooses the size and the pixel aspect ratio of the coded frames from downstream's caps.
#pragma once

#include <gst/gst.h>

#include <optional>

#include "gst/common/caps/frame_geometry.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

// Returns `caps` with the width, height and pixel-aspect-ratio of `geometry`.
CapsPtr set_geometry_fields(CapsPtr caps, const PixelGeometry& geometry);

// Returns the subset of `caps` in which the width and the height are at most those of `max_size`.
CapsPtr limit_frame_size(const GstCaps* caps, FrameSize max_size);

// Returns `input` if `acceptable` allows it or allows nothing. Otherwise returns the nearest geometry in the
// first structure, of at most `max_size` as far as that allows. Throws NegotiationError if none is valid.
OutputGeometry choose_coded_geometry(const PixelGeometry& input, const PictureMetadata& metadata,
                                     const GstCaps* acceptable, std::optional<FrameSize> max_size);

}  // namespace j2k
