// The properties of cudaj2kdec.
#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codec/api/image_info.h"
#include "gst/common/caps/xyz_caps.h"
#include "gst/common/properties.h"
#include "gst/decoder/field_pairer.h"

namespace j2k {

struct DecoderProperties : CommonProperties {
  static PropertyTable<DecoderProperties> make_table();

  unsigned reduce{};
  unsigned max_layers{};
  std::vector<int> region;
  uint64_t max_pixels{};
  bool strict{};
  ColorModel colorspace{};
  std::optional<std::string> input_colorimetry;
  Scan field_order{};
  XyzChoice xyz{};
  FieldCoding field_coding{};
};

// The values that are fixed from a stream's first buffer until the element stops.
struct DecoderStreamConfig {
  DecoderSettings settings;
  PictureMetadata overrides;
  XyzChoice xyz = XyzChoice::automatic;
  FieldCoding field_coding = FieldCoding::automatic;

  // Returns the settings for one codestream. The region is in frame rows, so it is halved for a field.
  DecoderSettings get_settings(bool is_field) const;
};

// Throws Error if the region is not a rectangle, or the colorimetry is invalid.
DecoderStreamConfig make_stream_config(const DecoderProperties& properties);

}  // namespace j2k
