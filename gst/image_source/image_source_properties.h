// The properties of cudaimagesrc.
#pragma once

#include <optional>
#include <string>

#include "codec/api/encoder_settings.h"
#include "gst/common/properties.h"

namespace j2k {

struct ImageSourceProperties : CommonProperties {
  static PropertyTable<ImageSourceProperties> make_table() {
    return {
        {&ImageSourceProperties::location,
         g_param_spec_string("location", "Location", "The path of the files, with %d or %06d for the index", nullptr,
                             kMutableInReady)},
        {&ImageSourceProperties::start_index,
         g_param_spec_int("start-index", "Start index", "The index of the first file (-1 = the lowest that exists)", -1,
                          G_MAXINT, -1, kMutableInReady)},
        {&ImageSourceProperties::stop_index,
         g_param_spec_int("stop-index", "Stop index", "The index of the last file (-1 = the highest that exists)", -1,
                          G_MAXINT, -1, kMutableInReady)},
        {&ImageSourceProperties::frame_rate,
         gst_param_spec_fraction("framerate", "Frame rate", "The frame rate of the video", 1, 3600, 1000000, 1, 24, 1,
                                 kMutableInReady)},
        {&ImageSourceProperties::input_colorimetry,
         g_param_spec_string("input-colorimetry", "Input colorimetry",
                             "Replaces the labels of the files: a GStreamer colorimetry, dci-p3 or xyz", nullptr,
                             kMutableInReady)},
    };
  }

  std::optional<std::string> location;
  int start_index{}, stop_index{};
  FrameRate frame_rate;
  std::optional<std::string> input_colorimetry;
};

}  // namespace j2k
