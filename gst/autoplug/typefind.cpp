#include "gst/autoplug/typefind.h"

#include <cstring>

#include "codec/api/stream_splitter.h"
#include "gst/common/gst_ptr.h"

namespace j2k {
namespace {

void find_type(GstTypeFind* find, gpointer /*data*/) {
  constexpr guint kBytes = 42;  // The offset of the end of Csiz.
  const guint8* bytes = gst_type_find_peek(find, 0, kBytes);
  if (!bytes || !starts_frame({bytes, kBytes})) return;
  if (bytes[0] == 0xFF && (bytes[6] & 0x40) != 0) {  // Bit 14 of Rsiz (T.814 A.2).
    gst_type_find_suggest_empty_simple(find, GST_TYPE_FIND_MAXIMUM, "image/x-jpc");
  } else if (std::memcmp(bytes + 16, "ftypjph ", 8) == 0 || std::memcmp(bytes + 16, "ftypjpx", 7) == 0) {
    // The box after the signature has the brand of JPH (T.814 D.3) or JPX (T.801 M.8).
    gst_type_find_suggest_empty_simple(find, GST_TYPE_FIND_MAXIMUM, "image/jp2");
  }
}

}  // namespace

bool register_typefinder(GstPlugin* plugin) {
  const CapsPtr caps(gst_caps_from_string("image/x-jpc; image/jp2"));
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  return gst_type_find_register(plugin, "cudaj2k_htj2k", GST_RANK_PRIMARY, find_type, "jph,jhc,j2c,jpx,jpf", caps.get(),
                                nullptr, nullptr);
}

}  // namespace j2k
