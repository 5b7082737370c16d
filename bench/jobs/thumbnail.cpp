#include "bench/jobs/thumbnail.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "codec/api/conversion.h"
#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

using ColorVector = std::array<double, 3>;

constexpr uint32_t kCellSize = 16;  // In pixels of `nominal_size`.
constexpr double kDisplayGamma = 2.4;

// `color` is normalised: 0 to 1, or -0.5 to 0.5 for chroma.
ColorVector convert_to_display_rgb(ColorVector color, const GstVideoColorimetry& colorimetry) {
  if (colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_SMPTEST428) {
    constexpr std::array<ColorVector, 3> kXyzToBt709 = {
        {{3.2410, -1.5374, -0.4986}, {-0.9692, 1.8760, 0.0416}, {0.0556, -0.2040, 1.0570}}};
    for (double& value : color) value = std::pow(value, 2.6) * 52.37 / 48;
    ColorVector rgb{};
    std::ranges::transform(kXyzToBt709, rgb.begin(), [&](const ColorVector& row) {
      return std::pow(std::max(std::inner_product(row.begin(), row.end(), color.begin(), 0.0), 0.0), 1 / kDisplayGamma);
    });
    return rgb;
  }
  if (double kr = 0, kb = 0; gst_video_color_matrix_get_Kr_Kb(colorimetry.matrix, &kr, &kb)) {
    const double red = color[0] + 2 * (1 - kr) * color[2], blue = color[0] + 2 * (1 - kb) * color[1];
    color = {red, (color[0] - kr * red - kb * blue) / (1 - kr - kb), blue};
  }
  if (colorimetry.transfer == GST_VIDEO_TRANSFER_SRGB) {
    for (double& value : color)
      value =
          std::pow(gst_video_transfer_function_decode(colorimetry.transfer, std::max(value, 0.0)), 1 / kDisplayGamma);
  }
  return color;
}

}  // namespace

Thumbnail make_thumbnail(const Clip& clip, FrameSize source_size, FrameSize nominal_size) {
  const auto [info, format] = get_raw_video(clip);
  if (format.components.size() < 3)
    throw Error(ErrorCode::malformed, "the frame has ", format.components.size(), " components, expected at least 3");
  const Samples samples = read_samples(clip, 0);
  const Region area = fit_picture(source_size, 1.0 * info.par_d / info.par_n, {format.width, format.height});
  const uint32_t column_count = ceil_div(nominal_size.width, kCellSize);
  const uint32_t row_count = ceil_div(nominal_size.height, kCellSize);
  std::array<gint, GST_VIDEO_MAX_COMPONENTS> offsets{}, scales{};
  gst_video_color_range_offsets(info.colorimetry.range, info.finfo, offsets.data(), scales.data());

  std::vector<ColorVector> cells(column_count * row_count);
  const uint16_t* plane = samples.data();
  for (size_t component_index = 0; component_index < 3; ++component_index) {
    const ComponentFormat component = format.components[component_index];
    const size_t width = ceil_div(format.width, component.sub_x);
    const auto get_x = [&](size_t column) { return (area.x + area.width * column / column_count) / component.sub_x; };
    const auto get_y = [&](size_t row) { return (area.y + area.height * row / row_count) / component.sub_y; };
    for (size_t i = 0; i < cells.size(); ++i) {
      const size_t left = get_x(i % column_count), right = std::max(get_x(i % column_count + 1), left + 1);
      const size_t top = get_y(i / column_count), bottom = std::max(get_y(i / column_count + 1), top + 1);
      uint64_t sum = 0;
      for (size_t y = top; y < bottom; ++y)
        sum = std::accumulate(plane + y * width + left, plane + y * width + right, sum);
      cells[i][component_index] =
          (1.0 * sum / ((right - left) * (bottom - top)) - offsets[component_index]) / scales[component_index];
    }
    plane += width * ceil_div(format.height, component.sub_y);
  }

  Thumbnail thumbnail{source_size, nominal_size, {}};
  for (const ColorVector& cell : cells) {
    for (const double value : convert_to_display_rgb(cell, info.colorimetry))
      thumbnail.samples.push_back(std::lround(UINT16_MAX * std::clamp(value, 0.0, 1.0)));
  }
  return thumbnail;
}

}  // namespace j2k::bench
