// Converts pictures between formats, colour spaces and sizes. The encoder and the decoder contain the same step.
#pragma once

#include <future>
#include <memory>
#include <optional>
#include <variant>

#include "codec/api/picture.h"
#include "codec/api/picture_metadata.h"
#include "codec/runtime/device.h"
#include "codec/runtime/error.h"
#include "codec/runtime/launch_policy.h"
#include "codec/runtime/stats.h"

namespace j2k {

// The layout of a picture's samples, and their meaning. The component after the colour components is opacity.
//
// A conversion replaces unspecified metadata as follows. The model is the format's. The source's range is limited for
// YCbCr and otherwise full, and its matrix, primaries and transfer function are those of BT.709. The target has the
// source's primaries and transfer function, and also its range, matrix and chroma site if the models are equal.
// Otherwise chroma is co-sited horizontally and centred vertically. The scan and the unit are always the source's.
struct PictureDescription {
  PictureFormat format;
  PictureMetadata metadata;

  bool operator==(const PictureDescription&) const = default;
};

// Returns the largest centred rectangle of `target` that shows a picture of size `source` undistorted.
// `pixel_aspect_ratio` is that of the source divided by that of the target.
Region fit_picture(FrameSize source, double pixel_aspect_ratio, FrameSize target);

// Returns an error if the colours of `source` cannot be converted to `target`: between high and standard dynamic range,
// between two high dynamic range colour spaces, or with an unknown matrix. Both must have a model.
std::optional<Error> check_color_conversion(const PictureMetadata& source, const PictureMetadata& target);

// Returns a chroma sample that is stored outside the coded data at `target_depth`, as the decoder gives a decoded one.
// Both depths are 1 to 16.
uint16_t scale_chroma_sample(uint16_t sample, unsigned source_depth, unsigned target_depth, ColorRange range);

// The methods have the same contracts as those of Decoder.
class Converter {
 public:
  // The source is scaled to `area`, or else to the whole target, and the rest of the target is black. Throws Error,
  // before any device work, if the conversion is impossible.
  Converter(std::shared_ptr<Device> device, const PictureDescription& source, const PictureDescription& target,
            std::optional<Region> area = std::nullopt, std::shared_ptr<Stats> stats = std::make_shared<Stats>());
  ~Converter();

  unsigned get_optimal_frames_in_flight() const;
  std::future<std::monostate> submit(const Picture& source, const Picture& target,
                                     LaunchPolicy launch_policy = LaunchPolicy::async);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace j2k
