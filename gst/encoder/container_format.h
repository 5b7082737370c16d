// The container around the encoder's codestreams: none, a jp2c box for each, or a JP2 or JPH file.
#pragma once

#include <gst/video/video.h>

#include <cstdint>

#include "codec/api/encoder_settings.h"
#include "gst/common/gst_ptr.h"

namespace j2k {

// The values index the structures that `append_file_caps` returns.
enum class ContainerFormat : uint8_t { bare, box, file };

// Adds image/jp2 to the caps of bare and boxed codestreams.
CapsPtr append_file_caps(CapsPtr caps);

// Returns downstream's first choice, since mj2mux works only with the type that it lists first. A file has the lowest
// priority, since jpeg2000parse lists it first only to strip its boxes.
ContainerFormat choose_container(const GstCaps* acceptable);

// Returns the boxes that precede a file's jp2c box.
BufferPtr make_file_header(const PictureDescription& coded, bool is_ht);

// Divides the size limit of an output buffer among its codestreams, less the size of the boxes and the `reserved_bytes`
// of each. `header` is used only for ContainerFormat::file.
RateTarget compute_codestream_rate(RateTarget buffer_rate, unsigned codestream_count, ContainerFormat container,
                                   GstBuffer* header, size_t reserved_bytes);

// Each GstMemory of `buffer` is a codestream. The boxes are added as separate memories, so nothing is copied.
void wrap_codestreams(GstBuffer* buffer, ContainerFormat container, GstBuffer* header);

}  // namespace j2k
