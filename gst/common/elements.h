// The plugin's element types.
#pragma once

#include <gst/gst.h>

#include "gst/common/logging.h"

namespace j2k {

// Registers an element, and a debug category of the same name.
inline bool register_element(GstPlugin* plugin, const char* name, const char* description, guint rank, GType type) {
  register_debug_category(type, name, description);
  return gst_element_register(plugin, name, rank, type);
}

GType get_encoder_element_type();
GType get_decoder_element_type();
GType get_transcoder_element_type();
GType get_dxt_element_type();
GType get_image_source_type();  // Defined only with J2K_HAS_IMAGE_SOURCE.

bool register_rtp_elements(GstPlugin* plugin);

// These are defined only with J2K_HAS_PACKAGES.
bool register_mxf_elements(GstPlugin* plugin);
bool register_package_elements(GstPlugin* plugin);

}  // namespace j2k
