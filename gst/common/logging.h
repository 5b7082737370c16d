// Each element's debug category, which has the name of its factory.
#pragma once

#include <gst/gst.h>

#include <source_location>
#include <string>

#include "codec/api/runtime.h"

// These log to the category of `element`, so code that the elements share can use them. While logging is off they
// cost one comparison, and evaluate no argument.
//   INFO:  the backend, caps, pools, latency and field detection, when they change.
//   DEBUG: the reasons for those decisions, error handling, drains and flushes.
//   LOG:   each frame, and the codec's rate control.
#define J2K_INFO(element, ...) GST_CAT_INFO_OBJECT(::j2k::get_debug_category(element), element, __VA_ARGS__)
#define J2K_DEBUG(element, ...) GST_CAT_DEBUG_OBJECT(::j2k::get_debug_category(element), element, __VA_ARGS__)
#define J2K_LOG(element, ...) GST_CAT_LOG_OBJECT(::j2k::get_debug_category(element), element, __VA_ARGS__)

namespace j2k {

inline GQuark get_debug_category_quark() {
  static const GQuark quark = g_quark_from_static_string("cudaj2k-debug-category");
  return quark;
}

inline void register_debug_category(GType element_type, const char* name, const char* description) {
  GstDebugCategory* category = nullptr;
  GST_DEBUG_CATEGORY_INIT(category, name, 0, description);
  g_type_set_qdata(element_type, get_debug_category_quark(), category);
}

// Returns GStreamer's default category if the element's type has none.
inline GstDebugCategory* get_debug_category(gconstpointer element) {
  void* category = g_type_get_qdata(G_OBJECT_TYPE(element), get_debug_category_quark());
  return category ? static_cast<GstDebugCategory*>(category) : GST_CAT_DEFAULT;
}

// Returns a Logger that writes the codec's messages at the LOG level. `element` must outlive it.
inline Logger make_codec_logger(GstElement* element) {
  GstDebugCategory* category = get_debug_category(element);
  return {[category] { return gst_debug_category_get_threshold(category) >= GST_LEVEL_LOG; },
          [category, element](const std::source_location& location, const std::string& message) {
            gst_debug_log_literal(category, GST_LEVEL_LOG, location.file_name(), location.function_name(),
                                  static_cast<gint>(location.line()), G_OBJECT(element), message.c_str());
          }};
}

}  // namespace j2k
