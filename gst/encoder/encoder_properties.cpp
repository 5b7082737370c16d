#include "gst/encoder/encoder_properties.h"

#include <algorithm>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "codec/api/runtime.h"
#include "gst/common/caps/metadata_caps.h"
#include "gst/common/caps/xyz_caps.h"

namespace j2k {
namespace {

constexpr auto kAutoProgression = static_cast<Progression>(UINT8_MAX);

std::vector<PrecinctSize> parse_precincts(const std::string& text) {
  std::vector<PrecinctSize> sizes;
  std::istringstream list(text);
  for (std::string entry; std::getline(list, entry, ',');) {
    std::istringstream fields(entry);
    PrecinctSize size;
    char separator = 0, extra = 0;
    if (!(fields >> size.width >> separator >> size.height) || separator != 'x' || fields >> extra) {
      throw Error(ErrorCode::invalid_argument, "precincts must be a list such as 256x256,128x128, not \"", text, "\"");
    }
    sizes.push_back(size);
  }
  return sizes;
}

struct LayerList {
  uint32_t count = 1;
  std::vector<uint64_t> max_bytes;  // Empty, or one entry for each layer. The last is 0 for no limit.
};

bool has_layers(const EncoderProperties& properties) {
  return properties.layers && properties.layers != "" && properties.layers != "1";
}

LayerList parse_layers(const EncoderProperties& properties) {
  if (!has_layers(properties)) return {};
  std::vector<uint64_t> values;
  std::istringstream list(*properties.layers);
  for (std::string entry; std::getline(list, entry, ',');) {
    guint64 value = 0;
    if (!g_ascii_string_to_unsigned(g_strstrip(entry.data()), 10, 0, G_MAXUINT, &value, nullptr)) {
      throw Error(ErrorCode::invalid_argument,
                  "layers must be a count or a list of sizes such as 20000,80000,0, not \"", *properties.layers, "\"");
    }
    values.push_back(value);
  }
  if (values.size() == 1) return {static_cast<uint32_t>(values[0]), {}};
  if (const uint64_t previous = values[values.size() - 2]; values.back() != 0 && values.back() <= previous)
    throw Error(ErrorCode::invalid_argument, "the last size in layers must be 0 or above ", previous, ", not ",
                values.back());
  return {static_cast<uint32_t>(values.size()), values};
}

// Returns 0 if neither quality nor qstep is set.
double get_quant_step(const EncoderProperties& properties) {
  const auto quality = properties.quality;
  const auto qstep = properties.qstep;
  if (quality != 0 && qstep != 0)
    throw Error(ErrorCode::invalid_argument, "quality and qstep are both set (quality=", quality, ", qstep=", qstep,
                "); set only one");
  if (properties.qfactor != 0 && (quality != 0 || qstep != 0))
    throw Error(ErrorCode::invalid_argument, "qfactor and ", quality != 0 ? "quality" : "qstep",
                " are both set; set only one");
  if (qstep != 0 && qstep < kMinQuantStep)
    throw Error(ErrorCode::invalid_argument, "qstep is ", qstep, ", minimum ", kMinQuantStep);
  return quality != 0 ? get_step_for_quality(quality) : qstep;
}

// Returns 0 if neither bitrate, max-frame-bytes nor the last layer sets a limit.
uint64_t get_size_limit(const EncoderProperties& properties, const LayerList& layers, FrameRate frame_rate) {
  uint64_t bytes = UINT64_MAX;
  if (properties.max_frame_bytes != 0) bytes = properties.max_frame_bytes;
  if (properties.bitrate != 0) bytes = std::min(bytes, frame_rate.get_bytes_per_frame(properties.bitrate));
  if (!layers.max_bytes.empty() && layers.max_bytes.back() != 0) bytes = std::min(bytes, layers.max_bytes.back());
  return bytes != UINT64_MAX ? std::max<uint64_t>(bytes / properties.eye_count, 1) : 0;
}

Wavelet choose_wavelet(const EncoderProperties& properties, Profile profile, RateTarget rate) {
  const auto choice = properties.wavelet;
  const Wavelet default_wavelet = get_default_wavelet(profile, rate);
  if (choice == WaveletChoice::reversible && (rate.quant_step != 0 || rate.qfactor != 0)) {
    throw Error(ErrorCode::invalid_argument, "wavelet=5-3 is lossless, so qfactor, quality and qstep must be 0");
  }
  if (choice == WaveletChoice::irreversible && default_wavelet != Wavelet::irreversible_9_7) {
    throw Error(ErrorCode::invalid_argument,
                "wavelet=9-7 is lossy, so it requires quality, qstep, qfactor, bitrate or max-frame-bytes");
  }
  return choice == WaveletChoice::reversible ? Wavelet::reversible_5_3 : default_wavelet;
}

// Under the cinema profile, an RGB colorimetry also applies to YCbCr, and then describes the result of its matrix.
PictureMetadata get_colorimetry_overrides(const EncoderProperties& properties, const InputVideo& input) {
  PictureMetadata overrides = parse_colorimetry_property(properties.input_colorimetry.value_or(""));
  if (properties.profile != Profile::dci) return overrides;
  if (properties.xyz == XyzChoice::passthrough || (overrides == PictureMetadata{} && is_xyz_caps(input.caps.get())))
    overrides = kXyzMetadata;
  if (GST_VIDEO_INFO_IS_YUV(&input.info) && overrides.matrix == kMatrixIdentity)
    overrides.range = ColorRange::unspecified;
  return overrides;
}

}  // namespace

PropertyTable<EncoderProperties> EncoderProperties::make_table() {
  return {
      {&EncoderProperties::profile,
       make_enum_spec<Profile>("profile", "Profile",
                               "The profile; its size class and levels follow from the input and the rate",
                               "GstCudaJ2kProfile",
                               {{Profile::none, "none", "No restriction"},
                                {Profile::dci, "dci", "Digital cinema, 2K or 4K"},
                                {Profile::broadcast, "broadcast", "Broadcast contribution"},
                                {Profile::imf, "imf", "Interoperable Master Format"}},
                               kMutableInPlaying)},
      {&EncoderProperties::coder,
       make_enum_spec<CoderChoice>("coder", "Coder", "The block coder", "GstCudaJ2kCoder",
                                   {{CoderChoice::automatic, "auto", "HT, or Part 1 under a profile or with layers"},
                                    {CoderChoice::ht, "ht", "High-Throughput (Part 15)"},
                                    {CoderChoice::part1, "classic", "Part 1"}},
                                   kMutableInPlaying)},
      {&EncoderProperties::quality,
       g_param_spec_uint("quality", "Quality", "Lossy quality, near JPEG's at the same number (0 = unset)", 0, 100, 0,
                         kMutableInPlaying)},
      {&EncoderProperties::qfactor,
       g_param_spec_uint("qfactor", "Qfactor",
                         "The standard JPEG 2000 quality factor, with its visual weights (0 = unset)", 0, 100, 0,
                         kMutableInPlaying)},
      {&EncoderProperties::qstep,
       g_param_spec_double("qstep", "Quantiser step", "The base step as a fraction of the sample range (0 = unset)", 0,
                           kMaxQuantStep, 0, kMutableInPlaying)},
      {&EncoderProperties::bitrate,
       g_param_spec_uint("bitrate", "Bit rate",
                         "The size limit of every frame, in kbit/s at the frame rate (0 = unset)", 0, G_MAXUINT, 0,
                         kMutableInPlaying)},
      {&EncoderProperties::max_frame_bytes,
       g_param_spec_uint("max-frame-bytes", "Maximum frame bytes", "The size limit of every output buffer (0 = unset)",
                         0, G_MAXUINT, 0, kMutableInPlaying)},
      {&EncoderProperties::layers,
       g_param_spec_string("layers", "Quality layers",
                           "A count of layers, or the frame's size in bytes up to each layer, such as 20000,80000,0; a "
                           "last size of 0 sets no limit (unset = one layer)",
                           nullptr, kMutableInPlaying)},
      {&EncoderProperties::eye_count,
       g_param_spec_uint("eyes", "Eyes", "2 if the input is one eye of a pair, which gets half of the size limit", 1, 2,
                         1, kMutableInPlaying)},
      {&EncoderProperties::tune,
       make_enum_spec<Tune>(
           "tune", "Tune", "How lossy coding weighs the subbands", "GstCudaJ2kTune",
           {{Tune::psnr, "psnr", "For the least squared error"}, {Tune::visual, "visual", "By contrast sensitivity"}},
           kMutableInPlaying)},
      {&EncoderProperties::xyz, make_xyz_spec("Whether profile=dci converts its input to X'Y'Z'", kMutableInPlaying)},
      {&EncoderProperties::input_colorimetry,
       g_param_spec_string(
           "input-colorimetry", "Input colorimetry",
           "Overrides the colorimetry of the input caps: a GStreamer colorimetry, dci-p3 or xyz (unset = the caps')",
           nullptr, kMutableInPlaying)},
      {&EncoderProperties::wavelet,
       make_enum_spec<WaveletChoice>(
           "wavelet", "Wavelet", "The wavelet filter", "GstCudaJ2kWavelet",
           {{WaveletChoice::automatic, "auto", "9/7 with a quality, a step or a size limit, otherwise 5/3"},
            {WaveletChoice::reversible, "5-3", "Reversible 5/3"},
            {WaveletChoice::irreversible, "9-7", "Irreversible 9/7"}},
           kMutableInPlaying)},
      {&EncoderProperties::decomposition_levels,
       g_param_spec_int("decomposition-levels", "Decomposition levels",
                        "Wavelet levels (-1 = 5, or what the frame and the profile allow)", -1, 32, -1,
                        kMutableInPlaying)},
      {&EncoderProperties::block_width,
       g_param_spec_uint("block-width", "Block width", "Code-block width, a power of two (0 = 64, or the profile's)", 0,
                         1024, 0, kMutableInPlaying)},
      {&EncoderProperties::block_height,
       g_param_spec_uint(
           "block-height", "Block height",
           "Code-block height, a power of two; a block has at most 4096 samples (0 = 64, or the profile's)", 0, 1024, 0,
           kMutableInPlaying)},
      {&EncoderProperties::progression_order,
       make_enum_spec<Progression>("progression-order", "Progression order", "The order of packets",
                                   "GstCudaJ2kProgression",
                                   {{kAutoProgression, "auto", "RPCL, LRCP with layers, or the profile's"},
                                    {Progression::rpcl, "rpcl", "Resolution, position, component, layer"},
                                    {Progression::lrcp, "lrcp", "Layer, resolution, component, position"},
                                    {Progression::rlcp, "rlcp", "Resolution, layer, component, position"},
                                    {Progression::pcrl, "pcrl", "Position, component, resolution, layer"},
                                    {Progression::cprl, "cprl", "Component, position, resolution, layer"}},
                                   kMutableInPlaying)},
      {&EncoderProperties::precincts,
       g_param_spec_string("precincts", "Precincts",
                           "Precinct sizes from the full resolution down, such as 256x256,128x128; the last repeats "
                           "(unset = one precinct a resolution, or the profile's)",
                           nullptr, kMutableInPlaying)},
      {&EncoderProperties::tile_width, g_param_spec_uint("tile-width", "Tile width", "Tile width (0 = the frame's)", 0,
                                                         G_MAXINT, 0, kMutableInPlaying)},
      {&EncoderProperties::tile_height, g_param_spec_uint("tile-height", "Tile height", "Tile height (0 = the frame's)",
                                                          0, G_MAXINT, 0, kMutableInPlaying)},
      {&EncoderProperties::mct,
       make_enum_spec<MctChoice>(
           "mct", "Colour transform", "The multiple-component transform", "GstCudaJ2kMct",
           {{MctChoice::automatic, "auto", "On for RGB"}, {MctChoice::on, "on", "On"}, {MctChoice::off, "off", "Off"}},
           kMutableInPlaying)},
      {&EncoderProperties::tlm,
       g_param_spec_boolean("tlm", "TLM", "Write the tile-part lengths into the main header, as every profile does",
                            FALSE, kMutableInPlaying)},
      {&EncoderProperties::plt,
       g_param_spec_boolean("plt", "PLT", "Write the packet lengths into the tile-part headers", FALSE,
                            kMutableInPlaying)},
      {&EncoderProperties::field_coding,
       make_enum_spec<FieldChoice>("field-coding", "Field coding", "How interlaced input is coded",
                                   "GstCudaJ2kFieldCoding",
                                   {{FieldChoice::frame, "frame", "One codestream for both fields"},
                                    {FieldChoice::separate, "separate", "A codestream for each field"}},
                                   kMutableInPlaying)},
  };
}

EncoderProperties apply_muxer_requirements(EncoderProperties properties, MuxerRequirements requirements) {
  if (properties.profile == Profile::none) properties.profile = requirements.profile;
  if (requirements.profile == Profile::imf) properties.field_coding = FieldChoice::separate;
  if (requirements.is_stereoscopic) properties.eye_count = 2;
  properties.prefers_fields = requirements.has_packet_loss && properties.profile != Profile::dci;
  // At contribution rates, each of these fills one to three RTP packets.
  if (requirements.has_packet_loss && properties.profile == Profile::none && !properties.precincts)
    properties.precincts = "256x256,128x128,64x64,32x32";
  return properties;
}

EncoderConfig make_encoder_config(const EncoderProperties& properties, const InputVideo& input,
                                  GstVideoFieldOrder field_order) {
  const FrameRate frame_rate{static_cast<uint32_t>(input.info.fps_n), static_cast<uint32_t>(input.info.fps_d)};
  const LayerList layers = parse_layers(properties);
  EncoderConfig config{
      make_profile_settings(properties),
      {get_quant_step(properties), get_size_limit(properties, layers, frame_rate), properties.qfactor}};
  EncoderSettings& settings = config.settings;
  if (settings.profile != Profile::none) settings.frame_rate = frame_rate;
  settings.is_stereoscopic = properties.eye_count == 2;
  const bool has_equal_fields =
      input.info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED && input.info.height % 2 == 0;
  config.separate_fields =
      (GST_VIDEO_INFO_IS_INTERLACED(&input.info) && properties.field_coding == FieldChoice::separate) ||
      (has_equal_fields && properties.prefers_fields);
  if (config.separate_fields) {
    if (settings.profile == Profile::dci)
      throw Error(ErrorCode::invalid_argument, "profile=dci does not allow field-coding=separate");
    settings.frame_rate.numerator *= 2;  // A level limits codestreams per second.
  }
  settings.layer_count = layers.count;
  for (size_t layer = 0; layer + 1 < layers.max_bytes.size(); ++layer)
    settings.layer_max_bytes.push_back(layers.max_bytes[layer] / properties.eye_count /
                                       (config.separate_fields ? 2 : 1));
  PictureMetadata& metadata = settings.metadata;
  metadata = resolve_input_metadata(input, get_colorimetry_overrides(properties, input));
  if (config.separate_fields || metadata.scan == Scan::interlaced) metadata.scan = to_interlaced_scan(field_order);
  if (config.separate_fields) metadata.unit = PictureUnit::field;
  if (metadata.transfer == kTransferSt428) settings.xyz_from.reset();
  if (settings.xyz_from) settings.xyz_from = to_colorimetry(metadata);
  settings.wavelet = choose_wavelet(properties, settings.profile, config.rate);
  settings.visual = properties.tune == Tune::visual;
  if (const auto levels = properties.decomposition_levels; levels >= 0) settings.level_count = levels;
  settings.block_width = properties.block_width;
  settings.block_height = properties.block_height;
  if (const auto order = properties.progression_order; order != kAutoProgression) {
    settings.progression = order;
  }
  settings.precincts = parse_precincts(properties.precincts.value_or(""));
  settings.tile_width = properties.tile_width;
  settings.tile_height = properties.tile_height;
  if (const auto mct = properties.mct; mct != MctChoice::automatic) {
    settings.mct = mct == MctChoice::on;
  }
  settings.tlm = properties.tlm;
  settings.plt = properties.plt;
  return config;
}

EncoderSettings make_profile_settings(const EncoderProperties& properties) {
  EncoderSettings settings;
  settings.profile = properties.profile;
  if (const auto coder = properties.coder; coder != CoderChoice::automatic) {
    settings.coder = coder == CoderChoice::ht ? BlockCoder::ht : BlockCoder::part1;
  } else if (has_layers(properties)) {
    settings.coder = BlockCoder::part1;
  }
  if (settings.profile == Profile::dci && properties.xyz == XyzChoice::automatic &&
      properties.input_colorimetry != "xyz") {
    settings.xyz_from = Colorimetry{};
  }
  return settings;
}

}  // namespace j2k
