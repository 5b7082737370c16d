// The settings of the encoder.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codec/api/colorimetry.h"
#include "codec/api/conversion.h"
#include "codec/api/picture.h"
#include "codec/api/picture_metadata.h"
#include "codec/api/progression.h"
#include "codec/api/size_limits.h"

namespace j2k {

enum class Wavelet : uint8_t { reversible_5_3, irreversible_9_7 };
enum class BlockCoder : uint8_t { ht, part1 };
enum class Profile : uint8_t { none, dci, broadcast, imf };

struct PrecinctSize {
  uint32_t width = 0, height = 0;  // Powers of two, 2 to 32768.

  bool operator==(const PrecinctSize&) const = default;
};

struct FrameRate {
  uint32_t numerator = 0, denominator = 1;  // A numerator of 0 means unknown.

  // Returns the bytes per frame at `kbit_per_second`, rounded down. Throws Error if the frame rate is unknown.
  uint64_t get_bytes_per_frame(uint64_t kbit_per_second) const;

  bool operator==(const FrameRate&) const = default;
};

// The size of the coded picture, and the part of it that the input is scaled to. The rest is black.
struct Scaling {
  FrameSize size;
  Region area;

  bool operator==(const Scaling&) const = default;
};

// The codestream parameters, which are constant for an encoder. Unset fields take the profile's values, and a value
// that violates the profile is an error.
struct EncoderSettings {
  Profile profile = Profile::none;
  FrameRate frame_rate;                        // Only profiles require a frame rate.
  std::optional<BlockCoder> coder;             // By default HT, or Part 1 under a profile or with layers.
  Wavelet wavelet = Wavelet::reversible_5_3;   // 5/3 is lossless unless a frame exceeds the size limit.
  bool visual = false;                         // Optimises for contrast sensitivity instead of PSNR.
  std::optional<Colorimetry> xyz_from;         // Converts to 12-bit X'Y'Z' from RGB with this colorimetry.
  std::optional<uint32_t> level_count;         // By default 5, or as many as the frame allows.
  uint32_t block_width = 0, block_height = 0;  // Powers of two, 4 to 1024, at most 4096 samples. By default 64.
  std::optional<Progression> progression;      // By default RPCL, or LRCP with layers.
  // The sizes are listed from the full resolution down, and the last entry repeats. If the list is empty, each
  // resolution is one precinct.
  std::vector<PrecinctSize> precincts;
  uint32_t tile_width = 0, tile_height = 0;  // 0 means the frame's dimension.
  std::optional<bool> mct;                   // The colour transform. By default on for RGB.
  bool tlm = false;                          // Writes tile-part lengths. Every profile enables it.
  bool plt = false;                          // Writes packet lengths in the tile-part headers.
  // The quality layers, up to kMaxLayerCount. More than one require Part 1 and no profile. The last layer completes the
  // frame that the RateTarget specifies, so it can be lossless.
  uint32_t layer_count = 1;
  // Entry i is the size limit of the headers and the layers 0 to i. The list increases, and has `layer_count - 1`
  // entries. If it is empty, each layer doubles the size.
  std::vector<uint64_t> layer_max_bytes;
  // What the input's samples mean. Unless every field is unspecified, that of the coded picture is written into a COM
  // segment.
  PictureMetadata metadata;
  std::optional<Scaling> scaling;
  bool is_stereoscopic = false;  // The frames are one eye's, and get half of the cinema profile's size limits.
  uint32_t headroom_bytes = 0;   // The memory before each EncodedFrame's data that the caller may write, as for boxes.

  uint32_t get_eye_count() const { return is_stereoscopic ? 2 : 1; }

  bool operator==(const EncoderSettings&) const = default;
};

// Returns what the encoder converts `input` to: the least lossy form that the profile allows, at the size of
// `settings.scaling`. Of the format, only the size, the colour model and each component's depth, sign and subsampling
// are meaningful. Under the cinema profile, RGB input is taken to be X'Y'Z' unless `xyz_from` is set.
PictureDescription choose_coded_picture(const PictureFormat& input, const EncoderSettings& settings);

// Returns nullopt if the profile has no maximum frame size.
std::optional<FrameSize> get_max_frame_size(const EncoderSettings& settings);

// The range of `RateTarget::quant_step`: the base quantiser step as a fraction of the sample range, like OpenJPH's
// `-qstep`.
inline constexpr double kMinQuantStep = 1e-6, kMaxQuantStep = 0.5;

// Returns the quantiser step for a `quality` from 1 to 100, on a curve that approximates JPEG's.
double get_step_for_quality(double quality);

// Returns the base step of a `qfactor` from 1 to 100, for samples of `depth` bits (WG1 N101553).
double get_step_for_qfactor(uint32_t qfactor, uint32_t depth);

// The rate control target of one frame; 0 means unset. The 9/7 wavelet requires at least one field, unless the profile
// has a default size limit.
struct RateTarget {
  RateTarget(double quant_step = 0, uint64_t max_bytes = 0, uint32_t qfactor = 0)
      : quant_step(quant_step), max_bytes(max_bytes), qfactor(qfactor) {}

  double quant_step;   // The step applies to the 9/7 wavelet only, while the frame fits in `max_bytes`.
  uint64_t max_bytes;  // The size limit of the codestream, which is never exceeded.
  uint32_t qfactor;    // From 1 to 100. It replaces `quant_step` and `EncoderSettings::visual`.

  bool operator==(const RateTarget&) const = default;
};

// Returns 9/7 if `rate` or `profile` sets a quantiser step or a size limit, and otherwise the lossless 5/3.
inline Wavelet get_default_wavelet(Profile profile, RateTarget rate) {
  const bool has_rate = rate != RateTarget{} || profile == Profile::dci || profile == Profile::broadcast;
  return has_rate ? Wavelet::irreversible_9_7 : Wavelet::reversible_5_3;
}

}  // namespace j2k
