// What the samples of a picture mean, and how that is resolved from several sources.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "codec/api/colorimetry.h"
#include "codec/api/picture.h"

namespace j2k {

// H.273 code points for primaries, transfer functions and matrices.
inline constexpr uint16_t kUnspecifiedCode = 2;
inline constexpr uint16_t kPrimariesBt709 = 1, kPrimariesBt470 = 5, kPrimariesBt601 = 6, kPrimariesBt2020 = 9,
                          kPrimariesXyz = 10, kPrimariesDciP3 = 11, kPrimariesDisplayP3 = 12;
inline constexpr uint16_t kTransferBt709 = 1, kTransferGamma22 = 4, kTransferGamma28 = 5, kTransferBt601 = 6,
                          kTransferLinear = 8, kTransferXvycc = 11, kTransferSrgb = 13, kTransferBt2020 = 14,
                          kTransferBt2020At12Bits = 15, kTransferPq = 16, kTransferSt428 = 17, kTransferHlg = 18;
inline constexpr uint16_t kMatrixIdentity = 0, kMatrixBt709 = 1, kMatrixBt470 = 5, kMatrixBt601 = 6, kMatrixBt2020 = 9;
// Codes from 256 on are this project's, for values that H.273 lacks.
inline constexpr uint16_t kPrimariesAdobeRgb = 256;
inline constexpr uint16_t kTransferGamma18 = 256, kTransferGamma20 = 257, kTransferAdobeRgb = 258,
                          kTransferGamma26 = 259;

enum class ColorRange : uint8_t { unspecified, limited, full };

// The position of a chroma sample among its luma samples. `alternate` is that of PAL DV.
enum class ChromaSite : uint8_t { unspecified, center, left, top, top_left, alternate };

// `interlaced` has an unknown field order. In a `mixed` stream, each frame is interlaced or progressive.
enum class Scan : uint8_t { unspecified, progressive, top_field_first, bottom_field_first, interlaced, mixed };

// Whether a codestream holds a frame or one field of a frame.
enum class PictureUnit : uint8_t { unspecified, frame, field };

// SMPTE ST 2086, in the units of H.265.
struct MasteringDisplay {
  std::array<uint16_t, 8> chromaticities = {};    // x and y of red, green, blue and white, in units of 0.00002.
  uint32_t max_luminance = 0, min_luminance = 0;  // In units of 0.0001 cd/m2.

  bool operator==(const MasteringDisplay&) const = default;
};

// CTA-861.3, in cd/m2.
struct ContentLightLevel {
  uint16_t max_content = 0, max_frame_average = 0;

  bool operator==(const ContentLightLevel&) const = default;
};

// Each field can be unspecified, independently of the others.
struct PictureMetadata {
  ColorModel model = ColorModel::unknown;
  uint16_t primaries = kUnspecifiedCode, transfer = kUnspecifiedCode, matrix = kUnspecifiedCode;
  ColorRange range = ColorRange::unspecified;
  ChromaSite chroma_site = ChromaSite::unspecified;
  Scan scan = Scan::unspecified;
  PictureUnit unit = PictureUnit::unspecified;
  std::optional<MasteringDisplay> mastering_display = std::nullopt;
  std::optional<ContentLightLevel> content_light_level = std::nullopt;

  bool operator==(const PictureMetadata&) const = default;
};

inline constexpr PictureMetadata kXyzMetadata{ColorModel::xyz, kPrimariesXyz, kTransferSt428, kMatrixIdentity,
                                              ColorRange::full};

// Returns `metadata` with the model, the codes and the range of kXyzMetadata.
PictureMetadata apply_xyz_colors(PictureMetadata metadata);

// `model` must be gray, RGB, YCbCr or X'Y'Z'.
constexpr uint32_t count_color_components(ColorModel model) { return model == ColorModel::gray ? 1 : 3; }

// Returns whether a picture may hold two interleaved fields.
constexpr bool has_interlaced_frames(const PictureMetadata& metadata) {
  return metadata.scan > Scan::progressive && metadata.unit != PictureUnit::field;
}

// Returns `defaults` with the primaries, transfer function and range that `metadata` specifies. Throws Error for a code
// that has no equivalent, such as PQ.
Colorimetry to_colorimetry(const PictureMetadata& metadata, Colorimetry defaults = {});

// What the bytes of a frame say about its samples.
struct ImageLabels {
  // The model that the coding implies: gray for fewer than three channels, YCbCr for subsampled chroma, RGB for the
  // colour transform, and otherwise unknown.
  ColorModel coded_model = ColorModel::unknown;
  PictureMetadata segment;  // From this project's COM segment.
  PictureMetadata boxes;    // From the boxes of a JP2, JPH or JPX file.
  PictureMetadata profile;  // From Rsiz: X'Y'Z' for cinema, and BT.709 for broadcast and IMF.

  bool operator==(const ImageLabels&) const = default;
};

// What is known about a frame from outside its bytes.
struct ExternalLabels {
  PictureMetadata overrides;  // From the user.
  PictureMetadata container;
  // False for the frames of a movie. Their boxes are written without regard to the video's colorimetry, so only the
  // colour model in them counts.
  bool is_still_file = true;
};

// Takes each field from the first source that specifies it: the overrides, the COM segment, the container, the boxes of
// a still file, the profile. A source whose colour model or matrix contradicts the resolved model gives no colour
// fields. A field that no source specifies stays unspecified.
PictureMetadata resolve_metadata(const ImageLabels& image, const ExternalLabels& external = {});

}  // namespace j2k
