// The plugin's entry point. The elements register on any machine.
#include "gst/autoplug/parser_bypass.h"
#include "gst/autoplug/typefind.h"
#include "gst/common/elements.h"

namespace {

using j2k::register_element;

// openjpegdec is primary, and would show X'Y'Z' as RGB. So the CPU backend outranks it too.
constexpr guint kDecoderRank = GST_RANK_PRIMARY + 1;

gboolean init_plugin(GstPlugin* plugin) {
#ifdef J2K_HAS_IMAGE_SOURCE
  if (!register_element(plugin, "cudaimagesrc", "Image sequence source", GST_RANK_NONE, j2k::get_image_source_type()))
    return FALSE;
#endif
#ifdef J2K_HAS_PACKAGES
  if (!j2k::register_mxf_elements(plugin) || !j2k::register_package_elements(plugin)) return FALSE;
#endif
  // Few decoders read HT streams, so autopluggers must prefer another encoder.
  return register_element(plugin, "cudaj2kenc", "CUDA JPEG 2000 encoder", GST_RANK_MARGINAL,
                          j2k::get_encoder_element_type()) &&
         register_element(plugin, "cudaj2kdec", "CUDA JPEG 2000 decoder", kDecoderRank,
                          j2k::get_decoder_element_type()) &&
         register_element(plugin, "cudaj2ktranscode", "CUDA JPEG 2000 transcoder", GST_RANK_NONE,
                          j2k::get_transcoder_element_type()) &&
         register_element(plugin, "cudadxtenc", "CUDA DXT encoder", GST_RANK_NONE, j2k::get_dxt_element_type()) &&
         // jpeg2000parse is primary.
         register_element(plugin, "cudaj2kbypass", "JPEG 2000 parser bypass", GST_RANK_PRIMARY + 1,
                          j2k::get_parser_bypass_type()) &&
         j2k::register_rtp_elements(plugin) && j2k::register_typefinder(plugin);
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudaj2k, "JPEG 2000 on NVIDIA GPUs", init_plugin, VERSION,
                  "LGPL", PACKAGE, "Unknown package origin")
