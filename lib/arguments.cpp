#include "lib/arguments.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <utility>

namespace j2k::lib {
namespace {

// `fields` are the reserved or unknown fields of the struct `name`.
template <class T>
void check_reserved_zero(std::span<const T> fields, const char* name) {
  if (std::ranges::any_of(fields, [](T field) { return field != 0; })) {
    throw Error(ErrorCode::unsupported, name, " has a nonzero field that libcudaj2k ", cudaj2k_version(),
                " does not know; reserved and newer fields must be 0");
  }
}

// Copies a struct that the caller compiled against an older or newer cudaj2k.h. Fields that it lacks become 0.
template <class T>
T copy_versioned_struct(const T* source, const char* name) {
  constexpr size_t kMaxStructSize = 4096;
  const size_t size = require_non_null(source, name).struct_size;
  if (size == 0 || size > kMaxStructSize || size % alignof(T) != 0) {
    throw Error(ErrorCode::invalid_argument, "struct_size of the ", name, " is ", size,
                "; expected the struct's sizeof, which is ", sizeof(T), " in libcudaj2k ", cudaj2k_version());
  }
  const size_t known_size = std::min(size, sizeof(T));
  check_reserved_zero(std::span(reinterpret_cast<const u8*>(source), size).subspan(known_size), name);
  T copy{};
  std::memcpy(&copy, source, known_size);
  return copy;
}

void check_enum_range(u32 value, const char* name, size_t max_value) {
  if (value > max_value)
    throw Error(ErrorCode::invalid_argument, value, " is not a valid value of ", name, "; expected 0 to ", max_value);
}

// `mapping` is indexed by the constants of cudaj2k.h.
template <class T>
T map_enum(u32 value, const char* name, std::initializer_list<T> mapping) {
  check_enum_range(value, name, mapping.size() - 1);
  return mapping.begin()[value];
}

template <class T>
T checked_cast(u64 value, const char* name) {
  constexpr u64 kMaxValue = std::numeric_limits<T>::max();
  if (value > kMaxValue) {
    throw Error(ErrorCode::invalid_argument, name, " of ", value, " is too large: it exceeds ", kMaxValue);
  }
  return static_cast<T>(value);
}

template <class T>
T get_or_default(T value, std::type_identity_t<T> default_value) {
  return value != 0 ? value : default_value;
}

ComponentFormat read_component(const cudaj2k_component& component) {
  check_reserved_zero<u32>(component.reserved, "component");
  const u32 bytes = get_or_default(component.bytes, component.depth + component.shift > 8 ? 2 : 1);
  return {.plane_index = checked_cast<u16>(component.plane, "component.plane"),
          .offset = checked_cast<u8>(component.offset, "component.offset"),
          .sample_stride = checked_cast<u8>(get_or_default(component.step, bytes), "component.step"),
          .word_bytes = checked_cast<u8>(bytes, "component.bytes"),
          .depth = checked_cast<u8>(component.depth, "component.depth"),
          .shift = checked_cast<u8>(component.shift, "component.shift"),
          .sub_x = checked_cast<u8>(get_or_default(component.sub_x, 1), "component.sub_x"),
          .sub_y = checked_cast<u8>(get_or_default(component.sub_y, 1), "component.sub_y"),
          .is_signed = component.is_signed != 0 || component.is_float != 0,
          .is_float = component.is_float != 0};
}

// Whether plane 0 has padding bytes between its samples, as in BGRx.
bool has_padding_bytes(const PictureFormat& format) {
  double used_fraction = 0;
  for (const ComponentFormat& component : format.components)
    used_fraction += component.plane_index == 0 ? 1.0 * component.word_bytes / component.sample_stride : 0;
  return !format.is_packed() && used_fraction > 0 && used_fraction < 0.999;
}

// The constants of cudaj2k.h have the values of the codec's enums.
static_assert(std::to_underlying(ColorModel::cielab) == CUDAJ2K_COLOR_CIELAB &&
              std::to_underlying(ColorRange::full) == CUDAJ2K_RANGE_FULL &&
              std::to_underlying(ChromaSite::alternate) == CUDAJ2K_CHROMA_ALTERNATE &&
              std::to_underlying(Scan::mixed) == CUDAJ2K_SCAN_MIXED &&
              std::to_underlying(PictureUnit::field) == CUDAJ2K_UNIT_FIELD &&
              kTransferGamma26 == CUDAJ2K_TRANSFER_GAMMA_2_6);

template <class Enum>
Enum cast_enum(u32 value, const char* name, Enum last_value) {
  check_enum_range(value, name, std::to_underlying(last_value));
  return static_cast<Enum>(value);
}

PictureMetadata read_metadata(const cudaj2k_metadata* c_metadata) {
  if (c_metadata == nullptr) return {};
  const cudaj2k_metadata input = copy_versioned_struct(c_metadata, "metadata");
  const auto read_code = [](u32 code, const char* name) {
    return get_or_default(checked_cast<u16>(code, name), kUnspecifiedCode);
  };
  PictureMetadata metadata{cast_enum(input.color, "metadata.color", ColorModel::cielab),
                           read_code(input.primaries, "metadata.primaries"),
                           read_code(input.transfer, "metadata.transfer"),
                           read_code(input.matrix, "metadata.matrix"),
                           cast_enum(input.range, "metadata.range", ColorRange::full),
                           cast_enum(input.chroma_site, "metadata.chroma_site", ChromaSite::alternate),
                           cast_enum(input.scan, "metadata.scan", Scan::mixed),
                           cast_enum(input.unit, "metadata.unit", PictureUnit::field)};
  const MasteringDisplay display{std::to_array(input.mastering_chromaticities), input.mastering_max_luminance,
                                 input.mastering_min_luminance};
  if (display != MasteringDisplay{}) metadata.mastering_display = display;
  const ContentLightLevel level{
      checked_cast<u16>(input.max_content_light_level, "metadata.max_content_light_level"),
      checked_cast<u16>(input.max_frame_average_light_level, "metadata.max_frame_average_light_level")};
  if (level != ContentLightLevel{}) metadata.content_light_level = level;
  return metadata;
}

std::optional<BlockCoder> read_coder(u32 coder) {
  return map_enum<std::optional<BlockCoder>>(coder, "coder", {{}, BlockCoder::ht, BlockCoder::part1});
}

bool is_stereoscopic(u32 eye_count) { return map_enum(eye_count, "eyes", {false, false, true}); }

// Sets the coder, and leaves room for the boxes in each frame and in each layer's size limit.
void apply_container(u32 container, const PictureFormat& format, EncoderOptions& options) {
  const auto coder =
      map_enum<std::optional<BlockCoder>>(container, "container", {{}, BlockCoder::part1, BlockCoder::ht});
  if (!coder) return;
  EncoderSettings& settings = options.settings;
  if (settings.coder.value_or(*coder) != coder) {
    throw Error(ErrorCode::invalid_argument,
                "container contradicts coder: a JP2 file has CUDAJ2K_CODER_CLASSIC, and a JPH file CUDAJ2K_CODER_HT");
  }
  settings.coder = coder;
  options.file_wrapper = std::make_shared<FileWrapper>(format, settings);
  settings.headroom_bytes = options.file_wrapper->get_size();
  for (u64& max_bytes : settings.layer_max_bytes) max_bytes = options.file_wrapper->get_codestream_limit(max_bytes);
}

std::optional<Region> read_rectangle(const cudaj2k_rectangle& rectangle) {
  const Region region{rectangle.x, rectangle.y, rectangle.width, rectangle.height};
  return region != Region{} ? std::optional(region) : std::nullopt;
}

}  // namespace

PictureMetadata apply_format_model(PictureMetadata metadata, const Format& format) {
  if (metadata.model == ColorModel::unknown) metadata.model = format.model;
  if (format.model != ColorModel::unknown && metadata.model != format.model) {
    throw Error(ErrorCode::invalid_argument, "metadata.color is ", +std::to_underlying(metadata.model),
                ", but format.color is ", +std::to_underlying(format.model), "; they must be equal unless one is 0");
  }
  if (metadata.model != ColorModel::rgb && metadata.model != ColorModel::xyz) return metadata;
  if (metadata.matrix != kUnspecifiedCode) {
    throw Error(ErrorCode::invalid_argument, "metadata.matrix is ", metadata.matrix, ", but RGB and X'Y'Z' require 0");
  }
  if (metadata.primaries != kUnspecifiedCode || metadata.transfer != kUnspecifiedCode)
    metadata.matrix = kMatrixIdentity;
  return metadata;
}

cudaj2k_metadata to_c_metadata(const PictureMetadata& metadata) {
  const auto to_c_code = [](u16 code) -> u32 { return code == kUnspecifiedCode ? 0 : code; };
  const MasteringDisplay display = metadata.mastering_display.value_or(MasteringDisplay{});
  const ContentLightLevel level = metadata.content_light_level.value_or(ContentLightLevel{});
  cudaj2k_metadata result{.struct_size = sizeof result,
                          .color = std::to_underlying(metadata.model),
                          .primaries = to_c_code(metadata.primaries),
                          .transfer = to_c_code(metadata.transfer),
                          .matrix = to_c_code(metadata.matrix),
                          .range = std::to_underlying(metadata.range),
                          .chroma_site = std::to_underlying(metadata.chroma_site),
                          .scan = std::to_underlying(metadata.scan),
                          .unit = std::to_underlying(metadata.unit),
                          .mastering_chromaticities = {},
                          .mastering_max_luminance = display.max_luminance,
                          .mastering_min_luminance = display.min_luminance,
                          .max_content_light_level = level.max_content,
                          .max_frame_average_light_level = level.max_frame_average};
  std::ranges::copy(display.chromaticities, result.mastering_chromaticities);
  return result;
}

Format read_format(const cudaj2k_format* c_format) {
  using enum ColorModel;
  const cudaj2k_format input = copy_versioned_struct(c_format, "format");
  Format format;
  PictureFormat& layout = format.layout;
  layout.width = input.width;
  layout.height = input.height;
  format.model = cast_enum(input.color, "color", xyz);
  layout.color = format.model == xyz ? rgb : format.model;
  layout.packing = {checked_cast<u8>(input.slots_per_word, "slots_per_word"), input.big_endian != 0};
  for (const auto& component :
       make_checked_span(input.components, checked_cast<u16>(input.component_count, "component_count"), "components")) {
    layout.components.push_back(read_component(component));
  }
  layout.validate();
  if (has_padding_bytes(layout)) layout.padding_component.emplace();
  if (layout.color != unknown && layout.color != gray && layout.components.size() < 3) {
    throw Error(ErrorCode::invalid_argument, "component_count is ", layout.components.size(),
                ", but color=", input.color, " requires at least 3 components");
  }
  const auto colorimetry =
      map_enum<Colorimetry>(input.rgb_space, "rgb_space", {{}, {.gamma = Colorimetry::kSrgbCurve}});
  if (input.color == CUDAJ2K_COLOR_RGB) format.rgb_colorimetry = colorimetry;
  return format;
}

Picture read_picture(const cudaj2k_picture* c_picture) {
  const cudaj2k_picture input = copy_versioned_struct(c_picture, "picture");
  Picture picture;
  for (const cudaj2k_plane& plane :
       make_checked_span(input.planes, checked_cast<u16>(input.plane_count, "plane_count"), "planes")) {
    picture.planes.push_back({static_cast<u8*>(plane.data), static_cast<ptrdiff_t>(plane.pitch), plane.size});
  }
  picture.memory = map_enum(input.memory, "memory", {Memory::host, Memory::device});
  if (picture.memory == Memory::host && input.stream != nullptr) {
    throw Error(
        ErrorCode::invalid_argument,
        "picture.stream must be null: CUDAJ2K_MEMORY_HOST has no stream; synchronise the stream before submitting");
  }
  // On a worker thread, cudaStreamPerThread would refer to the worker's stream instead of the caller's.
  if (input.stream == cudaStreamPerThread) {
    throw Error(ErrorCode::unsupported,
                "picture.stream is cudaStreamPerThread, which is not supported; pass an explicitly created stream");
  }
  if (picture.memory == Memory::device) picture.stream = input.stream != nullptr ? input.stream : cudaStreamLegacy;
  return picture;
}

EncoderOptions read_encoder_options(const cudaj2k_encoder_options* c_options, const Format& format) {
  using enum Profile;
  using enum Progression;
  using enum Wavelet;
  const auto input = c_options != nullptr ? copy_versioned_struct(c_options, "options") : cudaj2k_encoder_options{};

  EncoderSettings settings;
  settings.profile = map_enum(input.profile, "profile", {none, dci, broadcast, imf});
  settings.frame_rate = {input.frames, get_or_default(input.seconds, 1)};
  settings.is_stereoscopic = is_stereoscopic(input.eyes);
  settings.coder = read_coder(input.coder);
  const Wavelet default_wavelet =
      get_default_wavelet(settings.profile, {input.rate.step, input.rate.max_bytes, input.qfactor});
  settings.wavelet = map_enum(input.wavelet, "wavelet", {default_wavelet, reversible_5_3, irreversible_9_7});
  settings.visual = input.visual != 0;
  settings.metadata = apply_format_model(read_metadata(input.metadata), format);
  if (settings.profile == dci && format.rgb_colorimetry)
    settings.xyz_from = to_colorimetry(settings.metadata, *format.rgb_colorimetry);
  if (input.resolutions != 0) settings.level_count = input.resolutions - 1;
  settings.block_width = input.block.width;
  settings.block_height = input.block.height;
  settings.progression = map_enum<std::optional<Progression>>(input.order, "order", {{}, lrcp, rlcp, rpcl, pcrl, cprl});
  for (const auto& size :
       make_checked_span(input.precincts, checked_cast<u8>(input.precinct_count, "precinct_count"), "precincts")) {
    settings.precincts.push_back({size.width, size.height});
  }
  settings.tile_width = input.tile.width;
  settings.tile_height = input.tile.height;
  settings.mct = map_enum<std::optional<bool>>(input.mct, "mct", {{}, false, true});
  settings.tlm = input.tlm != 0;
  settings.plt = input.plt != 0;
  const FrameSize input_size{format.layout.width, format.layout.height};
  const FrameSize coded_size{get_or_default(input.coded_size.width, input_size.width),
                             get_or_default(input.coded_size.height, input_size.height)};
  if (const std::optional<Region> area = read_rectangle(input.picture_area); area || coded_size != input_size)
    settings.scaling = {coded_size, area.value_or(fit_picture(input_size, 1, coded_size))};
  check_enum_range(input.layers, "layers", kMaxLayerCount);
  settings.layer_count = get_or_default(input.layers, 1);
  if (input.layer_max_bytes != nullptr)
    settings.layer_max_bytes.assign(input.layer_max_bytes, input.layer_max_bytes + settings.layer_count - 1);

  EncoderOptions options{std::move(settings), {0, 0, input.qfactor}, input.max_device_memory, nullptr};
  apply_container(input.container, format.layout, options);
  options.rate = read_rate(input.rate, options);
  return options;
}

RateTarget read_rate(const cudaj2k_rate& c_rate, const EncoderOptions& options) {
  const u32 qfactor = options.rate.qfactor;
  const Wavelet wavelet = options.settings.wavelet;
  if (qfactor != 0 && (c_rate.step != 0 || wavelet == Wavelet::reversible_5_3)) {
    throw Error(ErrorCode::invalid_argument, "qfactor is ", qfactor,
                ", which requires the 9/7 wavelet and a rate.step of 0");
  }
  if (c_rate.step != 0 && wavelet == Wavelet::reversible_5_3) {
    throw Error(ErrorCode::invalid_argument, "rate.step is ", c_rate.step,
                ", but the encoder's reversible 5/3 wavelet takes no step; expected 0");
  }
  return {c_rate.step,
          options.file_wrapper ? options.file_wrapper->get_codestream_limit(c_rate.max_bytes) : c_rate.max_bytes,
          qfactor};
}

DecoderOptions read_decoder_options(const cudaj2k_decoder_options* c_options) {
  if (c_options == nullptr) return {};
  DecoderSettings settings;
  const cudaj2k_decoder_options input = copy_versioned_struct(c_options, "options");
  settings.max_pixels = get_or_default(input.max_pixels, settings.max_pixels);
  settings.reduce = input.reduce;
  settings.max_layers = get_or_default(input.max_layers, settings.max_layers);
  settings.region = read_rectangle(input.region);
  settings.raw_components = input.raw_components != 0;
  settings.accepts_floats = input.half_floats != 0;
  return {settings, read_metadata(input.overrides), input.max_device_memory,
          input.output_metadata != nullptr ? std::optional(read_metadata(input.output_metadata)) : std::nullopt,
          read_rectangle(input.picture_area)};
}

TranscoderOptions read_transcoder_options(const cudaj2k_transcoder_options* c_options) {
  if (c_options == nullptr) return {};
  TranscoderSettings settings;
  const cudaj2k_transcoder_options input = copy_versioned_struct(c_options, "options");
  settings.coder = read_coder(input.coder).value_or(settings.coder);
  settings.frame_rate = {input.frames, get_or_default(input.seconds, 1)};
  settings.is_stereoscopic = is_stereoscopic(input.eyes);
  settings.max_pixels = get_or_default(input.max_pixels, settings.max_pixels);
  return {settings, input.max_device_memory};
}

}  // namespace j2k::lib
