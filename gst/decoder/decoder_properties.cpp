#include "gst/decoder/decoder_properties.h"

#include "codec/api/runtime.h"
#include "gst/common/caps/metadata_caps.h"

namespace j2k {
namespace {

constexpr guint kMaxDecompositionLevels = 32, kMaxLayers = 65535;  // T.800 tables A.15 and A.14.

std::optional<Region> to_region(const std::vector<int>& values) {
  const std::vector<uint32_t> numbers(values.begin(), values.end());
  if (numbers.empty()) return std::nullopt;
  if (numbers.size() != 4 || numbers[2] == 0 || numbers[3] == 0) {
    throw Error(
        ErrorCode::invalid_argument, "region must be <x,y,width,height>, with a width and a height of at least 1; got ",
        numbers.size() == 4 ? concatenate(numbers[2], "x", numbers[3]) : concatenate(numbers.size(), " values"));
  }
  return Region{numbers[0], numbers[1], numbers[2], numbers[3]};
}

}  // namespace

PropertyTable<DecoderProperties> DecoderProperties::make_table() {
  return {
      {&DecoderProperties::reduce,
       g_param_spec_uint("reduce", "Reduce", "Resolutions to discard; each halves the width and the height", 0,
                         kMaxDecompositionLevels, 0, kMutableInReady)},
      {&DecoderProperties::max_layers,
       g_param_spec_uint("max-layers", "Maximum layers", "The maximum number of quality layers to decode (0 = all)", 0,
                         kMaxLayers, 0, kMutableInReady)},
      {&DecoderProperties::region,
       gst_param_spec_array(
           "region", "Region", "Decode only <x,y,width,height>, in full-size pixels (empty = all)",
           g_param_spec_int("pixels", "Pixels", "A position or a size", 0, G_MAXINT, 0, kMutableInNull),
           kMutableInReady)},
      {&DecoderProperties::max_pixels,
       g_param_spec_uint64("max-pixels", "Maximum pixels", "Reject larger images before allocating anything", 1,
                           G_MAXUINT64, DecoderSettings{}.max_pixels, kMutableInReady)},
      {&DecoderProperties::strict,
       g_param_spec_boolean("strict", "Strict", "Treat a damaged frame as an error", FALSE, kMutableInPlaying)},
      {&DecoderProperties::colorspace,
       make_enum_spec<ColorModel>("colorspace", "Colour space",
                                  "The colour model of components that have no subsampling and no colour transform",
                                  "GstCudaJ2kColorspace",
                                  {{ColorModel::unknown, "auto", "From the stream or the caps, otherwise RGB"},
                                   {ColorModel::rgb, "rgb", "RGB"},
                                   {ColorModel::yuv, "yuv", "YCbCr"}},
                                  kMutableInReady)},
      {&DecoderProperties::input_colorimetry,
       g_param_spec_string("input-colorimetry", "Input colorimetry",
                           "Overrides the colorimetry of the stream: a GStreamer colorimetry, dci-p3 or xyz", nullptr,
                           kMutableInReady)},
      {&DecoderProperties::field_order,
       make_enum_spec<Scan>("field-order", "Field order",
                            "Overrides the field order, and marks the frames as interlaced", "GstCudaJ2kFieldOrder",
                            {{Scan::unspecified, "auto", "From the stream or the caps"},
                             {Scan::top_field_first, "top-field-first", "The top field is the earlier one"},
                             {Scan::bottom_field_first, "bottom-field-first", "The bottom field is the earlier one"}},
                            kMutableInReady)},
      {&DecoderProperties::xyz, make_xyz_spec("Whether a cinema stream's X'Y'Z' is converted to RGB", kMutableInReady)},
      {&DecoderProperties::field_coding,
       make_enum_spec<FieldCoding>(
           "field-coding", "Field coding", "Whether a codestream is a frame or a field", "GstCudaJ2kFieldWeaving",
           {{FieldCoding::automatic, "auto", "Detected from the stream, the caps, sizes and timestamps"},
            {FieldCoding::frame, "frame", "Each is a frame"},
            {FieldCoding::separate, "separate", "Each is a field, and two are interleaved into a frame"}},
           kMutableInReady)},
  };
}

DecoderStreamConfig make_stream_config(const DecoderProperties& properties) {
  DecoderStreamConfig config;
  config.settings.max_pixels = properties.max_pixels;
  config.settings.reduce = properties.reduce;
  if (const auto layers = properties.max_layers; layers != 0) config.settings.max_layers = layers;
  config.settings.region = to_region(properties.region);
  config.settings.omit_extra_channels = true;
  config.overrides = parse_colorimetry_property(properties.input_colorimetry.value_or(""));
  if (config.overrides.model == ColorModel::unknown) config.overrides.model = properties.colorspace;
  config.overrides.scan = properties.field_order;
  config.xyz = properties.xyz;
  config.field_coding = properties.field_coding;
  return config;
}

DecoderSettings DecoderStreamConfig::get_settings(bool is_field) const {
  DecoderSettings result = settings;
  if (is_field && result.region) {
    result.region->y /= 2;
    result.region->height = ceil_div(result.region->height, 2);
  }
  return result;
}

}  // namespace j2k
