// Formats times and frame rates.
#pragma once

#include <gst/gst.h>

#include <format>
#include <string>

#include "codec/api/encoder_settings.h"
#include "gst/common/timeline.h"

namespace j2k::tool {

inline std::string format_time(GstClockTime time) {
  const uint64_t seconds = time / GST_SECOND;
  return std::format("{}:{:02}:{:02}.{:03}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                     time / GST_MSECOND % 1000);
}

inline double to_double(FrameRate rate) { return static_cast<double>(rate.numerator) / rate.denominator; }

// Returns the rate in the syntax of caps and properties.
inline std::string format_fraction(FrameRate rate) { return std::format("{}/{}", rate.numerator, rate.denominator); }

}  // namespace j2k::tool
