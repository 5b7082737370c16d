// Digital cinema's X'Y'Z' in raw video caps, which have no format for it, and the colorimetry of converted RGB.
#pragma once

#include <gst/video/video.h>

#include <cstdint>

#include "codec/api/picture_metadata.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

enum class XyzChoice : uint8_t { automatic, passthrough };

GParamSpec* make_xyz_spec(const char* blurb, GParamFlags flags);

// GStreamer has no name for the gamma of 2.6.
inline constexpr GstVideoColorimetry kXyzColorimetry = {GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_RGB,
                                                        GST_VIDEO_TRANSFER_UNKNOWN,
                                                        GST_VIDEO_COLOR_PRIMARIES_SMPTEST428};

// Returns whether `colorimetry` has the SMPTE ST 428 primaries and a nonlinear transfer function.
bool is_xyz_colorimetry(const GstVideoColorimetry& colorimetry);
// Sets xyz=true, which means that the R, G and B planes hold X', Y' and Z'.
void set_xyz_field(GstCaps* caps);
// Returns whether fixed caps have xyz=true or the SMPTE ST 428 primaries.
bool is_xyz_caps(const GstCaps* caps);
// Returns caps that also accept xyz=true. A source that does not know the field fixates it to false or omits it.
CapsPtr add_xyz_field(CapsPtr caps);
// Returns whether the structure's xyz field is absent or includes true.
bool allows_xyz(const GstStructure* fields);
// Returns whether the structure accepts X'Y'Z' explicitly, not by omitting the xyz field.
bool accepts_xyz(const GstStructure* fields);
// Returns whether any structure does.
bool accepts_xyz(const GstCaps* caps);
// Returns the structures that do not require X'Y'Z', without their xyz field.
CapsPtr remove_xyz(const GstCaps* caps);

}  // namespace j2k
