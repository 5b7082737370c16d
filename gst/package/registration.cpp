#include "container/package/document_parser.h"
#include "gst/common/elements.h"
#include "gst/common/gst_ptr.h"
#include "gst/package/package_elements.h"

namespace j2k {
namespace {

void find_composition_type(GstTypeFind* find, gpointer /*data*/) {
  constexpr guint kMinBytes = 128;
  // A peek beyond the available bytes fails.
  for (guint byte_count = package::kDocumentPrefixBytes; byte_count >= kMinBytes; byte_count /= 2) {
    const auto* bytes = reinterpret_cast<const char*>(gst_type_find_peek(find, 0, byte_count));
    if (!bytes) continue;
    if (package::identify_document({bytes, byte_count}) != package::DocumentKind::other)
      gst_type_find_suggest_empty_simple(find, GST_TYPE_FIND_MAXIMUM, kCompositionMediaType);
    return;
  }
}

}  // namespace

bool register_package_elements(GstPlugin* plugin) {
  const CapsPtr caps(gst_caps_new_empty_simple(kCompositionMediaType));
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  return register_element(plugin, "dcpsink", "DCP sink", GST_RANK_NONE, get_dcp_sink_type()) &&
         register_element(plugin, "imfsink", "IMF package sink", GST_RANK_NONE, get_imf_sink_type()) &&
         register_element(plugin, "compositionsrc", "DCP and IMF source", GST_RANK_PRIMARY,
                          get_composition_source_type()) &&
         register_element(plugin, "compositiondemux", "DCP and IMF demuxer", GST_RANK_PRIMARY,
                          get_composition_demuxer_type()) &&
         gst_type_find_register(plugin, "cudaj2k_composition", GST_RANK_PRIMARY, find_composition_type, "xml",
                                caps.get(), nullptr, nullptr);
}

}  // namespace j2k
