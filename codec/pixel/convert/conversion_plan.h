// The filters and the colour transform of one conversion, which all workers share.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "codec/pixel/convert/color_transform.h"
#include "codec/pixel/convert/resampling_filter.h"

namespace j2k {

// The source as the decoder has it: a window of the reference grid, without its highest resolutions.
struct SourceWindow {
  Region area;  // At the resolution before any is discarded.
  u32 discarded_level_count = 0;
};

struct ConversionOptions {
  std::optional<Region> target_area = std::nullopt;  // By default the whole target.
  std::optional<SourceWindow> source_window = std::nullopt;
  std::optional<Colorimetry> source_colorimetry = std::nullopt;  // See ColorEndpoints.
};

// If the colour components must be mixed, one kernel converts them on the target's pixel grid. It leaves subsampled
// components in intermediate planes of floats, whose indices follow those of the components on both sides. Every other
// component, and each of those planes, is resampled on its own.
class ConversionPlan {
 public:
  // sample = zero_sample + range * value
  struct SampleScale {
    i32 zero_sample = 0;
    double range = 1;

    bool operator==(const SampleScale&) const = default;
  };
  struct Input {
    u32 component_index = 0;
    SampleScale scale;
    // Indices into `filters`. The vertical ones are for a progressive frame, the top field and the bottom field.
    u32 horizontal_filter = 0;
    std::array<u32, 3> vertical_filters = {};
  };
  struct Output {
    u32 component_index = 0;
    SampleScale scale;
  };
  struct Resampling {
    Input input;
    Output output;
    bool is_identity = false;  // It changes no sample, so the two components may share their memory.
  };
  struct ColorStage {
    ColorTransform transform;
    bool needs_double = false;
    std::array<Input, 3> inputs = {};
    std::vector<Output> outputs = {};
  };

  // Throws Error if the conversion is impossible.
  ConversionPlan(const PictureDescription& source, const PictureDescription& target, const ConversionOptions& options);

  PictureFormat source_format, target_format;
  bool has_interleaved_fields = false, is_field = false;
  bool writes_padding = false;  // The colour stage writes whole pixels, with the target's padding component.
  std::vector<ResamplingFilter> filters;
  std::optional<ColorStage> color_stage;
  std::vector<Resampling> resamplings;
  u32 intermediate_plane_count = 0;
};

}  // namespace j2k
