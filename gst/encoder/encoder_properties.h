// The properties of cudaj2kenc, and their conversion to codec settings.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <optional>
#include <string>

#include "codec/api/encoder_settings.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/caps/xyz_caps.h"
#include "gst/common/properties.h"
#include "gst/encoder/input_video.h"

namespace j2k {

enum class CoderChoice : uint8_t { automatic, ht, part1 };
enum class Tune : uint8_t { psnr, visual };
enum class WaveletChoice : uint8_t { automatic, reversible, irreversible };
enum class MctChoice : uint8_t { automatic, on, off };
enum class FieldChoice : uint8_t { frame, separate };

struct EncoderProperties : CommonProperties {
  static PropertyTable<EncoderProperties> make_table();

  Profile profile{};
  CoderChoice coder{};
  unsigned quality{};
  unsigned qfactor{};
  double qstep{};
  unsigned bitrate{};
  unsigned max_frame_bytes{};
  std::optional<std::string> layers;
  unsigned eye_count{};
  Tune tune{};
  XyzChoice xyz{};
  std::optional<std::string> input_colorimetry;
  WaveletChoice wavelet{};
  int decomposition_levels{};
  unsigned block_width{}, block_height{};
  Progression progression_order{};
  std::optional<std::string> precincts;
  unsigned tile_width{}, tile_height{};
  MctChoice mct{};
  bool tlm{}, plt{};
  FieldChoice field_coding{};
  bool prefers_fields = false;  // Not a property: it applies to the interlaced input that allows separate fields.
};

// Returns `properties` with what a muxer downstream requires. A profile that is set stays.
EncoderProperties apply_muxer_requirements(EncoderProperties properties, MuxerRequirements requirements);

struct EncoderConfig {
  EncoderSettings settings;
  RateTarget rate;  // Its size limit applies to the whole output buffer.
  bool separate_fields = false;
};

// Throws Error if the properties contradict each other or the input's frame rate or colorimetry. The Encoder checks
// them against the picture. `field_order` applies if the caps are interlaced and have none.
EncoderConfig make_encoder_config(const EncoderProperties& properties, const InputVideo& input,
                                  GstVideoFieldOrder field_order);

// Returns the settings that determine the preferred input formats. They cannot conflict. Under the cinema profile,
// `xyz_from` is unset if the properties declare the input to be X'Y'Z'.
EncoderSettings make_profile_settings(const EncoderProperties& properties);

}  // namespace j2k
