// Validates the C API's structs and converts them to the codec's types. Each function throws Error on invalid input.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "codec/api/encoder_settings.h"
#include "codec/api/image_info.h"
#include "codec/api/transcoding/transcoder.h"
#include "lib/cudaj2k.h"
#include "lib/file_wrapper.h"
#include "lib/status.h"

namespace j2k::lib {

template <class T>
std::span<T> make_checked_span(T* data, size_t count, const char* name) {
  return count == 0 ? std::span<T>() : std::span<T>(&require_non_null(data, name), count);
}

struct Format {
  PictureFormat layout;
  ColorModel model = ColorModel::unknown;  // Unlike layout.color, it can be X'Y'Z'.
  // Set only for CUDAJ2K_COLOR_RGB.
  std::optional<Colorimetry> rgb_colorimetry;
};

Format read_format(const cudaj2k_format* c_format);
Picture read_picture(const cudaj2k_picture* c_picture);

// Returns `metadata` with the format's colour model, which it must not contradict.
PictureMetadata apply_format_model(PictureMetadata metadata, const Format& format);

// The inverse of the conversion that the option structs apply to their metadata.
cudaj2k_metadata to_c_metadata(const PictureMetadata& metadata);

struct EncoderOptions {
  EncoderSettings settings;
  RateTarget rate;
  uint64_t max_device_memory = 0;
  std::shared_ptr<const FileWrapper> file_wrapper;  // Null for raw codestreams.
};

EncoderOptions read_encoder_options(const cudaj2k_encoder_options* c_options, const Format& format);
// The Qfactor is that of `options.rate`.
RateTarget read_rate(const cudaj2k_rate& c_rate, const EncoderOptions& options);

struct DecoderOptions {
  DecoderSettings settings;
  PictureMetadata overrides;
  uint64_t max_device_memory = 0;
  std::optional<PictureMetadata> output_metadata = std::nullopt;
  std::optional<Region> picture_area = std::nullopt;
};

DecoderOptions read_decoder_options(const cudaj2k_decoder_options* c_options);

struct TranscoderOptions {
  TranscoderSettings settings;
  uint64_t max_device_memory = 0;
};

TranscoderOptions read_transcoder_options(const cudaj2k_transcoder_options* c_options);

}  // namespace j2k::lib
