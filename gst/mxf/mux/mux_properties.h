// The properties of j2kmxfmux.
#pragma once

#include <optional>
#include <string>

#include "container/mxf/writer.h"
#include "gst/common/properties.h"

namespace j2k {

struct MuxProperties {
  static PropertyTable<MuxProperties> make_table() {
    return {
        {&MuxProperties::flavor,
         make_enum_spec<mxf::Flavor>("flavor", "Flavor", "The kind of file", "GstJ2kMxfFlavor",
                                     {{mxf::Flavor::op1a, "op1a", "OP1a with pictures and sound"},
                                      {mxf::Flavor::dcp, "dcp", "SMPTE DCP track file"},
                                      {mxf::Flavor::imf, "imf", "IMF track file"}},
                                     kMutableInReady)},
        {&MuxProperties::frame_rate,
         gst_param_spec_fraction("framerate", "Frame rate", "The edit rate of a file without pictures", 1, 1, 1000, 1,
                                 24, 1, kMutableInPlaying)},
        {&MuxProperties::timecode,
         g_param_spec_string("timecode", "Timecode",
                             "The first frame's timecode, as 10:00:00:00, or 10:00:00;00 for drop-frame (unset = from "
                             "its timecode meta, or zero)",
                             nullptr, kMutableInPlaying)},
        {&MuxProperties::origin,
         g_param_spec_int64("origin", "Origin",
                            "The running time at which the file starts (-1 = that of the first frame or sample)", -1,
                            G_MAXINT64, -1, kMutableInPlaying)},
        {&MuxProperties::frame_count,
         g_param_spec_uint64("frame-count", "Frame count",
                             "In a file without pictures, the frames to which the sound is cut or padded (0 = unset)",
                             0, G_MAXUINT64, 0, kMutableInPlaying)},
        {&MuxProperties::asset_id,
         g_param_spec_string("asset-id", "Asset ID", "The UUID by which a package refers to the file (unset = random)",
                             nullptr, kMutableInPlaying)},
        {&MuxProperties::title,
         g_param_spec_string("title", "Title", "The name of the material package, and the title of IMF sound", nullptr,
                             kMutableInPlaying)},
        {&MuxProperties::language,
         g_param_spec_string("language", "Language", "The RFC 5646 language of the sound", nullptr, kMutableInPlaying)},
    };
  }

  mxf::Flavor flavor{};
  FrameRate frame_rate;
  std::optional<std::string> timecode;
  int64_t origin{};
  uint64_t frame_count{};
  std::optional<std::string> asset_id, title, language;
};

}  // namespace j2k
