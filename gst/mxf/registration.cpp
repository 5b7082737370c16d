#include <algorithm>

#include "container/mxf/probe.h"
#include "gst/common/elements.h"
#include "gst/common/gst_ptr.h"
#include "gst/mxf/mxf_elements.h"

namespace j2k {
namespace {

// Most files have no run-in, so that the first request decides. In push mode, the larger ones may be unavailable.
void find_mxf_type(GstTypeFind* find, gpointer caps) {
  const guint64 file_bytes = gst_type_find_get_length(find);
  for (const guint64 request_bytes : {size_t{1024}, mxf::kProbeBytes}) {
    const auto byte_count = static_cast<guint>(file_bytes != 0 ? std::min(request_bytes, file_bytes) : request_bytes);
    const guint8* bytes = gst_type_find_peek(find, 0, byte_count);
    if (!bytes) return;
    const mxf::ProbeResult result = mxf::probe({bytes, byte_count});
    if (result == mxf::ProbeResult::jpeg2000 || result == mxf::ProbeResult::encrypted)
      gst_type_find_suggest(find, GST_TYPE_FIND_MAXIMUM, static_cast<GstCaps*>(caps));
    if (result != mxf::ProbeResult::not_mxf) return;
  }
}

// Typefinders that list the file's extension run first, so this one must list it to precede the stock one.
bool register_mxf_typefinder(GstPlugin* plugin) {
  GstCaps* caps = gst_caps_from_string(kJpeg2000MxfCaps);
  GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  return gst_type_find_register(plugin, "cudaj2k_mxf", GST_RANK_PRIMARY + 1, find_mxf_type, "mxf", caps, caps,
                                [](gpointer data) { gst_caps_unref(static_cast<GstCaps*>(data)); });
}

}  // namespace

bool register_mxf_elements(GstPlugin* plugin) {
  // mxfdemux is primary.
  return register_element(plugin, "j2kmxfdemux", "JPEG 2000 MXF demuxer", GST_RANK_PRIMARY + 1, get_mxf_demux_type()) &&
         register_element(plugin, "j2kmxfmux", "JPEG 2000 MXF muxer", GST_RANK_NONE, get_mxf_mux_type()) &&
         register_mxf_typefinder(plugin);
}

}  // namespace j2k
